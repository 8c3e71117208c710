# Another smooth ReLU, which Marian uses.
extends: variants/baseline
model:
  activation: silu
