"""Convert a model for CTranslate2, in its own folder, or for transformers, in a new one."""

from dataclasses import dataclass
from pathlib import Path

from mtrans import files
from mtrans.conversion import to_transformers
from mtrans.conversion.check import Agreement, checked_export
from mtrans.conversion.pretrained import FAMILIES
from mtrans.conversion.shortlist import write_shortlist
from mtrans.data.lexical_table import LexicalTable
from mtrans.data.prepared import TrainingData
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


@dataclass(frozen=True)
class TransformersExport:
    path: Path
    family: str
    prefixes: dict[str, str]  # that each source needs, by direction, as in "en to de"

    @property
    def prefix(self) -> str:
        if len(found := set(self.prefixes.values())) > 1:
            raise UserError("Each direction has a prefix of its own: see `prefixes`.")
        return found.pop()

    def __str__(self) -> str:
        advice = "".join(f"\n{line}" for line in to_transformers.how_to_ask(self.prefixes, '"'))
        return f"Exported {self.path}: a {self.family} model for AutoModelForSeq2SeqLM.{advice}"


def export(
    model: str | Path,
    *,
    source: str | None = None,
    target: str | None = None,
    format: str = "ct2",
    out: str | Path | None = None,
    quantize: str | None = None,
    shortlist: bool = False,
) -> Export | TransformersExport:
    """Returns what `mtrans export` prints."""
    if format == "transformers":
        if shortlist or quantize not in (None, "none"):
            raise UserError("--format transformers is in float32, and has no --shortlist.")
        if not out:
            raise UserError("--format transformers needs --out, the new folder.")
        return _for_transformers(SavedModel.load(model).each(source, target), Path(out))
    if format != "ct2":
        raise UserError(f"Unknown format {format!r}. Use ct2 or transformers.")
    if out:
        raise UserError("--out is for --format transformers. CTranslate2's goes in MODEL/ct2.")
    if source or target:
        raise UserError("CTranslate2's export has all directions. Leave out --from and --to.")
    if quantize not in (None, "int8", "none"):
        raise UserError(f"Unknown quantization {quantize!r}. Use int8 or none.")
    return _for_ctranslate2(SavedModel.load(model), quantize or "int8", shortlist)


def _for_transformers(views: list[SavedModel], out: Path) -> TransformersExport:
    files.require_unused(out)
    kind = to_transformers.family_of(views[0].require_translation())
    with files.atomic_folder(out.resolve()) as temporary:
        to_transformers.write(views, kind, temporary)
    return TransformersExport(out, FAMILIES[kind].NAME, to_transformers.prefixes_of(views))


def _for_ctranslate2(saved: SavedModel, quantize: str, shortlist: bool) -> Export:
    """It is checked before it is put in the model's folder."""
    folder = saved.folder
    weights_sha256 = files.sha256(folder.weights)  # first, in case training is still saving
    with files.atomic_folder(folder.export) as temporary:
        tables = list(map(_lexical_table, saved.each())) if shortlist else []
        _, agreement = checked_export(saved, temporary, int8=quantize == "int8")
        if tables:
            write_shortlist(tables, saved.tokenizers, temporary)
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
        data = TrainingData.load(as_prepared_for(saved.folder).folder, saved.direction)
    except UserError as error:
        raise UserError(f"A shortlist is made from the training data. {error}") from None
    return LexicalTable.learn(data.pairs_of(saved.direction), saved.tokenizers.sizes[1])
