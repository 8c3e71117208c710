"""Finding the pairs that are no translations, and refusing a corpus that has little else.

What is usual is learnt from a sample. Each pair is then judged by that.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple, NoReturn

import numpy as np

from mtrans.config.schema import DataConfig
from mtrans.data.arrays import Corpus
from mtrans.data.cleaning import Dropped
from mtrans.data.misalignment import Misalignment
from mtrans.data.progress import Progress
from mtrans.data.readers import Pair
from mtrans.data.shift import shifts_of
from mtrans.data.spool import Chunk, Spool
from mtrans.data.stems import stems_of
from mtrans.data.wrong_language import Screen, foreign_language, is_copy, is_prose, may_be_copies
from mtrans.errors import UserError
from mtrans.languages import Language
from mtrans.workers import Workers

_FEWEST = 300  # pairs; fewer cannot show what is usual
_SAMPLE = 40_000
_LONGEST = 1000  # characters of a sentence that count
_PROBED, _FEWEST_PROBED = 200, 50  # pairs of prose, among five times as many
_MOST = 0.5
_SHORTEST_SENTENCES = 3  # words, at the median; the words of a glossary do not recur
_PLENTY = 10_000  # pairs, with which the lexical table needs no second witness
_LENGTHS_AGREE = 0.5  # their correlation
_LARGE_FILE = 100  # pairs
_STAGE = "looking for noise"
_SHUFFLED = (
    "Their words match little better than by chance. Check that the two sides belong together, "
    "and that neither was sorted or shuffled alone."
)
_COPIED = "Check that no file or column was given twice, and that it has been translated."


class _Judge(NamedTuple):
    screens: list[Screen]
    misalignment: Misalignment | None

    def suspects(self, chunk: Chunk) -> np.ndarray:
        """(4, N): of being a copy, a foreign source, a foreign target, and misaligned."""
        stems = _stems(sides := chunk.sides())
        foreign = map(Screen.suspects, self.screens, stems)
        misaligned = self.misalignment.finds(stems) if self.misalignment else [False] * len(chunk)
        # The lexical table misses many pairs of a stretch that is out of step. All of it is wrong.
        slipped = shifts_of(np.array([list(map(len, side)) for side in sides])) != 0
        return np.array([may_be_copies(stems), *foreign, slipped | misaligned])


def sound_pairs(
    spool: Spool,
    data: DataConfig,
    dropped: Dropped,
    shifts: Sequence[str],
    workers: Workers,
    progress: Progress,
) -> tuple[np.ndarray, list[str]]:
    """Whether each is sound, and any warnings. `shifts` say where the sides seem to slip."""
    is_sound = np.ones(total := len(spool.source_keys), bool)
    if not data.filter or total < _FEWEST:
        return is_sound, []
    progress.show(_STAGE)
    judge, done = _learn(spool, data, shifts, workers), 0
    reasons, by_file = Counter[str](), Counter[str]()
    chunks = progress.over(_STAGE, spool.chunks(is_sound), total)
    for chunk, suspects in workers.map(judge.suspects, chunks):
        for index in np.flatnonzero(suspects.any(axis=0)).tolist():
            if fault := _fault(pair := chunk[index], suspects[:, index], data):
                dropped.add(pair, *fault)
                reasons[fault[0]] += 1
                by_file[pair.file] += 1
                is_sound[done + index] = False
        done += len(chunk)
    if reasons.total() > _MOST * total:
        shares = ", ".join(f"{n / total:.0%} {reason}" for reason, n in reasons.most_common())
        _refuse(data, f"most pairs are noise ({shares})", *shifts or ["Check how they were made."])
    return is_sound, [
        f"{file}: {count / size:.0%} of its pairs were dropped as noise."
        for file, count in by_file.items()
        if (size := spool.sizes[file]) >= _LARGE_FILE and count > _MOST * size
    ]


def _fault(pair: Pair, suspected: np.ndarray, data: DataConfig) -> tuple[str, str] | None:
    copied, *foreign, misaligned = suspected
    source, target = (text[:_LONGEST] for text in pair[:2])
    if copied and is_copy(source, target, data.direction):
        return "copy", ""
    sides = zip(foreign, (source, target), (data.source, data.target), strict=True)
    for is_suspect, text, language in sides:
        if is_suspect and (found := foreign_language(text, language)):
            return "wrong language", f"{found} for {language}"
    return ("misaligned", "") if misaligned else None


def _learn(spool: Spool, data: DataConfig, shifts: Sequence[str], workers: Workers) -> _Judge:
    random, total = np.random.default_rng(0), len(spool.source_keys)
    pairs = list(spool.select(random.random(total) < _SAMPLE / total))
    sides = [pair.source[:_LONGEST] for pair in pairs], [pair.target[:_LONGEST] for pair in pairs]
    stems, foreign = _stems(sides), _probe(*sides, data)
    screens = list(map(Screen, sides, stems, (data.source, data.target), foreign))
    misalignment = Misalignment(stems, workers)
    if misalignment.like_shuffled <= _MOST:
        return _Judge(screens, misalignment)
    lengths = np.array([side.lengths for side in stems])
    are_sentences = np.median(lengths.min(axis=0)) >= _SHORTEST_SENTENCES
    if are_sentences and (total >= _PLENTY or _correlation(np.log1p(lengths)) < _LENGTHS_AGREE):
        _refuse(data, "most targets do not translate their sources", *shifts or [_SHUFFLED])
    return _Judge(screens, None)


def _probe(sources: list[str], targets: list[str], data: DataConfig) -> Iterator[list[int]]:
    """Refuses what is mostly copied or foreign. Else, for each side, a few foreign sentences."""
    lucky = np.random.default_rng(0).permutation(len(sources))[: _PROBED * 5].tolist()
    pairs = ((i, (sources[i], targets[i])) for i in lucky)
    prose = dict(islice(((i, pair) for i, pair in pairs if any(map(is_prose, pair))), _PROBED))
    probed = len(prose)
    most = _MOST * probed if probed >= _FEWEST_PROBED else probed
    prose = {i: pair for i, pair in prose.items() if not is_copy(pair[0], pair[1], data.direction)}
    if probed - len(prose) > most:
        _refuse(data, "most targets are copies of their sources", _COPIED)
    languages = data.source, data.target
    found = [
        {i: other for i, pair in prose.items() if (other := foreign_language(pair[side], language))}
        for side, language in enumerate(languages)
    ]
    seen = [
        Counter(its.values()).most_common(1)[0][0] if len(its) > most else language
        for its, language in zip(found, languages, strict=True)
    ]
    if wrong := [
        f"most {role} look like {looks}, not {language}"
        for role, looks, language in zip(("sources", "targets"), seen, languages, strict=True)
        if looks != language
    ]:
        is_swapped = seen[::-1] == [Language.of(language).code for language in languages]
        advice = (
            "The sides are swapped: give the source's file or column first."
            if is_swapped
            else f"Check the files and columns, or give --from {seen[0]} --to {seen[1]}."
            if seen[0] != seen[1]
            else "Check the files and columns."
        )
        _refuse(data, ", and ".join(wrong), advice)
    return map(list, found)


def _refuse(data: DataConfig, fault: str, *advice: str) -> NoReturn:
    names = [
        Path(path).name
        for its in data.train
        for path in (its.table, its.source, its.target)
        if path
    ]
    raise UserError(
        f"{', '.join(names)}: {fault}. {' '.join(advice)} "
        "To train on the pairs as they are, add --set data.filter=false."
    )


def _stems(sides: tuple[list[str], list[str]]) -> Corpus:
    return Corpus(*(stems_of([text[:_LONGEST] for text in side]) for side in sides))


def _correlation(rows: np.ndarray) -> float:
    """Perfect where one has no spread, for then it tells nothing."""
    return float(np.corrcoef(rows)[0, 1]) if np.ptp(rows, axis=1).all() else 1.0
