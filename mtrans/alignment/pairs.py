"""The pairs of two locale files, two documents or two folders of them."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mtrans.alignment import guards, passages
from mtrans.alignment.beads import Piece, align_texts
from mtrans.alignment.keys import message_pairs
from mtrans.alignment.lattice import Bead
from mtrans.alignment.passages import Passage, line_of
from mtrans.alignment.paths import documents_under, holds_one_language, paired_files
from mtrans.errors import UserError
from mtrans.files import require_file
from mtrans.formats.document import Document, File
from mtrans.formats.reading import OtherLanguages
from mtrans.formats.registry import (
    TEXT,
    format_of,
    read_document,
    refuse_unless_text,
)
from mtrans.languages import Direction
from mtrans.lines import read_lines
from mtrans.segments.numbers import has_other_number
from mtrans.segments.sentences import join

log = logging.getLogger(__name__)

_LEAST_SHARE = 0.2  # of the shorter text that pairs, below which that is told
_STALE = 0.5  # the score of a pair whose numbers differ, and the least that any has


class Place(NamedTuple):
    path: Path
    lines: range  # on which its sentences start; in DOCX, their paragraphs

    def __str__(self) -> str:
        first, last = self.lines[0], self.lines[-1]
        return f"{self.path}:{first}" + f"-{last}" * (last > first)


class AlignedPair(NamedTuple):
    source: str
    target: str
    score: float  # the chance that they translate each other, up to 1
    places: tuple[Place, Place]
    marked: tuple[str, str]  # the two texts with their tags
    key: str | None = None  # of a message


class _Texts(NamedTuple):
    paths: tuple[Path, Path]
    source: list[Passage]
    target: list[Passage]


def aligned_pairs(
    source: Path, target: Path, direction: Direction, encoding: str | None = None
) -> list[AlignedPair]:
    """Without untranslated left-overs. A folder's files that do not fit are told, and left out."""
    found, faults, texts = list[AlignedPair](), list[UserError](), list[_Texts]()
    for paths in (every := _files(source, target, direction)):
        try:
            read = _read(paths, direction, encoding or "utf-8")
        except UserError as error:
            faults.append(error)
            continue
        if isinstance(read, _Texts):
            texts.append(read)
        else:
            found += read
    sides = [(_pieces(each.source), _pieces(each.target)) for each in texts]
    for each, beads in zip(texts, align_texts(sides), strict=True):
        own = [_pair(each, bead, direction) for bead in beads]
        size = min(len(each.source), len(each.target))
        if guards.is_borne_out(beads, [pair[:2] for pair in own], size):
            found += own
            _tell_what_is_left(each, beads, len(every) == 1)
        elif each.source and each.target:
            faults.append(guards.unrelated(each.paths))
    pairs = [
        pair._replace(score=_STALE) if has_other_number(*pair[:2], direction) else pair
        for pair in found
        if not guards.is_left_over(pair.source, pair.target, direction)
    ]
    if not pairs:
        nothing = UserError(f"{target}: no text in it is a translation of one in {source}.")
        raise faults[0] if faults and (not found or len(every) == 1) else nothing
    for fault in faults:
        log.warning("Left out: %s", fault)
    if left_out := len(found) - len(pairs):
        log.info("%s: untranslated texts are left out: %d.", target, left_out)
    return pairs


def sample_of(path: Path, other: Path, encoding: str) -> list[str]:
    """Some texts of a file, or of a folder without the other in it, whose language is unknown."""
    paths, found = documents_under(path) if path.is_dir() else [path], list[str]()
    inner = other.resolve() if other.resolve().is_relative_to(path.resolve()) else None
    for own in [own for own in paths if not (inner and own.resolve().is_relative_to(inner))][:5]:
        with suppress(UserError):  # whoever reads it will name the fault
            file = File("", b"", Direction("und", "und"), encoding).read(own)
            document = read_document(file, format_of(own.name) or TEXT)
            found += (passages.written(each.source) for each in document.segments if each.lines)
    return found


def _files(source: Path, target: Path, direction: Direction) -> list[tuple[Path, Path]]:
    if source.is_dir() and target.is_dir():
        if not (found := paired_files(source, target, direction)):
            raise OtherLanguages(
                f"{target}: no file in it is named as the {direction.target} translation of one in "
                f"{source}. Files pair by their paths, in which only the language may differ."
            )
        return found
    if len([require_file(path) for path in (source, target) if not path.is_dir()]) == 1:
        raise UserError(f"{source} and {target}: give two files or two folders.")
    if source.samefile(target):
        raise UserError(f"{source} is given twice. Give it and its translation.")
    return [(source, target)]


def _read(
    paths: tuple[Path, Path], direction: Direction, encoding: str, may_turn: bool = True
) -> _Texts | list[AlignedPair]:
    ways = direction, Direction(direction.target, direction.target)
    files = [File("", b"", way, encoding).read(path) for path, way in zip(paths, ways, strict=True)]
    if may_turn and guards.are_named_the_other_way(paths, direction):
        return _read(paths[::-1], direction, encoding, may_turn=False)
    documents = [_document(file, way.source) for file, way in zip(files, ways, strict=True)]
    if all(document is None for document in documents):
        lines = [list(read_lines(path, encoding)) for path in paths]
        sides = passages.of_plain_texts(lines, direction[:2])
    else:
        sides = [
            passages.of_document(document, way.source)
            if document
            else passages.of_plain_texts([list(read_lines(path, encoding))], [way.source])[0]
            for document, way, path in zip(documents, ways, paths, strict=True)
        ]
    samples = guards.samples(*([passage.text for passage in side] for side in sides))
    if may_turn and guards.are_swapped(samples, direction):
        return _read(paths[::-1], direction, encoding, may_turn=False)
    guards.check_languages(samples, paths, direction)
    if documents[0] and documents[1] and documents[0].keyed and documents[1].keyed:
        return _by_key(files[0]._replace(existing=files[1]), documents[1], paths)
    return _Texts(paths, sides[0], sides[1])


def _document(file: File, language: str) -> Document | None:
    """None for plain text."""
    if not holds_one_language(Path(file.name)):
        raise UserError(f"{file.name} holds pairs already. Give it to --data or --memory alone.")
    if (format := format_of(file.name) or TEXT) != TEXT:
        return read_document(file, format)
    refuse_unless_text(file.name, file.content[:4096], language, file.encoding)
    return None


def _by_key(file: File, translation: Document, paths: tuple[Path, Path]) -> list[AlignedPair]:
    merged = read_document(file, format_of(file.name) or TEXT).keyed
    lines = {message.key: line_of(message.place) for message in translation.keyed}
    found = []
    for message, source, target in message_pairs(merged, translation.keyed, file.direction.target):
        own, other = line_of(message.place), lines.get(message.key, 1)
        places = Place(paths[0], range(own, own + 1)), Place(paths[1], range(other, other + 1))
        found.append(AlignedPair(source, target, 1.0, places, (source, target), message.key))
    if not found:
        raise UserError(f"{paths[0]} and {paths[1]} have no message with the same key.")
    if guards.lengths_are_unrelated([pair.marked for pair in found]):
        raise guards.unrelated(paths)
    sound = [pair for pair in found if guards.have_same_variables(*pair.marked)]
    if others := len(found) - len(sound):
        log.info("%s: messages with other placeholders are left out: %d.", paths[1], others)
    return sound


def _pieces(side: list[Passage]) -> list[Piece]:
    return [Piece(passage.text, passage.kind) for passage in side]


def _pair(texts: _Texts, bead: Bead, direction: Direction) -> AlignedPair:
    def side(path: Path, own: Sequence[Passage], language: str) -> tuple[str, str, Place]:
        plain, marked = ([f"{passage[form]} " for passage in own] for form in (0, 1))
        place = Place(path, range(own[0].line, max(own[0].line, own[-1].line) + 1))
        return join(plain, language).strip(), join(marked, language).strip(), place

    one = side(texts.paths[0], [texts.source[i] for i in bead.source], direction.source)
    other = side(texts.paths[1], [texts.target[i] for i in bead.target], direction.target)
    return AlignedPair(one[0], other[0], bead.score, (one[2], other[2]), (one[1], other[1]))


def _tell_what_is_left(texts: _Texts, beads: list[Bead], is_alone: bool) -> None:
    sizes = len(texts.source), len(texts.target)
    paired = sum(len(bead.source) for bead in beads), sum(len(bead.target) for bead in beads)
    told = (
        f"{path}: sentences with no partner: {size - own:,} of {size:,}."
        for path, size, own in zip(texts.paths, sizes, paired, strict=True)
        if own < size
    )
    is_little = min(paired) < _LEAST_SHARE * min(sizes)
    for message in told if is_little or is_alone else ():
        log.log(logging.WARNING if is_little else logging.INFO, message)
