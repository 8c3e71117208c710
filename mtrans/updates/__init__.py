"""A second translation of the same files: what is new, and what people have corrected."""
