# The classic recipe (Vaswani et al. 2017), meant for a GPU. On a CPU, use tiny.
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
  dropout: 0.1
training:
  steps: 20000
  batching: padded
  batch_tokens: 2048
  optimizer: adam
  schedule: noam       # up to lr, then down as 1/sqrt(step)
  lr: 7e-4             # the paper's peak: (512 × 4000)^-0.5
  warmup_steps: 4000
  label_smoothing: 0.1
  clip_norm: 1.0
  precision: auto      # mixed on CUDA
  validate_steps: 500
  patience: 10         # stop after this many validations with no better BLEU
