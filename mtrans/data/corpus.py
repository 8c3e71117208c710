"""From a config's files to a folder of prepared data, in memory that barely grows with them."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from mtrans.config.schema import Config, DataConfig
from mtrans.data import held_out, mono, noise, prepared
from mtrans.data.arrays import Corpus
from mtrans.data.cleaning import Dropped, without_empty_or_repeated
from mtrans.data.encoding import encode_pairs, write_training_set
from mtrans.data.prepared import Prepared, Side
from mtrans.data.progress import Progress
from mtrans.data.readers import Pair, read_pairs
from mtrans.data.shift import ShiftWatch
from mtrans.data.sides import SideWatch, read_set
from mtrans.data.spool import Spool
from mtrans.errors import UserError
from mtrans.files import write_contents
from mtrans.languages import Direction
from mtrans.segments.width import narrowed
from mtrans.tokenizers import vocabulary
from mtrans.tokenizers.habits import Habits
from mtrans.tokenizers.tokenizer import Tokenizers
from mtrans.workers import Workers, usable_cores

_VOCABULARY_SAMPLE = 200_000  # pairs
_MOST_SAMPLED = 20_000_000  # characters, each of which may take BPE 30 bytes
_EXAMPLE_SAMPLE = 10_000
_LONGEST_SAMPLED = 2000  # characters; a longer text is dropped later, and would stall BPE
_HIGH_UNKNOWN_RATE = 0.05
_MANY_DROPPED = 0.1
_PAIRS_A_WORKER = 25_000  # fewer would not repay its start
_MOST_WORKERS = 8


class Settled(NamedTuple):
    """What a mixture has decided for one of its parts."""

    splits: dict[str, list[Pair]]
    to_train_on: Callable[[Iterator[Pair], Dropped], Iterator[Pair]]  # of the pairs that are read


def build(
    config: Config,
    direction: Direction,
    tokenizers: Tokenizers | None,
    grow: bool,
    translate: mono.Translate,
    folder: Path,
    settled: Settled | None = None,
) -> Prepared:
    data = config.data
    warnings: list[str] = []
    first_pairs: list[str] = []
    shifts: list[str] = []
    splits = settled.splits if settled else given_splits(data, warnings)
    for model in data.synthetic:  # so that a fault does not wait until half has been translated
        sum(1 for _ in mono.read(model.text, data.encoding))
    with ExitStack() as stack:
        listing = (folder / prepared.DROPPED).open("w", encoding="utf-8", errors="replace")
        dropped, progress = Dropped(stack.enter_context(listing)), stack.enter_context(Progress())
        given = progress.counting("reading", _read(data, first_pairs, warnings, shifts))
        given = settled.to_train_on(given, dropped) if settled else given
        spool = Spool(without_empty_or_repeated(given, dropped), folder)
        read = len(spool.source_keys) + dropped.reasons.total()
        _require_pairs(len(spool.source_keys), dropped, data)
        cores = min(usable_cores(), _MOST_WORKERS, len(spool.source_keys) // _PAIRS_A_WORKER)
        workers = stack.enter_context(Workers(cores))
        is_sound, noisy = noise.sound_pairs(spool, data, dropped, shifts, workers, progress)
        warnings += shifts + noisy + _overlaps(splits, spool.source_keys[is_sound])
        taken, in_training = _hold_out(spool, is_sound, data, "val" in splits)
        splits = taken | splits
        real, unseen = int(in_training.sum()), list(chain(*splits.values()))
        if data.synthetic:  # only now, so that what is held out is real
            made = mono.with_synthetic(spool.select(in_training), unseen, data, translate)
            spool = Spool(without_empty_or_repeated(made, dropped), folder)
            in_training = np.ones(len(spool.source_keys), bool)
        synthetic = int(in_training.sum()) - (0 if data.teacher else real)

        progress.show("learning the vocabulary")
        sample = sample_of(spool, in_training)
        _require_pairs(len(sample), dropped, data)
        text = mono.MonolingualText(data, unseen, folder) if data.mono else None
        if not tokenizers or grow:
            tokenizers = _learn_tokenizers(config, direction, tokenizers, sample, text, workers)
        sample = sample[:_EXAMPLE_SAMPLE] if in_training.sum() > _EXAMPLE_SAMPLE else []
        chunks = progress.over("encoding", spool.chunks(in_training), int(in_training.sum()))
        counts = write_training_set(
            chunks, sample, tokenizers, direction, data, dropped, folder / prepared.TRAIN, workers
        )
        _require_pairs(counts["kept"], dropped, data)
        sentences = text.write(tokenizers.target, folder) if text else {}

    texts = {name: ([p.source for p in s], [p.target for p in s]) for name, s in splits.items()}
    write_contents(folder / prepared.TOKENIZER, vocabulary.contents(tokenizers))
    write_contents(folder / prepared.SPLITS, held_out.contents(texts))
    sides = _describe(Corpus.load(folder / prepared.TRAIN), splits["val"], tokenizers, data)
    return Prepared(
        folder=folder,
        read=read,
        dropped=dict(dropped.reasons),
        pairs={"train": counts["kept"]} | {name: len(pairs) for name, pairs in splits.items()},
        lessons=counts["added"],
        sides=sides,
        synthetic=max(0, synthetic),
        first_pairs=first_pairs,
        text=sentences,
        warnings=warnings + _losses(sides, dropped, read),
    )


def given_splits(data: DataConfig, warnings: list[str]) -> dict[str, list[Pair]]:
    splits: dict[str, list[Pair]] = {}
    general = [data.general] if data.general else []
    for name, corpora in ({"val": data.val, "general": general} | data.tests).items():
        for files in corpora:
            splits.setdefault(name, []).extend(read_set(files, data, warnings.append, name))
    return splits


def _read(
    data: DataConfig, first_pairs: list[str], warnings: list[str], shifts: list[str]
) -> Iterator[Pair]:
    for files in data.train:
        lengths, sides = ShiftWatch(), SideWatch(data.direction)
        yield from lengths.watch(sides.watch(read_pairs(files, data)))
        first_pairs += sides.first_pair()
        warnings += sides.warnings()
        if shift := lengths.first_shift():
            shifts.append(
                f"{' and '.join(Path(path).name for path in files.paths[:2])}: from about line "
                f"{shift.line:,}, the target looks shifted against the source by {shift.by:+}. "
                "A line may be missing or split in two there: mend it, and any later ones."
            )


def _require_pairs(count: int, dropped: Dropped, data: DataConfig) -> None:
    if not count:
        reasons = "".join(f", {n:,} dropped as {reason}" for reason, n in dropped.reasons.items())
        raise UserError(f"{data.train[0].paths[0]}: no pairs to train on{reasons}.")


def _hold_out(
    spool: Spool, is_sound: np.ndarray, data: DataConfig, has_val: bool
) -> tuple[dict[str, list[Pair]], np.ndarray]:
    """The sets that the config does not give, and which pairs are left for training.

    They are chosen from all pairs, so that the filters cannot move one from a set into training.
    """
    splits: dict[str, list[Pair]] = {}
    if has_val:
        return splits, is_sound
    names = ["val"] if data.tests else ["val", "test"]
    chosen = held_out.hold_out(spool.source_keys, names, data.split_seed)
    is_held_out = np.isin(spool.source_keys, np.fromiter(chosen, np.uint64))
    for pair in spool.select(is_held_out & is_sound):
        splits.setdefault(chosen[held_out.source_key(pair.source)], []).append(pair)
    if "val" not in splits:
        raise UserError("All pairs that were held out are noise. Set another data.split_seed.")
    return {name: splits[name] for name in names if name in splits}, is_sound & ~is_held_out


def sample_of(spool: Spool, in_training: np.ndarray, share: float = 1) -> list[Pair]:
    """To learn a vocabulary from, or a `share` of one."""
    random = np.random.default_rng(0)
    lucky = random.random(len(in_training)) < share * _VOCABULARY_SAMPLE / in_training.sum()
    pairs = spool.select(in_training & lucky)
    sample = [p for p in pairs if max(len(p.source), len(p.target)) <= _LONGEST_SAMPLED]
    Random(0).shuffle(sample)
    sizes = np.cumsum([len(pair.source) + len(pair.target) for pair in sample])
    return sample[: np.searchsorted(sizes, share * _MOST_SAMPLED)]


def _learn_tokenizers(
    config: Config,
    direction: Direction,
    parent: Tokenizers | None,
    sample: list[Pair],
    text: mono.MonolingualText | None,
    workers: Workers,
) -> Tokenizers:
    as_seen = str if config.data.raw else narrowed
    sources, targets = [as_seen(pair.source) for pair in sample], [pair.target for pair in sample]
    lines = [line.source for line in sample_of(text.spool, text.in_training)] if text else []
    if parent:
        learning = workers.submit(vocabulary.grown, parent, direction, sources + lines, targets)
    else:
        settings = config.tokenizer
        learning = workers.submit(vocabulary.learn, settings, direction, sources + lines, targets)
    habits = Habits(raw=True) if config.data.raw else Habits.learn(sources, targets, direction)
    return replace(learning.result(), habits=habits.after(parent.habits) if parent else habits)


def _overlaps(splits: dict[str, list[Pair]], training_keys: np.ndarray) -> list[str]:
    warnings = []
    for name, pairs in splits.items():
        keys = np.fromiter((held_out.source_key(pair.source) for pair in pairs), np.uint64)
        if shared := int(np.isin(keys, training_keys).sum()):
            warnings.append(
                f"{name} shares {shared:,} of its {len(pairs):,} sources with the training data."
            )
    return warnings


def _describe(
    train: Corpus, val: list[Pair], tokenizers: Tokenizers, data: DataConfig
) -> list[Side]:
    val_ids = Corpus.of(encode_pairs(val, tokenizers))
    return [
        Side(
            language=language,
            vocabulary=size,
            mean_length=float(sentences.lengths.mean()),
            longest=int(sentences.lengths.max()),
            unknown_rate=float((unseen.ids == tokenizers.specials.unknown).mean()),
        )
        for language, size, sentences, unseen in zip(
            (data.source, data.target), tokenizers.sizes, train, val_ids, strict=True
        )
    ]


def _losses(sides: list[Side], dropped: Dropped, read: int) -> list[str]:
    warnings = [
        f"{side.unknown_rate:.0%} of the {side.language} tokens in val are not in the vocabulary."
        for side in sides
        if side.unknown_rate > _HIGH_UNKNOWN_RATE
    ]
    for reason, key in (("too long", "max_length"), ("length ratio", "max_ratio")):
        if (share := dropped.reasons[reason] / read) > _MANY_DROPPED:
            warnings.append(f"{share:.0%} of the pairs were dropped ({reason}): see data.{key}.")
    return warnings
