"""Translating a file whose messages go by keys, and which holds one language.

The source is first adapted: it names the target language, and its plurals have that language's
forms. Its messages are then translated where they stand, or copied to an existing translation.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple, Protocol, Self

from mtrans.errors import UserError
from mtrans.formats.document import Document, Edit, File, Keyed, Text, Unapproved, spliced_part
from mtrans.formats.existing import check_language
from mtrans.formats.icu import IcuMessage
from mtrans.formats.icu_plurals import FORMS, for_keys
from mtrans.formats.keyed_merging import Merge
from mtrans.formats.keyed_values import Shape, Value, removing, replacing
from mtrans.segments.segment import Segment


class Written(Protocol):
    """A message, which may be several segments."""

    @property
    def segments(self) -> Sequence[Segment]: ...
    def written(self) -> str: ...


class Single(NamedTuple):
    segment: Segment

    @property
    def segments(self) -> Sequence[Segment]:
        return [self.segment]

    def written(self) -> str:
        return self.segment.written()


class Plural(NamedTuple):
    holder: Value
    forms: dict[str, Value]  # some of its members, `other` among them
    is_ordinal: bool = False


class KeyedFile(ABC):
    """A format says how to parse such a file, and how to write a string in it."""

    has_own_zero = False  # whether a form named `zero` takes 0 in every language
    has_columns = False  # whether indentation has a meaning

    def __init__(self, file: File, source: Self | None = None) -> None:
        """`source` is given for a file that is its translation."""
        self.file, self.source, self.text = file, source, self.decoded(file)
        self.tree = self.parse()

    @classmethod
    def read(cls, file: File) -> Document:
        source = cls(file)
        file.check_languages(source.language(), None)
        existing = cls(file.existing, source) if file.existing else None
        count = sum(1 for _ in source.tree.strings())
        source.rewrite(source.adaptations(existing))
        source.rewrite(source._without(source.tree, source._translated_elsewhere(existing)))
        left_out = max(0, count - sum(1 for _ in source.tree.strings()))
        source.rewrite(edit for plural in source.plurals() for edit in source._reformed(plural))
        return _Translation(source, existing).document(left_out)

    def rewrite(self, edits: Iterable[Edit]) -> None:
        if edits := list(edits):
            self.text = self.text.rewritten(edits)
            self.tree = self.parse()

    @abstractmethod
    def parse(self) -> Value: ...

    @abstractmethod
    def literal(self, string: str, value: Value) -> str:
        """A message as it is written in the place of one of this file's values."""

    def decoded(self, file: File) -> Text:
        return Text(file)

    def language(self) -> str | None:
        """The one that it states."""
        return None

    def message(self, value: Value, place: str) -> Written:
        return IcuMessage([value.string], place, self.file.direction.target)

    def adaptations(self, existing: Self | None) -> Iterable[Edit]:
        """What a file in the target language has otherwise, beside messages and plurals."""
        return ()

    def neighbours(self, output: Path) -> Iterable[Path]:
        """Other files that its program reads together with the translation."""
        return ()

    def plurals(self) -> Iterable[Plural]:
        return ()

    def renamed(self, value: Value, old: str, new: str) -> str:
        """A copy of a plural's form, under the name of another."""
        return self.text.content[value.lead : value.tail].replace(old, new, 1)

    def fitted(self, member: str, holder: Value) -> str:
        """One that is copied from the source into one of this file's values."""
        return member

    def declarations(self, new: str) -> Iterable[Edit]:
        """What it needs for the text that is copied into it."""
        return ()

    def _translated_elsewhere(self, existing: Self | None) -> set[str]:
        """Paths that would stand twice, which hides a translation or stops a build."""
        output, paths = self.file.output, set[str]()
        for path in self.neighbours(output) if output else ():
            with suppress(UserError, OSError):
                if path != output:
                    other = type(self)(self.file.read(path), self).tree
                    paths |= {value.path for value in other.walk() if value.string or value.members}
        return paths - {value.path for value in existing.tree.walk()} if existing else paths

    def _without(self, holder: Value, paths: set[str]) -> Iterator[Edit]:
        def is_taken(value: Value) -> bool:
            if value.shape is Shape.MAP and not value.is_plural:
                return (
                    not value.is_unnamed
                    and bool(value.members)
                    and all(map(is_taken, value.members))
                )
            return value.path in paths

        taken = set(filter(is_taken, holder.members)) if paths else set()
        yield from removing(self.text, holder, taken)
        for member in holder.members if paths else ():
            yield from () if member in taken else self._without(member, paths)

    def _reformed(self, plural: Plural) -> Iterator[Edit]:
        forms = plural.forms
        texts = {form: value.string for form, value in forms.items()}
        chosen = for_keys(texts, self.file.direction.target, self.has_own_zero, plural.is_ordinal)
        if chosen == {form: form for form in forms}:
            return
        new: dict[Value, list[str]] = {value: [] for value in forms.values()}
        for form, its in chosen.items():
            at = next(one for one in FORMS[FORMS.index(form) :] if one in forms and one in chosen)
            new[forms[at]].append(self.renamed(forms[its], its, form))
        yield from replacing(self.text, plural.holder, new)


class _Translation:
    def __init__(self, source: KeyedFile, existing: KeyedFile | None) -> None:
        self._source, self._existing, text = source, existing, source.text
        self._merge = _merged(source, existing) if existing else None
        self._found = self._merge.found if self._merge else {}
        missing = self._merge.missing if self._merge else [source.tree]
        self._strings = [string for value in missing for string in value.strings()]
        for value in (value for value in self._strings if not value.is_note):
            text.check_length(len(value.string), value.start)
        self._messages = {
            value: source.message(value, text.place(value.start))
            for value in self._strings
            if value.is_message
        }

    def document(self, left_out: int) -> Document:
        segments = [segment for message in self._messages.values() for segment in message.segments]
        kept = self._merge.kept if self._merge else []
        skipped = left_out + len(self._strings) - len(self._messages)
        unapproved = [one for value in kept for one in self._unapproved(value)]
        keyed, removed = list(self._keyed()), self._merge.removed if self._merge else []
        return Document(
            segments, self._write, len(kept), skipped, unapproved, keyed, removed=removed
        )

    def _keyed(self) -> Iterator[Keyed]:
        for value in self._source.tree.strings():
            message, its = self._messages.get(value), self._found.get(value)
            if message or (its and value.is_message):
                place, existing = self._source.text.place(value.start), (its and its.string) or None
                segments = message.segments if message else ()
                yield Keyed(value.path, place, value.string, existing, segments)

    def _unapproved(self, value: Value) -> list[Unapproved]:
        """Branch by branch, as a review shows them."""
        if not (self._existing and value in self._found and value.is_message):
            return []
        place = self._source.text.place(value.start)
        try:
            own = self._source.message(value, place).segments
            its = self._existing.message(self._found[value], place).segments
        except UserError:  # what people have written is kept, whatever its syntax
            return []
        pairs = (pair for pair in zip(own, its, strict=False) if pair[0].lines)
        return [Unapproved(place, str(a.source), str(b.source), is_marked=False) for a, b in pairs]

    def _write(self) -> bytes:
        source, existing, merge = self._source, self._existing, self._merge
        edits = [
            (value.start, value.end, source.literal(message.written(), value))
            for value, message in self._messages.items()
            if any(segment.is_changed for segment in message.segments)
        ]
        if not (existing and merge):
            return source.text.edited(edits)
        edits = sorted([*edits, *merge.omissions])
        translated = partial(spliced_part, source.text.content, edits)
        new = []
        for value in (value for value in merge.missing if value in self._found):
            message = self._messages.get(value) or source.message(value, "")
            its = self._found[value]
            new.append((its.start, its.end, existing.literal(message.written(), its)))
        new += merge.edits(translated, existing.fitted, existing.has_columns)
        new += existing.declarations("".join(edit[2] for edit in new))
        return existing.text.edited(_joined(new))


def _joined(edits: list[Edit]) -> Iterator[Edit]:
    """What is put in before a value that is replaced would else be taken to lie inside it."""
    for start, group in groupby(sorted(edits, key=lambda edit: edit[:2]), lambda edit: edit[0]):
        _, ends, texts = zip(*group, strict=True)
        yield start, ends[-1], "".join(texts)


def _merged(source: KeyedFile, existing: KeyedFile) -> Merge:
    sources = {value.string for value in source.tree.strings()}
    own = (value.string for value in existing.tree.strings() if not value.is_note)
    check_language(source.file, existing.language(), (("", s) for s in own if s not in sources))
    return Merge(source.text, source.tree, existing.text, existing.tree, source.file.outdated)
