data:
  source: en,de
  target: de,de-CH,en
  corpus: null
  train:
  - table: ../train.en-de.tsv
    columns: null
    source: null
    target: null
    languages:
    - en
    - de
    weight: null
    back_translated: null
  - table: ../train.swiss.tsv
    columns: null
    source: null
    target: null
    languages:
    - en
    - de-CH
    weight: null
    back_translated: null
  val:
  - table: ../val.en-de.tsv
    columns: null
    source: null
    target: null
    languages:
    - en
    - de
    weight: null
    back_translated: null
  - table: ../val.swiss.tsv
    columns: null
    source: null
    target: null
    languages:
    - en
    - de-CH
    weight: null
    back_translated: null
  tests: {}
  general: null
  encoding: utf-8
  max_length: 128
  max_ratio: 3.0
  split_seed: 1
  verbatim_share: 0.05
  raw: false
  teacher: null
  back_translation: null
  mono: []
tokenizer:
  kind: subwords
  vocab_size: 400
  min_frequency: 2
model:
  width: 32
  heads: 2
  head_size: null
  feed_forward: 64
  encoder_layers: 1
  decoder_layers: 2
  positions: rotary
  norm: pre
  norm_kind: layer
  norm_epsilon: 1.0e-05
  activation: swiglu
  tie: all
  bias: false
  output_bias: false
  dropout: 0.0
  attention_dropout: 0.0
  activation_dropout: 0.0
  word_dropout: 0.0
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
  steps: 800
  objective: translation
  noise: 0.15
  max_epochs: null
  beat_parent: false
  parent_share: 0.0
  average_share: 0.1
  head_start: true
  direction_temperature: 2.0
  helpers: 0
  helper_share: 0.1
  helper_recipe: tiny
  dropout_epochs: 8
  batching: packed
  batch_tokens: 1024
  accumulate: 1
  optimizer: muon
  lr: 0.008
  relative_rates: false
  embedding_lr: null
  share_spelling: true
  muon_lr: 0.02
  weight_decay: 0.1
  schedule: linear
  warmup_steps: 30
  label_smoothing: 0.1
  r_drop: 1.0
  softmax_samples: null
  clip_norm: null
  validate_steps: 3000
  curve_share: 0.0
  patience: null
  checkpoint_steps: 1000
  device: auto
  precision: fp32
  kernels: true
  cuda_graph: false
  seed: 1
decoding:
  beam: 5
  length_penalty: 1.0
  coverage: 0.2
  batch_size: 128
  sample: false
  temperature: 1.0
  top_k: null
  top_p: 1.0
  seed: 1
  mend: true
  raw: false
