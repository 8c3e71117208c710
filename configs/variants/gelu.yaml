# A smooth ReLU.
extends: variants/baseline
model:
  activation: gelu
