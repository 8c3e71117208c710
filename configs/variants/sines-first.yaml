# Marian's order of the same waves: all sines, then all cosines.
extends: variants/baseline
model:
  positions: sines_first
