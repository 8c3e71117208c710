# For `mtrans train finetune --init MODEL --data PATH`: ten minutes on a CPU, from any model.
# The languages, the shape, the vocabulary and the search are the parent's.
model:
  dropout: 0.1
training:
  minutes: 10
  max_epochs: 10        # a small corpus is done sooner
  beat_parent: true     # it needs one, and takes its languages and search
  parent_share: 0.1     # the result is averaged with the parent, so that it forgets less
  batch_tokens: 2048
  relative_rates: true  # each weight moves by a share of its own size, so one rate suits all models
  lr: 0.004
  warmup_steps: 20
  dropout_epochs: 3
  softmax_samples: 1000
  clip_norm: null
  validate_steps: 1000
