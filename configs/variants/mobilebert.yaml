# Bottleneck blocks.
extends: variants/baseline
model:
  layout: mobilebert
