"""Does an export search as the PyTorch model does?"""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import torch

from mtrans.config.schema import DecodingConfig
from mtrans.data import held_out
from mtrans.model.transformer import Transformer
from mtrans.model_dir import ModelDir
from mtrans.text.tokenizer import EOS, SLOT_IDS, SOS, Tokenizer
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


def sources_to_check(folder: ModelDir, tokenizer: Tokenizer) -> list[list[int]]:
    if "val" in held_out.split_names(folder.splits):
        texts = held_out.read_split(folder.splits, "val")[0][:_SENTENCES]
        longest = folder.read_manifest().max_length
        if sources := [ids[:longest] for ids in tokenizer.encode(texts) if ids]:
            return sources
    common = list(range(SLOT_IDS.stop, len(tokenizer.pieces)))  # the splits may be removed
    return [common[start::_SENTENCES][:8] for start in range(min(len(common), 20))]


def compare(export: Engine, model: Transformer, sources: Sequence[list[int]]) -> Agreement:
    """Near ties may fall either way, so the scores decide, and not the share of equal texts."""
    identical, errors, shortfalls = 0, [], []
    expected = TorchEngine(model).search(sources, _SEARCH, [()] * len(sources))
    for source, (best, *_) in zip(sources, expected, strict=True):
        (found,) = export.search([source], _SEARCH, [()])  # alone, to have its own length limit
        scores = _rescored(model, source, found)
        identical += found[0].ids == best.ids
        errors += [abs(own.score - score) for own, score in zip(found, scores, strict=True)]
        # CTranslate2 stops as soon as five have ended, so it never gets to a still longer one.
        is_in_reach = len(best.ids) <= max(len(ids) for ids, _ in found)
        shortfalls.append(best.score - scores[0] if is_in_reach else 0)
    return Agreement(len(sources), identical, fmean(errors), fmean(shortfalls))


@torch.inference_mode()
def _rescored(model: Transformer, source: list[int], found: list[Hypothesis]) -> list[float]:
    # At the length limit, CTranslate2 stops without an <eos>.
    targets = [[*ids, EOS][: longest_translation(len(source))] for ids, _ in found]
    lengths = torch.tensor([len(target) for target in targets])
    longest = int(lengths.max())
    tokens = torch.tensor([[SOS, *t] + [EOS] * (longest - len(t)) for t in targets])  # (K, T + 1)
    cache = model.encode(source_rows([source], torch.device("cpu")))
    totals = torch.zeros(len(found))
    for place in range(1, longest + 1):
        log_probs = next_log_probs(model, tokens[:, :place], cache, must_end=lengths < 0)
        totals += log_probs.gather(1, tokens[:, place, None])[:, 0] * (place <= lengths)
    return (totals / lengths).tolist()
