# For your own corpus: `tiny`'s way of training, with the rest chosen to fit the corpus and the time.
# The rules are in mtrans/config/auto.py. They leave alone any setting that is given.
data:
  corpus: multi30k
  source: en
  target: de
model:
  activation: swiglu
  positions: rotary
  norm: pre
  tie: all
  bias: false
training:
  auto: true
  minutes: 10
  head_start: true
  both_ways: 0.5
  dropout_epochs: 8
  r_drop: 1.0
  optimizer: muon
  share_spelling: true
  weight_decay: 0.1
  warmup_steps: 30
  softmax_samples: 1000
  clip_norm: null
  curve_share: 0.015
decoding:
  coverage: 0.2
