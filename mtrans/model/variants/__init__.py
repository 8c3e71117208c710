"""Well-known changes to the plain Transformer, one to a file. config/kinds.py lists them."""
