"""Which parts of a text and of its translation belong together. It needs no model."""
