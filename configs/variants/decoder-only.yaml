# One causal stack of 4 + 3 layers. Wider feed-forward blocks make up for the cross-attention.
extends: variants/baseline
model:
  layout: decoder-only
  feed_forward: 384
