# A window and a global token. Captions are short, so the window is too.
extends: variants/baseline
model:
  encoder_attention: longformer
  window: 4
