# The norm comes before each sublayer, as in the baseline.
extends: variants/baseline
