"""Engines turn source ids into scored target ids."""
