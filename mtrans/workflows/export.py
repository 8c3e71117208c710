"""Convert a model for CTranslate2, check the result, and only then put it in the model's folder."""

from dataclasses import dataclass
from pathlib import Path

from mtrans import files
from mtrans.conversion.check import Agreement, checked_export
from mtrans.conversion.shortlist import write_shortlist
from mtrans.data import prepared
from mtrans.data.arrays import Corpus
from mtrans.data.lexical_table import LexicalTable
from mtrans.errors import UserError
from mtrans.store.saved import SavedModel
from mtrans.workflows.prepare import as_prepared_for


@dataclass(frozen=True)
class Export:
    path: Path
    quantize: str
    megabytes: float
    agreement: Agreement

    def __str__(self) -> str:
        kind, found = "int8" if self.quantize == "int8" else "float32", self.agreement
        return (
            f"Exported {self.path}: {kind}, {self.megabytes:.1f} MB.\n"
            f"Checked against PyTorch with beam 5: {found.identical} of {found.sentences} "
            f"translations are the same, and scores differ by {found.error:.4f} on average."
        )


def export(model: str | Path, *, quantize: str = "int8", shortlist: bool = False) -> Export:
    """Returns what `mtrans export` prints."""
    if quantize not in ("int8", "none"):
        raise UserError(f"Unknown quantization {quantize!r}. Use int8 or none.")
    saved = SavedModel.load(model)
    folder = saved.folder
    weights_sha256 = files.sha256(folder.weights)  # first, in case training is still saving
    with files.atomic_folder(folder.export) as temporary:
        table = _lexical_table(saved) if shortlist else None
        _, agreement = checked_export(saved, temporary, int8=quantize == "int8")
        if table:
            write_shortlist(table, saved.tokenizers, temporary)
        folder.stamp_export(temporary, weights_sha256)
        files.remove(folder.export)
    size = sum(path.stat().st_size for path in folder.export.iterdir())
    return Export(folder.export, quantize, size / 1e6, agreement)


def _lexical_table(saved: SavedModel) -> LexicalTable:
    if saved.manifest.origin:
        raise UserError(
            "A shortlist is made from the training data, which an imported model lacks."
        )
    if saved.manifest.parent_sha256:
        raise UserError("A shortlist would hide the words that a fine-tuned model's parent learnt.")
    if saved.lexical_table:
        return saved.lexical_table
    try:
        corpus = Corpus.load(as_prepared_for(saved.folder).folder / prepared.TRAIN)
    except UserError as error:
        raise UserError(f"A shortlist is made from the training data. {error}") from None
    return LexicalTable.learn(corpus, saved.tokenizers.sizes[1])
