"""Convert a model for CTranslate2, check the result, and only then put it in the model's folder."""

from dataclasses import dataclass
from pathlib import Path

from mtrans import files
from mtrans.config import kinds
from mtrans.conversion.check import Agreement, compare, sources_to_check
from mtrans.conversion.convert import convert
from mtrans.conversion.shortlist import write_shortlist
from mtrans.data import prepared
from mtrans.data.arrays import Corpus
from mtrans.errors import UserError
from mtrans.model_dir import ModelDir
from mtrans.text import vocabulary
from mtrans.text.tokenizer import Tokenizers
from mtrans.translation.engines.ct2 import SHORTLIST, Ct2Engine
from mtrans.translation.engines.pytorch import TorchEngine, load_model
from mtrans.workflows.prepare import prepare_with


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
    """Returns the report that `mtrans export` prints."""
    if quantize not in ("int8", "none"):
        raise UserError(f"Unknown quantization {quantize!r}. Use int8 or none.")
    folder, int8 = ModelDir.open(model), quantize == "int8"
    config = folder.read_config().model
    if named := kinds.unable(config, "exports"):
        raise UserError(
            f"CTranslate2 cannot express {' or '.join(named)}. PyTorch still runs this model."
        )
    weights_sha256 = files.sha256(folder.weights)  # first, in case training is still saving
    tokenizers = vocabulary.load(folder.tokenizer)
    network = load_model(folder, config, tokenizers.sizes).eval()
    with files.atomic_folder(folder.export) as draft:
        if shortlist:
            write_shortlist(_training_set(folder, tokenizers), tokenizers, draft / SHORTLIST)
        convert(network, config, tokenizers, draft, int8)
        engine = Ct2Engine(draft, tokenizers, lambda: TorchEngine(network))
        agreement = compare(engine, network, sources_to_check(folder, tokenizers.source))
        if not agreement.is_close(int8):
            raise UserError(
                "The export disagrees with the PyTorch model, so it was not kept: scores differ by "
                f"{agreement.error:.3f}, and its best are {agreement.shortfall:.3f} lower. "
                + ("Try --quantize none." if int8 else "The model still translates on PyTorch.")
            )
        folder.stamp_export(draft, weights_sha256)
        files.remove(folder.export)
    size = sum(path.stat().st_size for path in folder.export.iterdir())
    return Export(folder.export, quantize, size / 1e6, agreement)


def _training_set(folder: ModelDir, tokenizers: Tokenizers) -> Corpus:
    if folder.read_manifest().parent_sha256:
        raise UserError("A shortlist would hide the words that a fine-tuned model's parent learnt.")
    data = files.cache_dir() / "prepared" / folder.read_manifest().data
    if not data.is_dir():
        try:
            data = prepare_with(folder.read_config(), tokenizers).folder
        except UserError as error:
            raise UserError(f"A shortlist is made from the training data. {error}") from None
    return Corpus.load(data / prepared.TRAIN)
