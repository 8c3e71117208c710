"""Faster twins of the stock modules, for training. Without them, everything still runs."""
