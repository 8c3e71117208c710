"""Does an export search as the PyTorch model does?"""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import NamedTuple, NoReturn

import torch

from mtrans.config import kinds
from mtrans.config.schema import DecodingConfig
from mtrans.conversion.convert import convert
from mtrans.data import held_out
from mtrans.errors import UserError
from mtrans.model.attention import Attention
from mtrans.model.transformer import Transformer
from mtrans.speed.edits import edits, has_stock_maps
from mtrans.store.saved import SavedModel
from mtrans.tokenizers.tokenizer import Specials, reserved_ids
from mtrans.translation.engines.ct2 import Ct2Engine
from mtrans.translation.engines.engine import Engine, Hypothesis, longest_translation
from mtrans.translation.engines.pytorch import TorchEngine, source_rows
from mtrans.translation.search import next_log_probs

_SENTENCES = 50
_SEARCH = DecodingConfig(beam=5, length_penalty=1.0)  # so a score is a mean over tokens


class Agreement(NamedTuple):
    sentences: int
    identical: int  # best translations that are the same on both engines
    error: float  # between the engines' scores for the export's hypotheses, in nats a token
    shortfall: float  # by which PyTorch scores the export's best below its own, likewise

    def is_close(self, int8: bool) -> bool:
        return self.error <= (0.1 if int8 else 0.001) and self.shortfall <= 0.1


def checked_export(
    saved: SavedModel, folder: Path, int8: bool, sentences: int = _SENTENCES
) -> tuple[Engine, Agreement]:
    network, tokenizers = saved.require_translation().network(), saved.tokenizers
    if saved.manifest.edits and saved.code_difference:  # its export would later run unremarked
        raise UserError(f"{saved.path} {saved.code_difference}. Export it with its own code.")
    if named := kinds.unable(saved.config.model, "exports"):
        _refuse(" or ".join(named))

    def converted(folder: Path, int8: bool) -> tuple[Engine, Agreement]:
        convert(network, saved.config.model, tokenizers, folder, int8)
        engine = Ct2Engine(folder, tokenizers, lambda: TorchEngine(tokenizers.specials, network))
        views = saved.each()[:sentences]
        sources = [
            [*view.direction.source_prefix, *ids]
            for view in views
            for ids in sources_to_check(view)[: sentences // len(views)]
        ]
        return engine, compare(engine, network, tokenizers.specials, sources)

    if edited := edits(network, constructors=True):
        for name, part in network.named_modules():
            if isinstance(part, Attention) and not has_stock_maps(part):
                _refuse(f"{name}, whose linear maps have been changed")
        # An edit that acts only in training does no harm. int8's own error would hide the others.
        with suppress(AttributeError, ValueError, RuntimeError), TemporaryDirectory() as scratch:
            if converted(Path(scratch), int8=False)[1].is_close(int8=False):
                edited = {}
        if edited:
            _refuse(f"what was changed in {', '.join(dict.fromkeys(edited.values()))}")
    engine, found = converted(folder, int8)
    if not found.is_close(int8):
        raise UserError(
            "The converted model disagrees with PyTorch's, so it was not kept: scores differ by "
            f"{found.error:.3f}, and its best are {found.shortfall:.3f} lower. "
            + ("Try --quantize none." if int8 else "The model still translates on PyTorch.")
        )
    return engine, found


def _refuse(part: str) -> NoReturn:
    raise UserError(f"CTranslate2 cannot express {part}. PyTorch still runs this model.")


def sources_to_check(saved: SavedModel) -> list[list[int]]:
    tokenizer = saved.tokenizers.source
    texts = held_out.read_splits(saved.splits).get(saved.split_name("val"), ([], []))[0][
        :_SENTENCES
    ]
    if sources := [ids[: saved.manifest.max_length] for ids in tokenizer.encode(texts) if ids]:
        return sources
    reserved = reserved_ids(tokenizer)  # the splits may be private
    common = [i for i in tokenizer.common_first() if i not in reserved]
    return [common[start::_SENTENCES][:8] for start in range(min(len(common), 20))]


def compare(
    export: Engine, model: Transformer, specials: Specials, sources: Sequence[list[int]]
) -> Agreement:
    """Near ties may fall either way, so the scores decide, and not the share of equal texts."""
    identical, errors, shortfalls = 0, [], []
    expected = TorchEngine(specials, model).search(sources, _SEARCH, [()] * len(sources))
    for source, (best, *_) in zip(sources, expected, strict=True):
        (found,) = export.search([source], _SEARCH, [()])  # alone, to have its own length limit
        scores = _rescored(model, specials, source, found)
        identical += found[0].ids == best.ids
        errors += [abs(own.score - score) for own, score in zip(found, scores, strict=True)]
        # CTranslate2 stops as soon as five have ended, so it never gets to a still longer one.
        is_in_reach = len(best.ids) <= max(len(ids) for ids, _ in found)
        shortfalls.append(best.score - scores[0] if is_in_reach else 0)
    return Agreement(len(sources), identical, fmean(errors), fmean(shortfalls))


@torch.inference_mode()
def _rescored(
    model: Transformer, specials: Specials, source: list[int], found: list[Hypothesis]
) -> list[float]:
    start, end = specials.start, specials.end
    # At the length limit, CTranslate2 stops without an <eos>.
    targets = [[*ids, end][: longest_translation(len(source))] for ids, _ in found]
    lengths = torch.tensor([len(target) for target in targets])
    longest = int(lengths.max())
    tokens = torch.tensor([[start, *t] + [end] * (longest - len(t)) for t in targets])  # (K, T + 1)
    cache = model.encode(source_rows([source], specials, torch.device("cpu")))
    totals = torch.zeros(len(found))
    for place in range(1, longest + 1):
        log_probs = next_log_probs(model, specials, tokens[:, :place], cache, must_end=lengths < 0)
        totals += log_probs.gather(1, tokens[:, place, None])[:, 0] * (place <= lengths)
    return (totals / lengths).tolist()
