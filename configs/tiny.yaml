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
  feed_forward: 192
  activation: swiglu
  encoder_layers: 4
  decoder_layers: 3
  positions: rotary
  norm: pre
  tie: all
  bias: false
  dropout: 0.17
training:
  minutes: 10
  head_start: true     # first weights from the corpus's own counts
  both_ways: 0.5       # of the run, in which it also learns to translate back
  dropout_epochs: 8    # dropout comes in as the data begins to repeat
  r_drop: 1.0          # and from then on, two passes over each pair learn to agree (R-Drop)
  batching: packed
  batch_tokens: 2048
  optimizer: muon      # for the layers' matrices; Adam takes the rest
  muon_lr: 0.02
  lr: 0.008
  share_spelling: true  # subwords that are spelt alike learn from each other
  weight_decay: 0.1
  schedule: linear     # up, then down to zero as the time runs out
  warmup_steps: 30
  softmax_samples: 1000  # subwords, beside each batch's own labels
  clip_norm: null
  validate_steps: 3000
  curve_share: 0.015   # of the time, for scoring a sample between those
decoding:
  coverage: 0.2        # the beam's results are ranked again, by how much of the source they cover
