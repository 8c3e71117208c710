"""One user's job each, to be read from top to bottom."""
