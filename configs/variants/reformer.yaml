# Attention within hash buckets. Captions are short, so the window is too.
extends: variants/baseline
model:
  encoder_attention: reformer
  window: 8
