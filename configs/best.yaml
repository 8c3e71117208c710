# The best score in under an hour on a CPU: a larger tiny, for longer and with more dropout.
extends: tiny
model:
  width: 160
  heads: 5
  feed_forward: 256
  encoder_layers: 5
  decoder_layers: 4
  dropout: 0.24
training:
  minutes: 55
  batch_tokens: 3072
  muon_lr: 0.016
  lr: 0.006
