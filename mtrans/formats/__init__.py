"""A file to its units and back. `registry.py` lists the formats; none of them knows a model."""
