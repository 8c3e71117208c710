# The best score in under an hour on a CPU: a larger tiny, which also learns from four short runs.
extends: tiny
model:
  width: 160
  heads: 5
  feed_forward: 256
  encoder_layers: 5
  decoder_layers: 4
  dropout: 0.2
training:
  minutes: 40
  helpers: 2           # in each direction; each adds its own translation of every pair
  helper_share: 0.09
  dropout_epochs: 2    # of five times the pairs
  batch_tokens: 3072
  muon_lr: 0.016
  lr: 0.006
