# A norm that only scales.
extends: variants/baseline
model:
  norm_kind: rms
