# The classic model (Vaswani et al. 2017), with a schedule that fits 29,000 pairs.
data:
  corpus: multi30k
  source: en
  target: de
tokenizer:
  kind: words          # cut by spaCy; rarer words become <unk>
  vocab_size: 30000
  min_frequency: 2
model:
  width: 512
  heads: 8
  feed_forward: 2048
  encoder_layers: 6
  decoder_layers: 6
  positions: sinusoidal
  norm: post
  tie: target          # the output layer shares the target embeddings
  dropout: 0.2
  word_dropout: 0.1
training:
  steps: 3600          # about eight epochs
  head_start: true     # first weights from the corpus's own counts
  dropout_epochs: 3    # dropout comes in as the data begins to repeat
  batching: packed
  batch_tokens: 1024
  optimizer: adam
  lr: 6e-4
  embedding_lr: 2e-3
  share_spelling: true # words that are spelt alike learn from each other
  weight_decay: 0.1
  schedule: linear     # up, then down to zero
  warmup_steps: 150
  label_smoothing: 0.1
  r_drop: 1.0          # each batch is seen twice, and the two results must agree
  clip_norm: 1.0
  precision: auto      # mixed on a GPU
  validate_steps: 900
decoding:
  coverage: 0.2        # the beam's results are ranked again, by how much of the source they cover
