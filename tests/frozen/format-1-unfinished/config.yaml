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
    table: ../../../tests/inputs/corpus/pairs.csv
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
  teacher: null
  back_translation: null
tokenizer:
  kind: subwords
  vocab_size: 200
  min_frequency: 2
model:
  width: 32
  heads: 2
  feed_forward: 32
  encoder_layers: 1
  decoder_layers: 1
  positions: rotary
  norm: pre
  norm_kind: layer
  activation: swiglu
  tie: all
  bias: false
  dropout: 0.0
  layout: plain
  bottleneck: 64
  encoder_attention: full
  window: 32
  global_tokens: 1
  random_blocks: 1
  hash_buckets: 4
  hash_rounds: 2
training:
  minutes: null
  steps: 30
  head_start: false
  dropout_epochs: 0
  batching: packed
  batch_tokens: 256
  accumulate: 1
  optimizer: muon
  lr: 0.008
  muon_lr: 0.02
  weight_decay: 0.1
  schedule: linear
  warmup_steps: 5
  label_smoothing: 0.1
  agreement: 0.0
  softmax_samples: null
  clip_norm: null
  validate_steps: 10
  patience: null
  checkpoint_steps: 1000
  device: cpu
  precision: fp32
  kernels: true
  cuda_graph: false
  seed: 1
decoding:
  beam: 5
  length_penalty: 1.3
  batch_size: 128
  sample: false
  temperature: 1.0
  top_k: null
  top_p: 1.0
  seed: 1
