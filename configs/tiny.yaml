# The laptop recipe: ten minutes on a CPU.
data:
  corpus: multi30k
  source: en
  target: de
tokenizer:
  kind: subwords
  vocab_size: 8000
model:
  width: 128
  heads: 4
  feed_forward: 256
  encoder_layers: 3
  decoder_layers: 2
  positions: rotary
  norm: pre
  tie: all
  bias: false
  dropout: 0.15
training:
  minutes: 10
  head_start: true     # first weights from the corpus's own counts
  dropout_epochs: 8    # dropout comes in as the data begins to repeat
  batching: packed
  batch_tokens: 1024
  optimizer: muon      # for the layers' matrices; Adam takes the rest
  muon_lr: 0.025
  lr: 0.006
  weight_decay: 0.05
  schedule: linear     # up, then down to zero as the time runs out
  warmup_steps: 30
  softmax_samples: 700 # of the vocabulary, beside each batch's own labels
  clip_norm: null
  validate_steps: 2000
