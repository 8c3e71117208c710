# SwiGLU with GELU as its gate, as in flan-T5.
extends: variants/baseline
model:
  activation: geglu
  feed_forward: 192
