# Decoder-only, but the source sees itself in both directions.
extends: variants/decoder-only
model:
  layout: prefix-lm
