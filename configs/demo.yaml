# A first run, on a small synthetic sample. Its BLEU says nothing about real text.
extends: tiny
data:
  train: ../data/demo/train.tsv
  val: ../data/demo/val.tsv
  tests:
    test: ../data/demo/test.tsv
tokenizer:
  vocab_size: 1000
model:
  width: 64
  heads: 2
  feed_forward: 128
  encoder_layers: 1
  decoder_layers: 1
  dropout: 0.0
training:
  steps: 300
  batch_tokens: 1024
  softmax_samples: null
