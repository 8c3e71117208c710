# Fixed waves are added to the embeddings, as in the baseline.
extends: variants/baseline
