# For `mtrans distill TEACHER student`, which takes the corpus and languages from the teacher.
# The decoder and the output layer run once for every token of a search, so those are cut.
extends: tiny
tokenizer:
  vocab_size: 4000
model:
  decoder_layers: 1
decoding:
  beam: 1
