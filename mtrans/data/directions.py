"""Which of a config's corpora hold which of its directions."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import permutations, product
from pathlib import Path

from mtrans.config.schema import DataConfig, Files
from mtrans.data.readers import Pair, quietly, read_pairs
from mtrans.errors import UserError
from mtrans.formats.reading import OtherLanguages
from mtrans.languages import Direction, codes_for

log = logging.getLogger(__name__)
_FIRST_PAIRS = 20  # of a file, which stand for it


def by_direction(data: DataConfig) -> list[DataConfig]:
    """For each direction that has pairs to train on, the config with its own corpora alone."""
    train = _sorted_out(data.train, data)
    val, general = _sorted_out(data.val, data), _sorted_out([*filter(None, [data.general])], data)
    tests = {name: _sorted_out(corpora, data) for name, corpora in data.tests.items()}
    found = [
        data.towards(direction).model_copy(
            update={
                "train": train[direction],
                "val": val[direction],
                "general": next(iter(general[direction]), None),
                "tests": {name: own[direction] for name, own in tests.items() if own[direction]},
            }
        )
        for direction in data.directions
        if train[direction]
    ]
    for flag, side, asked in (("--to", "target", data.targets), ("--from", "source", data.sources)):
        if lacking := [code for code in asked if all(getattr(f, side) != code for f in found)]:
            ways = " or ".join(str(d) for d in data.directions if getattr(d, side) == lacking[0])
            raise UserError(f"No corpus has pairs for {ways}. Add one, or change {flag}.")
    return found


def _sorted_out(corpora: Sequence[Files], data: DataConfig) -> dict[Direction, list[Files]]:
    found: dict[Direction, list[Files]] = {direction: [] for direction in data.directions}
    for files in corpora:
        if not files.languages and len(found) > 1:
            files = files.model_copy(update={"languages": _languages_in_name(files, data)})
        if files.languages:
            ones, others = (codes_for(own, data.sources + data.targets) for own in files.languages)
            ways = {*product(ones, others), *product(others, ones)}
            held = [direction for direction in found if direction[:2] in ways]
        else:
            held = _directions_inside(files, data) if len(found) > 1 else [*found]
        if not held:
            name = files.table or files.source
            log.warning("%s is left out: it has no pairs for %s to %s.", name, *data.as_asked)
        for direction in held:
            found[direction].append(files)
    return found


def _languages_in_name(files: Files, data: DataConfig) -> list[str] | None:
    """As in train.en with train.fr, or in train.en-fr.tsv."""
    codes = list(dict.fromkeys(data.sources + data.targets))
    if not files.table:
        named = [_language_in_name(Path(p or "").name, codes) for p in (files.source, files.target)]
        return named if all(named) and named[0] != named[1] else None
    name = "" if Path(files.table).is_dir() else Path(files.table).name
    pairs = [
        [*pair]
        for pair in permutations(codes, 2)
        if re.search(rf"(?<![^\W_]){pair[0]}[-_]{pair[1]}(?![^\W_])", name, re.IGNORECASE)
    ]
    return pairs[0] if len(pairs) == 1 else None


def _language_in_name(name: str, codes: list[str]) -> str:
    """The last of its parts that may be a code: fr in news.de-fr.fr.gz."""
    *_, last = "", *(part for part in name.split(".") if part not in ("txt", "gz", "bz2", "xz"))
    is_a_pair = last not in codes and re.search("[-_][a-z]{2,3}$", last)  # de-en is no region
    found = [] if is_a_pair else codes_for(last, codes)
    return found[0] if len(found) == 1 else ""


@quietly()
def _directions_inside(files: Files, data: DataConfig) -> list[Direction]:
    """By its headers. A file with none is read as whatever is asked, and so shows up as two."""
    held, language_of = [], dict[tuple[str, int], str]()
    for direction in data.directions:
        sides: dict[tuple[str, str], list[str]] = {}
        for pair in _first_pairs(files, data.towards(direction)):
            for language, text in zip(direction[:2], pair[:2], strict=True):
                sides.setdefault((pair.file, str(language)), []).append(str(text))
        for (file, language), texts in sides.items():
            if (other := language_of.setdefault((file, hash(tuple(texts))), language)) != language:
                raise UserError(_unstated(files, file, other, language, data.directions[0]))
        held += [direction] * bool(sides)
    return held


def _first_pairs(files: Files, data: DataConfig) -> Iterator[Pair]:
    counts: Counter[str] = Counter()
    is_folder = files.table and Path(files.table).is_dir()
    with suppress(OtherLanguages):
        for pair in read_pairs(files, data):
            if pair.source and pair.target and pair.source != pair.target:
                counts[pair.file] += 1
                if counts[pair.file] <= _FIRST_PAIRS:
                    yield pair
                elif not is_folder:
                    return


def _unstated(files: Files, file: str, one: str, other: str, example: Direction) -> str:
    source, target, _ = example
    names = f"NAME.{source}-{target}{Path(file).suffix}"
    return (
        f"{file} does not say its languages: the same text could be {one} or {other}. In a config, "
        f"give it `languages`, as in [{source}, {target}]; or put them in the name, as in "
        f"{names if files.table else f'NAME.{source} and NAME.{target}'}."
    )
