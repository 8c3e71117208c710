"""Settings: what they are (`schema`), and how files and overrides become them (`loading`)."""
