# T5's positions: a trained bias on the scores, for each bucket of distances.
extends: variants/baseline
model:
  positions: buckets
