"""The rules by which `mtrans train auto` fits a run to its corpus and its time.

They were fitted on validation sets of Multi30k, KFTT, Tatoeba and software messages. Tokens are
the target's. Weights are the layers', without the embeddings.
"""

from collections.abc import Callable
from typing import Any, NamedTuple


class Shape(NamedTuple):
    width: int
    feed_forward: int
    encoder_layers: int
    decoder_layers: int

    @property
    def heads(self) -> int:
        """The attention kernel needs a head's size to be a multiple of 16."""
        most = 4 if self.width <= 256 else 8
        return max((n for n in range(1, most + 1) if self.width % (16 * n) == 0), default=1)

    @property
    def weights(self) -> int:
        attentions = self.encoder_layers + 2 * self.decoder_layers
        layers = self.encoder_layers + self.decoder_layers
        return self.width * (4 * self.width * attentions + 3 * self.feed_forward * layers)


TINY = Shape(128, 192, 4, 3)
# A decoder's layer costs the most and gives the least, so it has fewer. One alone copies badly.
SHAPES = (
    Shape(128, 192, 3, 2),
    TINY,
    Shape(192, 320, 4, 2),
    Shape(256, 512, 4, 2),
    Shape(384, 768, 5, 3),
    Shape(512, 1024, 6, 3),
)
TOKENS_A_WEIGHT = 8  # at least, in the whole run, or a smaller model gets further
WEIGHTS_A_TOKEN = 7  # at most, for each of the corpus's, or the model learns it by heart
FRESH_EPOCHS = 4  # beyond these, speed is worth little (Muennighoff et al. 2023)
VOCABULARIES = {0: 4000, 1_000_000: 8000, 20_000_000: 16_000}  # from so many bytes of text


def vocabulary(text_bytes: int) -> dict[str, Any]:
    """By the corpus alone, so that it is prepared once for any budget."""
    sizes = (size for least, size in VOCABULARIES.items() if text_bytes >= least)
    return {"tokenizer.vocab_size": max(sizes)}


def shape(corpus_tokens: int, tokens_with: Callable[[Shape], float]) -> Shape:
    """The largest that both the corpus and the time can fill."""
    chosen = SHAPES[0]
    for larger in SHAPES[1:]:
        needed = TOKENS_A_WEIGHT * larger.weights
        if larger == TINY:  # a smaller one gains only speed
            needed = min(needed, FRESH_EPOCHS * corpus_tokens)
        if larger.weights > WEIGHTS_A_TOKEN * corpus_tokens or tokens_with(larger) < needed:
            break
        chosen = larger
    return chosen


def batch_tokens(tokens: float) -> int:
    """A short run needs many steps more than it needs exact ones."""
    return max(1024, 512 * round(2 * (tokens / 4e6) ** 0.4))


def batch_for(steps: int) -> int:
    """For a budget of steps, which needs no timing."""
    batch = batch_tokens(0)
    while (larger := batch_tokens(steps * batch)) > batch:
        batch = larger
    return batch


def settings(shape: Shape, corpus_tokens: int, tokens: float) -> dict[str, Any]:
    """For a run that will get through so many `tokens`."""
    epochs, batch = tokens / corpus_tokens, batch_tokens(tokens)
    short_first = int(round(min(tokens / 2, corpus_tokens), -3))
    if epochs >= FRESH_EPOCHS and shape.weights >= TINY.weights:  # what `tiny` was tuned for
        batch, short_first = max(batch, 2048), 0
    steps = tokens / batch
    rate = (128 / shape.width) ** 0.5 * min(1, 5000 / steps) ** 0.33  # lower if wide or long
    return {
        **{f"model.{key}": value for key, value in shape._asdict().items()},
        "model.heads": shape.heads,
        "model.dropout": round(min(0.3, 0.17 * max(1, epochs / 50) ** 0.5), 2),
        "training.batch_tokens": batch,
        "training.muon_lr": round(0.02 * rate, 4),
        "training.lr": round(0.008 * rate, 4),
        "training.short_first": short_first,
        "training.validate_steps": max(3000, int(round(steps / 5, -3))),
    }
