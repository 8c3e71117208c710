# The laptop recipe: ten minutes on a CPU.
data:
  corpus: multi30k
  source: en
  target: de
tokenizer:
  kind: subwords
  vocab_size: 4000
model:
  width: 128
  heads: 4
  feed_forward: 256
  encoder_layers: 4
  decoder_layers: 3
  positions: rotary
  norm: pre
  tie: all
  bias: false
  dropout: 0.15
training:
  minutes: 10
  batching: packed
  batch_tokens: 2048
  optimizer: muon      # for the layers' matrices; Adam takes the rest
  muon_lr: 0.01
  lr: 0.01
  weight_decay: 0.1
  schedule: linear     # up, then down to zero as the time runs out
  warmup_steps: 100
  clip_norm: null
