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
  feed_forward: 128
  encoder_layers: 2
  decoder_layers: 2
  dropout: 0.0
training:
  steps: 600
  batch_tokens: 1024
  warmup_steps: 30
  validate_steps: 300
