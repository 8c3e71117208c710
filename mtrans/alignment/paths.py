"""Which file of a folder is the translation of which."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from mtrans.config.schema import Files
from mtrans.files import files_under, plain_suffix
from mtrans.formats.json_records import holds_records
from mtrans.formats.registry import TEXT, format_of, has_units
from mtrans.languages import Direction, is_language, matching

log = logging.getLogger(__name__)

# What may be a language, with its script and region: de, pt_BR, zh-Hans, and Android's de-rAT.
_TAG = re.compile(
    r"""(?<![^/._-]) (?=( (?:b\+)? [A-Za-z]++
        (?:[-_+] (?:r?[A-Z]{2} | [A-Z][a-z]{3} | han[st] | [a-z]{2} | \d{3}) (?![^/._+-]))*
        ) (?![^/._-]))""",
    re.VERBOSE,
)
_ANDROIDS = re.compile(r"^b\+|(?<=-)r(?=[A-Z]{2})")
_ANY = "\0"
_BASE = "Base"  # as in Base.lproj


def holds_one_language(path: Path) -> bool:
    """As its format says. JSON may hold messages, or else records of pairs."""
    return not has_units(path) or (format_of(path.name) == "json" and not holds_records(path))


def is_document(path: Path) -> bool:
    """Or a locale file: anything in one language but plain text."""
    return format_of(path.name) not in (None, TEXT) and holds_one_language(path)


def documents_under(folder: Path, language: str = "") -> list[Path]:
    """With plain texts, which may also be named for the language, as story.de is."""
    return [
        path
        for path in files_under(folder, None)
        if format_of(path.name) or (language and plain_suffix(path) == f".{language}")
        if path.is_file() and holds_one_language(path)
    ]


def paired_files(source: Path, target: Path, direction: Direction) -> list[tuple[Path, Path]]:
    """By their paths, but for the languages in them. The two folders may be one, or nested."""
    sides = [documents_under(source, direction.source), documents_under(target, direction.target)]
    for side, (outer, inner) in enumerate([(source, target), (target, source)]):
        if inner.resolve() != outer.resolve() and inner.resolve().is_relative_to(outer.resolve()):
            theirs = {path.resolve() for path in sides[1 - side]}
            sides[side] = [path for path in sides[side] if path.resolve() not in theirs]
    originals: dict[str, Path] = {}
    for _, name, path in sorted(_named(sides[0], source, direction.source, _BASE)):
        originals.setdefault(name, path)
    pairs: dict[Path, Path] = {}
    taken: set[Path] = set()
    for _, name, path in sorted(_named(sides[1], target, direction.target)):
        if (own := originals.get(name)) and not own.samefile(path) and not {own, path} & taken:
            pairs[own] = path
            taken |= {own, path}
    if pairs and not source.samefile(target) and (alone := set(sides[0]) - set(pairs)):
        log.info("Files with no translation in %s: %d, such as %s.", target, len(alone), min(alone))
    return sorted(pairs.items())


def _has_translations(folder: Path) -> bool:
    """Whether two of its documents differ only in a language, whichever that is."""
    owners: dict[str, Path] = {}
    for path in documents_under(folder):
        own = path.relative_to(folder).as_posix()
        names = [own, *(name for _, name in _without_tags(own, is_language))]
        if any(owners.setdefault(name, path) != path for name in names):
            return True
    return False


def are_counterparts(one: Path, other: Path) -> bool:
    """Whether two folders are a source and its translation, and not a corpus each."""
    if other.resolve() != one.resolve() and other.resolve().is_relative_to(one.resolve()):
        return bool(documents_under(other))
    texts = len(documents_under(one)) + len(documents_under(other))
    if corpora := sum(len(files_under(folder, Files.IN_FOLDERS)) for folder in (one, other)):
        return texts > corpora and any(named_languages([one, other]))
    return texts > 0 and not (_has_translations(one) and _has_translations(other))


def named_languages(paths: Sequence[Path]) -> list[str | None]:
    """The last that each of two paths has, and the other has not."""
    found = [_languages_in("/".join(path.absolute().parts[-3:])) for path in paths]
    return [
        next((label for label in reversed(own) if label not in other), None)
        for own, other in (found, found[::-1])
    ]


def _languages_in(path: str) -> list[str]:
    """In order, and each a guess: the `it` of do-it.md is among them."""
    return [label for found in _TAG.finditer(path) if is_language(label := _label(found[1]))]


def _named(
    paths: list[Path], folder: Path, language: str, also: str = ""
) -> Iterator[tuple[int, str, Path]]:
    """The names by which a file may pair, each with a rank: de before de-AT, and no tag last."""

    def is_wanted(label: str) -> bool:
        return label == also or bool(matching(language, [label]))

    for path in paths:
        own = path.relative_to(folder).as_posix()
        for label, name in _without_tags(own, is_wanted):
            is_exact = matching(language, [label, language])[0] == 0
            yield 2 * (not is_exact) + (_ANY not in name), name, path
        yield 4, own, path


def _without_tags(path: str, is_wanted: Callable[[str], bool]) -> Iterator[tuple[str, str]]:
    """A language in a path, and the path with a blank for it, or with nothing. If it stands there
    several times, then for each and for all.
    """
    tags = [found for found in _TAG.finditer(path) if is_wanted(_label(found[1]))]
    for chosen in [*([tag] for tag in tags), *[tags] * (len(tags) > 1)]:
        name = path
        for tag in reversed(chosen):
            name = name[: tag.start(1)] + _ANY + name[tag.end(1) :]
        for its in (name, re.sub(f"[._-]{_ANY}|{_ANY}[/._-]", "", name)):
            yield _label(chosen[0][1]), its


def _label(tag: str) -> str:
    return _ANDROIDS.sub("", tag).replace("+", "-")
