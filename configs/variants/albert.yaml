# Shared layers and factorised embeddings.
extends: variants/baseline
model:
  layout: albert
