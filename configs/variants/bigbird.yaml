# A window, a global token and a random block. Captions are short, so the window is too.
extends: variants/baseline
model:
  encoder_attention: bigbird
  window: 3
