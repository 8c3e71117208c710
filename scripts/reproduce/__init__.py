"""A command for each table of scores in docs/results.md.

Each keeps its runs in runs/reproduce. One that is there is resumed, or only scored if it has ended.
"""
