"""What a run learns. A task owns its batches, its validation and its closing line."""

import logging
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property

from torch import Tensor

from mtrans.config import kinds
from mtrans.config.schema import Config
from mtrans.data.arrays import Corpus, Sentences
from mtrans.data.lexical_table import LexicalTable
from mtrans.data.planning import Pairs, row_length
from mtrans.data.prepared import TEXT, TEXT_VAL, Part, TrainingData
from mtrans.languages import Direction, Language
from mtrans.model.transformer import Transformer
from mtrans.model.variants.encoder_only import EncoderOnly
from mtrans.store.folder import ModelDir
from mtrans.store.tensors import save_tensors
from mtrans.tokenizers import vocabulary
from mtrans.training.checkpoint import Progress
from mtrans.training.runtime import Runtime
from mtrans.training.validation import (
    MOST_TOKENS,
    SAMPLES,
    EachDirection,
    LossValidator,
    Validator,
    Validators,
)

log = logging.getLogger(__name__)
_SAMPLE_LINES = 200


class Task:
    """Translation. Other tasks say what they do otherwise."""

    to_beat: float | None = None  # the BLEU of a model that the folder holds from the start
    seconds_to_close = 0.0

    def __init__(self, network: Transformer, config: Config, data: TrainingData, longest: int = 0):
        """The `network` has its first weights, and may know sources as long as `longest`."""
        self.network = self.model = network
        self.config, self.data = config, data
        self.max_length = max(row_length(data.corpus) - 1, longest)
        self.targets, self.batches, self.validators = self._set_up()

    def _set_up(self) -> tuple[Sentences, Pairs, Validators]:
        """The sentences from which the labels come, the batches, and the validators."""
        data, training = self.data, self.config.training
        each = {direction.name: self._validators(direction) for direction in data.directions}
        validators = [
            EachDirection(dict(zip(each, alike, strict=True))) if alike[1:] else alike[0]
            for alike in zip(*each.values(), strict=True)
        ]
        batches = Pairs(data.corpus, data.tokenizers.specials, training, data.parts)
        if len(data.parts) > 1:
            log.info("An epoch takes %s.", "; ".join(map(_shown, data.parts, batches.taken)))
        return data.corpus.target, batches, Validators(*validators)

    def _validators(self, direction: Direction) -> Sequence[LossValidator]:
        sources, references = self.data.split("val", direction) or ([], [])
        tokenizers = vocabulary.towards(self.data.tokenizers, direction)
        own = self.model, tokenizers, direction, self.config.decoding, self.max_length
        return [Validator(*own, sources[part], references[part]) for part in _parts(len(sources))]

    @cached_property
    def can_turn(self) -> bool:
        """Whether the model may learn its pairs backwards, with only the language to tell it so."""
        data, (source, target, prefix) = self.data, self.data.direction
        is_plain = not (prefix or any(part.prefix_length for part in data.parts))
        is_plain &= not (data.directions[1:] or self.config.data.synthetic or self.config.data.mono)
        one, other = Language.of(source), Language.of(target)
        # English to Chinese loses by it, where English to German gains.
        are_alike = one.usual_script == other.usual_script and not one.is_same(other)
        return is_plain and are_alike and self.config.model.tie == "all"

    @property
    def epoch_tokens(self) -> int:
        return int((self.targets.lengths[self.batches.in_epoch(0)] + 1).sum())

    def get_ready(self, runtime: Runtime) -> None:
        """What takes time, and so must wait until the rehearsal has passed."""
        data, has_tables = self.data, self.config.decoding.coverage and runtime.is_main
        self.tables = {
            each.name: LexicalTable.learn(data.pairs_of(each), data.tokenizers.sizes[1])
            for each in (data.directions if has_tables else ())
        }

    def begin(self, folder: ModelDir, progress: Progress) -> None:
        """Once the folder is made or taken up again."""

    def as_kept(self) -> AbstractContextManager[None]:
        """While it lasts, the model has the weights that are to be validated and kept."""
        return nullcontext()

    def keep(self, folder: ModelDir, weights: dict[str, Tensor], notes: object = None) -> None:
        folder.put_vocabulary(self.data.tokenizers, self.tables, self.max_length)
        save_tensors(folder.weights, weights, notes)

    def close(self, folder: ModelDir, progress: Progress) -> str:
        """Says what was kept."""
        return f"{_best(progress)} (greedy validation BLEU {progress.best_bleu:.2f})"


class Pretraining(Task):
    def _set_up(self) -> tuple[Sentences, Pairs, Validators]:
        training, tokenizers = self.config.training, self.data.tokenizers
        kind = kinds.objective(training.objective)
        text, val = (Corpus.load(self.data.folder / name).target for name in (TEXT, TEXT_VAL))
        if not kind.trains_decoder:
            self.model = EncoderOnly(self.network, self.config.model, tokenizers.sizes)

        # The same noise at every validation and for every seed, so that losses can be compared.
        fixed = {"seed": 0, "batching": "padded", "batch_tokens": MOST_TOKENS}
        unseen, plans = kind(val, tokenizers.target, training.model_copy(update=fixed)), []
        while unseen.epoch == 0:
            plans.append(unseen.next())
        validators = (LossValidator(self.model, plans[part]) for part in _parts(len(val)))
        return text, kind(text, tokenizers.target, training), Validators(*validators)

    def close(self, folder: ModelDir, progress: Progress) -> str:
        return f"{_best(progress)} (validation loss {progress.best_loss:.3f})"


def _shown(part: Part, taken: int) -> str:
    return f"{taken / part.size:.3g} × {part.size:,} pairs of {part.direction}"


def _best(progress: Progress) -> str:
    if progress.best_is_mean:
        return "the mean of the last weights"
    return f"the model of step {progress.best_step:,}"


def _parts(lines: int) -> list[slice]:
    """Of a validation set, in the order of Validators."""
    return [slice(None), slice(None, None, max(1, lines // _SAMPLE_LINES)), slice(SAMPLES)]
