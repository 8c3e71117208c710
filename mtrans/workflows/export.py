"""Convert a model for CTranslate2, check the result, and only then put it in the model's folder."""

from dataclasses import dataclass
from pathlib import Path

from mtrans import files, metrics
from mtrans.conversion.check import Agreement, checked_export
from mtrans.conversion.shortlist import write_shortlist
from mtrans.data import held_out, prepared
from mtrans.data.arrays import Corpus
from mtrans.data.links import Links
from mtrans.errors import UserError
from mtrans.store.saved import SavedModel
from mtrans.translation.coverage import WithCoverage
from mtrans.translation.engines.ct2 import Ct2Engine
from mtrans.translation.engines.engine import SHORTLIST, Engine
from mtrans.translation.translator import Translator
from mtrans.workflows.prepare import as_prepared_for

_MOST_LOST = 0.2  # BLEU, to a shortlist
_FEWEST_PIECES = 2000
_FEWEST_LINES, _MOST_LINES = 200, 2000  # to judge it by


@dataclass(frozen=True)
class Export:
    path: Path
    quantize: str
    megabytes: float
    agreement: Agreement
    shortlist_gain: float | None = None  # in validation BLEU, if a shortlist was tried

    def __str__(self) -> str:
        kind, found = "int8" if self.quantize == "int8" else "float32", self.agreement
        report = (
            f"Exported {self.path}: {kind}, {self.megabytes:.1f} MB.\n"
            f"Checked against PyTorch with beam 5: {found.identical} of {found.sentences} "
            f"translations are the same, and scores differ by {found.error:.4f} on average."
        )
        if (gain := self.shortlist_gain) is None:
            return report
        fate = "It is kept, for speed" if gain >= -_MOST_LOST else "It is left out"
        return f"{report}\nA shortlist changes validation BLEU by {gain:+.2f}. {fate}."


def export(model: str | Path, *, quantize: str = "int8", shortlist: bool | None = None) -> Export:
    """Returns what `mtrans export` prints. By default, validation decides on a shortlist."""
    if quantize not in ("int8", "none"):
        raise UserError(f"Unknown quantization {quantize!r}. Use int8 or none.")
    saved = SavedModel.load(model)
    folder, gain = saved.folder, None
    weights_sha256 = files.sha256(folder.weights)  # first, in case training is still saving
    with files.atomic_folder(folder.export) as draft:
        links = _links(saved) if shortlist else None
        engine, agreement = checked_export(saved, draft, int8=quantize == "int8")
        if links:
            write_shortlist(links, saved.tokenizers, draft)
        elif shortlist is None and quantize == "int8":
            gain = _try_shortlist(saved, draft, engine)
        folder.stamp_export(draft, weights_sha256)
        files.remove(folder.export)
    size = sum(path.stat().st_size for path in folder.export.iterdir())
    return Export(folder.export, quantize, size / 1e6, agreement, gain)


def _try_shortlist(saved: SavedModel, export: Path, without: Engine) -> float | None:
    """Returns what it gains on validation, or None if it cannot pay or cannot be judged."""
    splits, tokenizers = saved.folder.splits, saved.tokenizers
    is_own = not (saved.manifest.origin or saved.manifest.parent_sha256)
    may_pay = tokenizers.sizes[1] >= _FEWEST_PIECES
    if not (saved.links and is_own and may_pay and "val" in held_out.split_names(splits)):
        return None
    sources, references = (texts[:_MOST_LINES] for texts in held_out.read_split(splits, "val"))
    if len(sources) < _FEWEST_LINES:
        return None

    def bleu(engine: Engine) -> float:
        engine = WithCoverage(engine, saved.links)
        translator = Translator(engine, tokenizers, saved.config, saved.manifest.max_length)
        (found,) = translator.stream([sources], warn=False, sample=False)
        return metrics.bleu([best.text for (best,) in found], references, translator.target)

    write_shortlist(saved.links, tokenizers, export)
    if (gain := bleu(Ct2Engine(export, tokenizers, lambda: without)) - bleu(without)) < -_MOST_LOST:
        files.remove(export / SHORTLIST)
    return gain


def _links(saved: SavedModel) -> Links:
    if saved.manifest.origin:
        raise UserError(
            "A shortlist is made from the training data, which an imported model lacks."
        )
    if saved.manifest.parent_sha256:
        raise UserError("A shortlist would hide the words that a fine-tuned model's parent learnt.")
    if saved.links:
        return saved.links
    try:
        corpus = Corpus.load(as_prepared_for(saved.folder).folder / prepared.TRAIN)
    except UserError as error:
        raise UserError(f"A shortlist is made from the training data. {error}") from None
    return Links.learn(corpus, saved.tokenizers.sizes[1])
