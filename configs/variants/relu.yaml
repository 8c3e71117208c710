# The plain feed-forward block, as in the baseline.
extends: variants/baseline
