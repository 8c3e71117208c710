"""Gettext catalogues and templates. Only empty translations, their flags and the header change."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import polib

from mtrans.errors import UserError
from mtrans.formats.document import Document, Edit, File, Finished, Text, Unapproved, spliced
from mtrans.formats.existing import check_language, language_in
from mtrans.formats.icu import HAS_CHOICE, IcuMessage
from mtrans.formats.po_entries import Catalogue, field, plural_forms, state_of, translations
from mtrans.formats.po_merging import merged
from mtrans.formats.po_plurals import rule_for
from mtrans.formats.po_units import label_of, pairs_of
from mtrans.formats.reading import State
from mtrans.languages import Language, is_same
from mtrans.segments import variables
from mtrans.segments.messages import Message
from mtrans.segments.segment import Segment, all_or_none

_FLAGS = re.compile(r"^[ \t]*#,.*?(?=\r?$)", re.M)
_PREVIOUS_OR_END = re.compile(r"^[ \t]*#\||\Z", re.M)
_Form = str | Message | IcuMessage  # a text is one that it has already
_COUNT = re.compile(r"nplurals\s*=\s*([1-9])\s*;")


class _Unfinished(NamedTuple):
    entry: polib.POEntry
    found: re.Match[str]
    forms: list[_Form]

    @property
    def segments(self) -> list[Segment]:
        return [segment for form in self.forms for segment in _segments_of(form)]


def _segments_of(form: _Form) -> list[Segment]:
    return [] if isinstance(form, str) else [form] if isinstance(form, Message) else form.segments


def read(file: File) -> Document:
    catalogue = template = Catalogue(file)
    file.check_languages(template.header.get("X-Source-Language"), _language(template, file))
    leaving: list[polib.POEntry] = []
    if file.existing:
        file, catalogue, old = _merged(file, file.existing, template)
        staying = {(entry.msgctxt, entry.msgid) for entry, _ in catalogue.entries}
        leaving = [entry for entry, _ in old.entries if (entry.msgctxt, entry.msgid) not in staying]
    text, top, header = catalogue.text, catalogue.top, _completed(catalogue.header, file)
    rule = header.get("Plural-Forms", "")
    unfinished, unapproved, finished, skipped = [], [], list[Finished](), 0
    for (entry, found), (_, origin) in zip(catalogue.entries, template.entries, strict=True):
        place = template.text.place(origin.start("msgid"))
        if (state := state_of(entry)) is State.UNAPPROVED:
            unapproved += _unapproved(entry, rule, place)
        elif state is State.SKIPPED:
            skipped += 1
        elif state is State.NEW:
            forms = _forms(entry, rule, place, file.direction.target)
            unfinished.append(_Unfinished(entry, found, forms))
            for number, form in enumerate(forms):
                for segment in _segments_of(form):
                    segment.label = label_of(entry, number if entry.msgid_plural else None)
        else:
            finished += pairs_of(entry, rule, with_all_forms=True)
    for entry in leaving:  # its source may only have been reworded
        if state_of(entry) is State.FINISHED:
            finished += pairs_of(entry, rule, with_all_forms=True)

    def write() -> bytes:
        edits = [edit for entry in unfinished for edit in _filled(entry, text)]
        if not edits and not file.existing:
            return file.content
        new = field("msgstr", "".join(f"{key}: {value}\n" for key, value in header.items()))
        if top and header != catalogue.header:
            edits.append((*top.span("msgstr"), new))
        first = "" if top else f'msgid ""\n{new}\n\n'.replace("\n", text.line_end)
        edits = [(start, end, new.replace("\n", text.line_end)) for start, end, new in edits]
        return (first + spliced(text.content, edits)).encode()

    segments = [segment for entry in unfinished for segment in entry.segments]
    kept = len(catalogue.entries) - len(unfinished) - skipped
    return Document(segments, write, kept, skipped, unapproved, finished=finished)


def _language(catalogue: Catalogue, file: File) -> str | None:
    """Of its translations. With no header, its name says; but en.po may be the source's own."""
    named = language_in(Path(file.name).name)
    has_some = any(any(translations(entry)) for entry, _ in catalogue.entries)
    is_meant = named and (has_some or Language.of(named).variety)  # it.po may be no language
    is_other = named and is_meant and not is_same(named, file.direction.source)
    return catalogue.header.get("Language") or (named if is_other else None)


def _merged(file: File, existing: File, template: Catalogue) -> tuple[File, Catalogue, Catalogue]:
    """What is to be filled, and what was there. With no news in the template, they are one."""
    if existing.content == file.content:
        old, content = template, template.text.content
    else:
        old = Catalogue(existing._replace(encoding="utf-8"))
        content = merged(template, old, existing)
    existing.check_languages(old.header.get("X-Source-Language"), None)
    pairs = ((entry.msgid, text) for entry, _ in old.entries for text in translations(entry))
    check_language(file, old.header.get("Language"), pairs)
    if content.split() == old.text.content.split():
        return existing, old, old
    # With a BOM, the encoding that it declares is not applied to it a second time.
    file = file._replace(name=existing.name, content=content.encode("utf-8-sig"))
    return file, Catalogue(file), old


def _completed(header: dict[str, str], file: File) -> dict[str, str]:
    """With what a template leaves open."""
    new = header | {"Language": header.get("Language") or file.direction.target.replace("-", "_")}
    if "charset=utf-8" not in header.get("Content-Type", "").lower():
        new["Content-Type"] = "text/plain; charset=UTF-8"
    if not _counts(header.get("Plural-Forms", "")) and (rule := rule_for(new["Language"])):
        new["Plural-Forms"] = rule
    return new


@cache
def _counts(rule: str) -> list[list[int]]:
    """For each plural form, the small numbers that take it. Nothing, if that is no rule."""
    if not (count := _COUNT.search(rule)) or not (forms := plural_forms(rule)):
        return []
    return [[n for n, its in enumerate(forms) if its == form] for form in range(int(count[1]))]


def _forms(entry: polib.POEntry, rule: str, place: str, language: str) -> list[_Form]:
    pattern = variables.for_flags(entry.flags)

    def message(source: str) -> Message:
        return Message([source.replace("''", "'") if _doubles(entry) else source], place, pattern)

    if not entry.msgid_plural and HAS_CHOICE.search(entry.msgid):  # as Lingui writes plurals
        return [IcuMessage([entry.msgid], place, language)]
    if not entry.msgid_plural:
        return [message(entry.msgid)]
    if not (sources := _plural_sources(entry, rule)):
        raise UserError(f"{place}: this language's plurals are unknown. Give Plural-Forms above.")
    forms = [entry.msgstr_plural.get(i) or message(source) for i, source in enumerate(sources)]
    return forms + list(filter(None, translations(entry)[len(forms) :]))


def _unapproved(entry: polib.POEntry, rule: str, place: str) -> list[Unapproved]:
    sources = _plural_sources(entry, rule) if entry.msgid_plural else [entry.msgid]
    pairs = zip_longest(sources, translations(entry), fillvalue="")
    return [Unapproved(place, *pair) for pair in pairs]


def _plural_sources(entry: polib.POEntry, rule: str) -> list[str]:
    pattern = variables.for_flags(entry.flags)
    one, many = (variables.arguments(text, pattern) for text in (entry.msgid, entry.msgid_plural))

    def source(numbers: list[int]) -> str:  # "One file" will not do for a form that 21 takes too
        is_singular = 1 in numbers and 2 not in numbers
        fits = one == many or (numbers == [1] and one < many)
        return entry.msgid if is_singular and fits else entry.msgid_plural

    return list(map(source, _counts(rule)))


def _doubles(entry: polib.POEntry) -> bool:
    """Java's formats write an apostrophe twice."""
    return "java-format" in entry.flags and "'" not in entry.msgid.replace("''", "")


def _filled(unfinished: _Unfinished, text: Text) -> Iterator[Edit]:
    entry, found, forms = unfinished
    if not all_or_none(unfinished.segments):
        return
    apostrophe = "''" if _doubles(entry) else "'"
    texts = [f if isinstance(f, str) else f.written().replace("'", apostrophe) for f in forms]
    fields = (
        field(f"msgstr[{i}]" if entry.msgid_plural else "msgstr", new)
        for i, new in enumerate(texts)
    )
    yield *found.span("msgstr"), "\n".join(fields)
    yield from made_fuzzy(entry, found, text)


def made_fuzzy(entry: polib.POEntry, found: re.Match[str], text: Text) -> Iterator[Edit]:
    if not entry.fuzzy:
        start, end = found.start("comments"), found.start("source")
        # Comments above an obsolete entry are its own.
        start = max(start, text.content.rfind("\n#~", start, end) + 1)
        # Of several lines of flags, msgfmt heeds the last.
        if flags := list(_FLAGS.finditer(text.content, start, end)):
            yield *flags[-1].span(), flags[-1][0].replace("#,", "#, fuzzy,", 1).rstrip(", ")
        elif before := _PREVIOUS_OR_END.search(text.content, start, end):
            yield before.start(), before.start(), "#, fuzzy\n"
