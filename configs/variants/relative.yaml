# A trained vector for each distance, inside self-attention.
extends: variants/baseline
model:
  positions: relative
