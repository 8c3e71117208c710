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
  general: null
  encoding: utf-8
  max_length: 128
  max_ratio: 3.0
  split_seed: 1
  verbatim_share: 0.05
  teacher: null
  back_translation: null
  mono: []
tokenizer:
  kind: imported
  vocab_size: 8000
  min_frequency: 2
model:
  width: 48
  heads: 4
  head_size: 16
  feed_forward: 96
  encoder_layers: 2
  decoder_layers: 2
  positions: buckets
  norm: pre
  norm_kind: rms
  norm_epsilon: 1.0e-06
  activation: relu
  tie: all
  bias: false
  output_bias: false
  dropout: 0.0
  attention_dropout: 0.0
  activation_dropout: 0.0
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
  steps: 1100
  objective: translation
  noise: 0.15
  max_epochs: null
  beat_parent: false
  head_start: false
  dropout_epochs: 8
  batching: packed
  batch_tokens: 512
  accumulate: 1
  optimizer: muon
  lr: 0.015
  relative_rates: false
  embedding_lr: null
  muon_lr: 0.03
  weight_decay: 0.1
  schedule: linear
  warmup_steps: 30
  label_smoothing: 0.1
  r_drop: 0.0
  softmax_samples: null
  clip_norm: null
  validate_steps: 3000
  curve_share: 0.015
  patience: null
  checkpoint_steps: 1000
  device: auto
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
  mend: true
