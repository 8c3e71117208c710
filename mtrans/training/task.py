"""What a run learns. A task owns its batches, its validation and its closing line."""

from contextlib import AbstractContextManager, nullcontext

from torch import Tensor

from mtrans.config import kinds
from mtrans.config.schema import Config
from mtrans.data.arrays import Corpus, Sentences
from mtrans.data.lexical_table import LexicalTable
from mtrans.data.planning import Pairs, row_length
from mtrans.data.prepared import TEXT, TEXT_VAL, TrainingData
from mtrans.model.transformer import Transformer
from mtrans.model.variants.encoder_only import EncoderOnly
from mtrans.store.folder import ModelDir
from mtrans.store.tensors import save_tensors
from mtrans.training.checkpoint import Progress
from mtrans.training.runtime import Runtime
from mtrans.training.validation import MOST_TOKENS, SAMPLES, LossValidator, Validator, Validators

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
        data, (sources, references) = self.data, self.data.splits["val"]
        own = self.model, data.tokenizers, data.direction, self.config.decoding, self.max_length
        validators = (Validator(*own, sources[p], references[p]) for p in _parts(len(sources)))
        batches = Pairs(data.corpus, data.tokenizers.specials, self.config.training)
        return data.corpus.target, batches, Validators(*validators)

    def get_ready(self, runtime: Runtime) -> None:
        """What takes time, and so must wait until the rehearsal has passed."""
        size = self.data.tokenizers.sizes[1]
        has_table = self.config.decoding.coverage and runtime.is_main
        self.table = LexicalTable.learn(self.data.corpus, size) if has_table else None

    def begin(self, folder: ModelDir, progress: Progress) -> None:
        """Once the folder is made or taken up again."""

    def as_kept(self) -> AbstractContextManager[None]:
        """While it lasts, the model has the weights that are to be validated and kept."""
        return nullcontext()

    def keep(self, folder: ModelDir, weights: dict[str, Tensor], notes: object = None) -> None:
        folder.put_vocabulary(self.data.tokenizers, self.table, self.max_length)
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


def _best(progress: Progress) -> str:
    if progress.best_is_mean:
        return "the mean of the last weights"
    return f"the model of step {progress.best_step:,}"


def _parts(lines: int) -> list[slice]:
    """Of a validation set, in the order of Validators."""
    return [slice(None), slice(None, None, max(1, lines // _SAMPLE_LINES)), slice(SAMPLES)]
