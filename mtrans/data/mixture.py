"""Several directions, or corpora of several weights, as one training set.

What they share is settled first: the held-out sets and the vocabulary. Then each part, which has
one direction and one weight, is prepared as any corpus is, and they are laid end to end.
"""

import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from io import StringIO
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mtrans import files
from mtrans.config.schema import Config, DataConfig, Files
from mtrans.data import corpus, held_out, mono, noise, prepared
from mtrans.data.cleaning import Dropped
from mtrans.data.held_out import source_key
from mtrans.data.prepared import Part, Prepared, Side, split_name
from mtrans.data.progress import Progress
from mtrans.data.readers import Pair, quietly, read_pairs
from mtrans.data.spool import Spool
from mtrans.errors import UserError
from mtrans.languages import Direction, Language
from mtrans.segments.width import narrowed
from mtrans.tokenizers import labels, vocabulary
from mtrans.tokenizers.habits import Habits
from mtrans.tokenizers.tokenizer import Tokenizers
from mtrans.workers import Workers

Splits = dict[str, list[Pair]]
_MOST_SHARES = 8  # of the vocabulary; further languages mostly share a script with one of those


class _Source(NamedTuple):
    """Of a part's pairs."""

    data: DataConfig
    weight: float
    is_tagged: bool
    made: Callable[[], Iterator[Pair]] | None = None  # by a model, in the place of its corpora's


def build(
    config: Config,
    each: Sequence[DataConfig],
    known: Sequence[Direction],
    tokenizers: Tokenizers | None,
    grow: bool,
    translate: mono.Translate,
    folder: Path,
) -> Prepared:
    """`each` has one direction and its corpora. The `known` directions are those of a parent."""
    warnings: list[str] = []
    for model in config.data.synthetic:  # so that a fault does not wait for the translating
        sum(1 for _ in mono.read(model.text, config.data.encoding))
    with quietly():
        spools = [Spool(_real_pairs(data), folder) for data in each]
    splits = _held_out(each, spools, warnings)
    unseen = [pair for own in splits for pairs in own.values() for pair in pairs]
    keys = {source_key(text) for pair in unseen for text in (pair.source, pair.target) if text}
    sources = [list(_sources(data, unseen, translate)) for data in each]
    if not tokenizers or grow:
        samples = [  # large corpora have equal shares in the vocabulary
            [p for p in _sample(data, spool, 1 / len(each), folder) if not _is_in(keys, p)]
            for data, spool in zip(each, spools, strict=True)
        ]
        tokenizers = _learn_tokenizers(config, each, samples, tokenizers)
    is_tagged = any(source.is_tagged for source in chain(*sources))
    asked = [data.direction for data in each]
    tokenizers, directions, tag = labels.labelled(tokenizers, asked, known, is_tagged)

    def built(direction: Direction, own: Splits, source: _Source) -> tuple[Part, Prepared]:
        prefix = [*direction.source_prefix, *tag * source.is_tagged]
        (scratch := folder / "part").mkdir()
        places = {pair[:4] for pairs in own.values() for pair in pairs}
        drawn: list[Pair] = []

        def to_train_on(read: Iterator[Pair], dropped: Dropped) -> Iterator[Pair]:
            for pair in source.made() if source.made else read:
                if not _is_in(keys, pair):
                    yield pair
                elif pair[:4] in places:
                    drawn.append(pair)
                else:
                    dropped.add(pair, "like a held-out pair")

        report = corpus.build(
            config.model_copy(update={"data": source.data}),
            direction._replace(source_prefix=prefix),
            vocabulary.towards(tokenizers, direction),
            False,
            translate,
            scratch,
            corpus.Settled(own, to_train_on),
        )
        _move_to_the_end(scratch, folder)
        size = report.pairs["train"] + report.lessons
        if source.made:
            report = replace(report, read=0, synthetic=report.read)
        else:
            report = replace(report, read=report.read + len(drawn))
        return Part(direction, size, source.weight, len(prefix)), report

    results = [
        built(direction, own, source)
        for direction, own, its in zip(directions, splits, sources, strict=True)
        for source in its
    ]
    texts = {
        split_name(name, direction, len(each) > 1): (
            [pair.source for pair in pairs],
            [pair.target for pair in pairs],
        )
        for direction, own in zip(directions, splits, strict=True)
        for name, pairs in own.items()
    }
    files.write_contents(folder / prepared.TOKENIZER, vocabulary.contents(tokenizers))
    files.write_contents(folder / prepared.SPLITS, held_out.contents(texts))
    prepared.save_parts([part for part, _ in results], folder)
    return _summed(results, len(each) > 1, warnings, folder)


def _real_pairs(data: DataConfig) -> Iterator[Pair]:
    seen: set[int] = set()
    for pair in chain(*(read_pairs(own, data) for own in data.train if not own.back_translated)):
        if pair.source and pair.target and (key := hash(pair[:2])) not in seen:
            seen.add(key)
            yield pair


def _is_in(keys: set[int], pair: Pair) -> bool:
    """One direction's held-out source may be another's target, so both sides count."""
    return source_key(pair.source) in keys or source_key(pair.target) in keys


def _held_out(each: Sequence[DataConfig], spools: list[Spool], warnings: list[str]) -> list[Splits]:
    """Directions that have the same sentences hold out the same ones, and so lose no more."""
    splits = [corpus.given_splits(data, warnings) for data in each]
    taken: dict[int, str] = {}  # the set that each sentence is in, if others may share it

    def take(own: Splits, shares: bool) -> None:
        for name, pairs in own.items():
            for text in chain.from_iterable((pair.source, pair.target) for pair in pairs):
                taken.setdefault(source_key(text), name * shares)

    for own in splits:
        take(own, shares=False)
    for data, spool, own in zip(each, spools, splits, strict=True):
        if "val" not in own:
            names = ["val"] if data.tests else ["val", "test"]
            own |= (drawn := _drawn(data, spool, names, taken))
            take(drawn, shares=True)
    return splits


def _drawn(data: DataConfig, spool: Spool, names: list[str], taken: dict[int, str]) -> Splits:
    count, shared = len(spool.source_keys), {name: list[Pair]() for name in names}
    is_free, is_sound = _all_of(spool), _sound_pairs(data, spool)
    for number, pair in enumerate(spool.select(_all_of(spool)) if taken else ()):
        if sets := {taken.get(source_key(text)) for text in (pair.source, pair.target)} - {None}:
            is_free[number] = False
            if len(sets) == 1 and (name := sets.pop()) in shared and is_sound[number]:
                shared[name].append(pair)
    size = max(1, held_out.set_size(count))
    if all(2 * len(pairs) >= size for pairs in shared.values()):
        return {name: pairs[: 2 * size] for name, pairs in shared.items()}
    try:
        chosen = held_out.hold_out(spool.source_keys[is_free], names, data.split_seed)
    except UserError as error:
        raise UserError(f"{data.direction}: {error}") from None
    drawn: Splits = {name: [] for name in names}
    is_chosen = np.isin(spool.source_keys, np.fromiter(chosen, np.uint64))
    for pair in spool.select(is_free & is_sound & is_chosen):
        drawn[chosen[source_key(pair.source)]].append(pair)
    if not drawn["val"]:
        raise UserError("All pairs that were held out are noise. Set another data.split_seed.")
    return {name: pairs for name, pairs in drawn.items() if pairs}


def _sound_pairs(data: DataConfig, spool: Spool) -> np.ndarray:
    """So that no noise is held out. It is dropped, and listed, as each part is prepared."""
    with Workers(1) as workers, Progress() as progress:
        return noise.sound_pairs(spool, data, Dropped(StringIO()), [], workers, progress)[0]


def _sources(data: DataConfig, unseen: list[Pair], translate: mono.Translate) -> Iterator[_Source]:
    """A teacher translates each part's pairs. A model's own `text` is a part of its own."""
    teacher = data.teacher and data.teacher.model_copy(update={"text": []})
    groups: dict[tuple[float, bool], list[Files]] = {}
    for own in data.train:
        groups.setdefault((own.weight or 1.0, bool(own.back_translated)), []).append(own)
    plain = data.model_copy(update={"teacher": None, "back_translation": None})
    for (weight, is_tagged), corpora in groups.items():
        its = plain.model_copy(update={"train": corpora, "teacher": teacher})
        yield _Source(its, weight, is_tagged)
    for key in ("teacher", "back_translation"):
        if (model := getattr(data, key)) and model.text:
            alone = plain.model_copy(update={key: model})
            made = partial(mono.with_synthetic, [], unseen, alone, translate)
            unread = {"train": [Files(table=model.text[0])], "filter": False}  # for its name alone
            named = plain.model_copy(update=unread)
            yield _Source(named, 1.0, bool(model.tagged), made)


def _sample(data: DataConfig, real: Spool, share: float, folder: Path) -> Iterator[Pair]:
    """With the text that a model is to translate, as pairs with one side."""
    more = [read_pairs(own, data) for own in data.train if own.back_translated]
    if data.teacher:
        more.append(mono.read(data.teacher.text, data.encoding))
    if data.back_translation:
        lines = mono.read(data.back_translation.text, data.encoding)
        more.append(line._replace(source="", target=line.source) for line in lines)
    with quietly():
        spool = Spool(chain(real.select(_all_of(real)), *more), folder) if more else real
    yield from corpus.sample_of(spool, _all_of(spool), share) if len(spool.source_keys) else ()


def _all_of(spool: Spool) -> np.ndarray:
    return np.ones(len(spool.source_keys), bool)


def _learn_tokenizers(
    config: Config, each: Sequence[DataConfig], samples: list[list[Pair]], parent: Tokenizers | None
) -> Tokenizers:
    raw, habits = config.data.raw, {}
    both: tuple[list[str], list[str]] = [], []
    for data, sample in zip(each, samples, strict=True):
        if not sample:
            raise UserError(f"{data.direction}: no pairs are left to train on.")
        sources = [pair.source if raw else narrowed(pair.source) for pair in sample]
        targets = [pair.target for pair in sample]
        whole = [pair for pair in zip(sources, targets, strict=True) if all(pair)]
        sides = [source for source, _ in whole], [target for _, target in whole]
        own = Habits(raw=True) if raw else Habits.learn(*sides, data.direction)
        habits[data.direction.name] = own.after(parent.habits.of(data.direction)) if parent else own
        earlier = {*both[0], *both[1]}  # or a language with many partners would count many times
        for side, texts in zip(both, (sources, targets), strict=True):
            side += [text for text in texts if text and text not in earlier]
    languages = Direction(*config.data.as_asked)
    if parent:
        learnt = vocabulary.grown(parent, languages, *both)
    else:
        # vocab_size is for two languages. Shared among more, it would cut their words finer.
        count = len({Language.of(code).code for data in each for code in data.as_asked})
        size = {"vocab_size": config.tokenizer.vocab_size * min(max(count, 2), _MOST_SHARES) // 2}
        learnt = vocabulary.learn(config.tokenizer.model_copy(update=size), languages, *both)
    return replace(learnt, habits=Habits.for_each(habits))


def _move_to_the_end(part: Path, folder: Path) -> None:
    (folder / prepared.TRAIN).mkdir(exist_ok=True)
    for path in (part / prepared.DROPPED, *(part / prepared.TRAIN).iterdir()):
        with path.open("rb") as own, (folder / path.relative_to(part)).open("ab") as whole:
            shutil.copyfileobj(own, whole)
    files.remove(part)


def _summed(
    results: list[tuple[Part, Prepared]], are_several: bool, warnings: list[str], folder: Path
) -> Prepared:
    reports = [report for _, report in results]
    pairs: Counter[str] = Counter()
    sides: dict[str, Side] = {}
    for part, report in results:
        for name, count in report.pairs.items():
            key = split_name(name, part.direction, are_several)
            pairs[key] = count + pairs[key] * (name == "train")
        for side in report.sides:
            sides.setdefault(side.language, side)
        warnings += (f"{part.direction}: " * are_several + each for each in report.warnings)
    return Prepared(
        folder=folder,
        read=sum(report.read for report in reports),
        dropped=dict(sum((Counter(report.dropped) for report in reports), Counter[str]())),
        pairs=dict(pairs),
        lessons=sum(report.lessons for report in reports),
        sides=list(sides.values()),
        synthetic=sum(report.synthetic for report in reports),
        first_pairs=[line for report in reports for line in report.first_pairs],
        warnings=list(dict.fromkeys(warnings)),
    )
