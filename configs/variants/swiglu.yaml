# A gated feed-forward block. It has three matrices, so it is narrower for the same size.
extends: variants/baseline
model:
  activation: swiglu
  feed_forward: 192
