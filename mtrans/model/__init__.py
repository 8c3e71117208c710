"""The Transformer, as plain modules. Start reading at transformer.py.

Shapes: B rows, S source positions, T target positions, D width, H heads, V vocabulary.
"""
