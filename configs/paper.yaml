# base, trained as in 2017: from random weights, on the paper's schedule. It needs a GPU.
extends: base
model:
  dropout: 0.1
  word_dropout: 0.0
training:
  steps: 20000
  head_start: false
  dropout_epochs: 0
  batching: padded
  batch_tokens: 2048
  schedule: noam       # up to lr, then down as 1/sqrt(step)
  lr: 7e-4             # the paper's peak: (512 × 4000)^-0.5
  embedding_lr: null
  share_spelling: false
  weight_decay: 0.0
  r_drop: 0.0
  warmup_steps: 4000
  validate_steps: 500
  patience: 10         # stop after this many validations with no better BLEU
decoding:
  coverage: 0.0
