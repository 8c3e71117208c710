"""A file to its segments and back. `formats.py` lists the formats; none of them knows a model."""
