"""Benchmarks and generators. Run each from the repository root: python -m scripts.NAME."""
