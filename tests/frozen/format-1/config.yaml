data:
  source: en
  target: de
  corpus: null
  train:
  - table: ../../../data/demo/train.tsv
    columns: null
    source: null
    target: null
  val:
    table: ../../../data/demo/val.tsv
    columns: null
    source: null
    target: null
  tests:
    test:
      table: ../../../data/demo/test.tsv
      columns: null
      source: null
      target: null
  encoding: utf-8
  max_length: 128
  max_ratio: 3.0
  split_seed: 1
  verbatim_share: 0.05
tokenizer:
  kind: subwords
  vocab_size: 1000
  min_frequency: 2
model:
  width: 64
  heads: 2
  feed_forward: 128
  encoder_layers: 1
  decoder_layers: 1
  positions: rotary
  norm: pre
  tie: all
  bias: false
  dropout: 0.0
training:
  minutes: null
  steps: 300
  head_start: true
  dropout_epochs: 8
  batching: packed
  batch_tokens: 1024
  accumulate: 1
  optimizer: muon
  lr: 0.006
  muon_lr: 0.025
  weight_decay: 0.05
  schedule: linear
  warmup_steps: 30
  label_smoothing: 0.1
  softmax_samples: null
  clip_norm: null
  validate_steps: 2000
  patience: null
  checkpoint_steps: 1000
  device: auto
  precision: auto
  kernels: true
  cuda_graph: false
  seed: 1
decoding:
  beam: 5
  length_penalty: 1.0
  batch_size: 128
  sample: false
  temperature: 1.0
  top_k: null
  top_p: 1.0
  seed: 1
