"""Batches for pre-training on plain text. A new objective is a file here and a line in kinds.py."""
