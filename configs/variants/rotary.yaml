# Queries and keys are turned by their place.
extends: variants/baseline
model:
  positions: rotary
