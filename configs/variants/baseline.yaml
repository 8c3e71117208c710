# What the other variants are measured against: a plain pre-norm Transformer.
extends: tiny
model:
  feed_forward: 288
  positions: sinusoidal
  activation: relu
training:
  steps: 1200          # about three minutes; with equal steps, speed does not sway the scores
  head_start: false    # not every variant can take it
  batching: padded     # nor be packed
  both_ways: 0
  share_spelling: false
  r_drop: 0            # so that every step does the same work
  validate_steps: 400
decoding:
  coverage: 0
