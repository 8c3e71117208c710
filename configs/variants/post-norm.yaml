# The norm comes after each residual sum, as in the first Transformer.
extends: variants/baseline
model:
  norm: post
