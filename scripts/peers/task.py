"""The model that every toolkit trains, and how a run of it is scored."""

from collections.abc import Sequence
from typing import NamedTuple

LAYERS = 4  # in the encoder, and again in the decoder
WIDTH = 128
FEED_FORWARD = 256
HEADS = 4
VOCABULARY = 8000
TARGET_TOKENS_PER_STEP = 2000
DROPOUT = 0.1
LABEL_SMOOTHING = 0.1


class Progress(NamedTuple):
    """The end of a step. Tokens are a running total, with EOS and without padding."""

    step: int
    seconds: float
    target_tokens: int


class Run(NamedTuple):
    progress: list[Progress]
    wall_seconds: float
    peak_megabytes: float


class Speed(NamedTuple):
    tokens_per_second: float
    tokens_per_step: float


def speed_after(warm_up_steps: int, progress: Sequence[Progress]) -> Speed:
    first, *_, last = (point for point in progress if point.step >= warm_up_steps)
    tokens = last.target_tokens - first.target_tokens
    return Speed(tokens / (last.seconds - first.seconds), tokens / (last.step - first.step))


def flops_per_target_token(lengths: Sequence[tuple[int, int]]) -> float:
    """Matrix-product work to train on pairs of these (source, target) lengths, unpadded."""
    projection = WIDTH * WIDTH
    feed_forward = 2 * WIDTH * FEED_FORWARD
    multiply_adds = 0
    for source, target in lengths:
        encoder = source * (4 * projection + feed_forward)
        # Cross-attention projects its keys and values from the source.
        decoder = target * (6 * projection + feed_forward) + source * 2 * projection
        attended_pairs = source * source + target * (target + 1) // 2 + target * source
        multiply_adds += LAYERS * (encoder + decoder + 2 * WIDTH * attended_pairs)
        multiply_adds += target * WIDTH * VOCABULARY
    # Two operations in a multiply-add, and the backward pass costs two forward ones.
    return 2 * 3 * multiply_adds / sum(target for _, target in lengths)
