"""Score given pairs with a model, and align their words."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from mtrans.config.checking import checked
from mtrans.config.schema import Files
from mtrans.data.arrays import Corpus, IdPair
from mtrans.data.encoding import encode_pairs, prefixed
from mtrans.data.planning import bucket
from mtrans.data.readers import Pair, Reading, as_corpora, read_pairs
from mtrans.data.sides import SideWatch
from mtrans.data.wrong_language import mostly_foreign
from mtrans.devices import pick_device
from mtrans.errors import UserError
from mtrans.files import Paths, as_list
from mtrans.languages import Direction
from mtrans.lines import tidy
from mtrans.model.positions import MAX_POSITIONS
from mtrans.model.transformer import Transformer
from mtrans.store.saved import SavedModel
from mtrans.tokenizers.tokenizer import SHOWN
from mtrans.translation.forced import Forced, forced
from mtrans.translation.word_alignment import aligned, word_of_each

log = logging.getLogger(__name__)
_BLOCK_PAIRS = 1000
_BATCH_TOKENS = 512  # all of their logits are held at once


@dataclass(frozen=True)
class Rescored:
    """A pair that is too long for the model has only the first four."""

    file: str
    line: int
    source: str
    target: str
    score: float | None = None  # the natural log of the target's probability
    tokens: list[str] | None = None  # of the target, ending with <eos>
    token_scores: list[float] | None = None
    alignment: str | None = None  # in Pharaoh's form: 0-0 1-2 2-1

    def as_dict(self) -> dict[str, Any]:
        return dict(vars(self))


def rescore(
    model: str | Path,
    data: Paths,
    *,
    source: str | None = None,
    target: str | None = None,
    columns: Sequence[int | str] | None = None,
    encoding: str = "utf-8",
    device: str = "auto",
) -> Iterator[Rescored]:
    """A result for each pair, in order. The files are read, and any fault is raised, at once."""
    saved = SavedModel.load(model).require_translation().one(source, target)
    if not (corpora := as_corpora(as_list(data), columns, encoding)):
        raise UserError("Name the pairs with --data.")
    reading = Reading(saved.direction.source, saved.direction.target, encoding, ("--columns",))
    pairs = [pair for each in corpora for pair in _read(checked(Files, each, "--data"), reading)]
    network = saved.network().to(pick_device(device))
    blocks = (pairs[start : start + _BLOCK_PAIRS] for start in range(0, len(pairs), _BLOCK_PAIRS))
    return (result for block in blocks for result in _rescored(block, saved, network))


def _read(files: Files, reading: Reading) -> list[Pair]:
    sides = SideWatch(Direction(reading.source, reading.target))
    if not (pairs := list(sides.watch(read_pairs(files, reading, as_written=True)))):
        raise UserError(f"{files.table or files.source}: no finished translation to score.")
    for warning in sides.warnings():
        log.warning("%s", warning)
    if found := mostly_foreign([pair.target for pair in pairs], reading.target):  # may be meant
        log.warning("%s: most targets look like %s, not %s.", pairs[0].file, found, reading.target)
    return pairs


def _rescored(pairs: list[Pair], saved: SavedModel, network: Transformer) -> list[Rescored]:
    # One at a time, or a pair's placeholders, and so its score, would depend on those before it.
    ids = [encode_pairs([(tidy(p.source), tidy(p.target))], saved.tokenizers)[0] for p in pairs]
    inputs = prefixed(ids, saved.direction)
    results = [Rescored(pair.file, pair.line, pair.source, pair.target) for pair in pairs]
    fits = np.array([max(map(len, each)) < MAX_POSITIONS for each in inputs])
    for pair in (pairs[i] for i in np.flatnonzero(~fits)):
        log.warning(
            f"{pair.file}:{pair.line} has {MAX_POSITIONS:,} tokens or more on a side, so its "
            "score is null. Split it into sentences."
        )
    for batch in bucket(Corpus.of(inputs), np.flatnonzero(fits), _BATCH_TOKENS):
        found = forced(network, saved.tokenizers.specials, [inputs[i] for i in batch])
        for i, own in zip(batch, found, strict=True):
            results[i] = _filled(results[i], ids[i], own, saved)
    return results


def _filled(result: Rescored, ids: IdPair, found: Forced, saved: SavedModel) -> Rescored:
    (source, target), tokenizers = ids, saved.tokenizers
    subwords = (tokenizers.target.subwords[i] for i in (*target, tokenizers.specials.end))
    scores, alignment = [round(score, 5) for score in found.log_probabilities.tolist()], None
    if len(found.attention):
        start, table = len(saved.direction.source_prefix), saved.lexical_table
        links = aligned(
            found.attention[:, :, start : start + len(source)].numpy(),
            word_of_each(source, result.source, tokenizers.source),
            word_of_each(target, result.target, tokenizers.target),
            table.between(source, target) if table else None,
        )
        alignment = " ".join(f"{i}-{j}" for i, j in links)
    return replace(
        result,
        score=round(sum(scores), 5),
        tokens=[subword.translate(SHOWN) for subword in subwords],
        token_scores=scores,
        alignment=alignment,
    )
