# The model that train.py trains in every toolkit: full softmax, Adam, constant dropout.
data:
  corpus: multi30k
  verbatim_share: 0.0
tokenizer:
  vocab_size: 8000
model:
  width: 128
  heads: 4
  feed_forward: 256
  encoder_layers: 4
  decoder_layers: 4
  positions: sinusoidal
  norm: pre
  tie: all
  bias: false
  dropout: 0.1
training:
  steps: 80
  batch_tokens: 2112
  optimizer: adam
  label_smoothing: 0.1
  clip_norm: null
  device: cpu
