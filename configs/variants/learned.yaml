# A trained vector for each place is added to the embeddings.
extends: variants/baseline
model:
  positions: learned
