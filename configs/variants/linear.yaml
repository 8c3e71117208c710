# A kernel in the place of the softmax.
extends: variants/baseline
model:
  encoder_attention: linear
