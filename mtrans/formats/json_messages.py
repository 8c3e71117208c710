"""JSON message files. Each string that is a value is a message, but for notes about messages."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Self

from mtrans.files import plain_suffix
from mtrans.formats.document import Edit
from mtrans.formats.icu import IcuMessage
from mtrans.formats.icu_plurals import FORMS, forms_of
from mtrans.formats.json_values import parse
from mtrans.formats.keyed import KeyedFile, Plural
from mtrans.formats.keyed_values import Shape, Value

_SURROGATE = re.compile("[\ud800-\udfff]")
_LOCALE = "@@locale"  # where ARB states its language
_COUNT = re.compile(r"\{\{-? ?count\b")


class JsonFile(KeyedFile):
    has_own_zero = True

    def parse(self) -> Value:
        return parse(self.text)

    def language(self) -> str | None:
        return found.string if (found := self.tree.get(_LOCALE)) else None

    def message(self, value: Value, place: str) -> IcuMessage:
        is_flutter = (self.source or self)._is_arb
        return IcuMessage([value.string], place, self.file.direction.target, is_flutter)

    def literal(self, string: str, value: Value) -> str:
        return json.dumps(string, ensure_ascii=self._is_escaped or bool(_SURROGATE.search(string)))

    def adaptations(self, existing: Self | None) -> Iterator[Edit]:
        language = json.dumps(self.file.direction.target.replace("-", "_"))
        return ((v.start, v.end, language) for v in self.tree.strings() if v.key == _LOCALE)

    def plurals(self) -> Iterator[Plural]:
        """i18next's `dog_one` and `dog_other`; but not `step_one`, `step_two` and `step_other`."""
        own = {"zero", "few", "many", *forms_of(self.file.direction.source)}
        for holder in () if self._is_arb else self.tree.walk():
            stems = defaultdict[str, dict[str, Value]](dict)
            for member in holder.members:
                stem, _, form = (member.key or "").rpartition("_")
                if stem and form in FORMS and member.shape is Shape.STRING and not member.is_note:
                    stems[stem][form] = member
            for stem, forms in stems.items():
                if "other" in forms:
                    is_ordinal = stem.endswith("_ordinal")
                    is_usual = len(forms) > 1 and own.issuperset(forms)
                    if is_ordinal or is_usual or _COUNT.search(forms["other"].string):
                        yield Plural(holder, forms, is_ordinal)

    def renamed(self, value: Value, old: str, new: str) -> str:
        key, string = (
            self.text.content[value.lead : value.start],
            self.text.content[value.start : value.end],
        )
        return new.join(key.rsplit(old, 1)) + string

    def fitted(self, member: str, holder: Value) -> str:
        if not self._is_escaped:
            return member
        return re.sub(r"[^\0-~]", lambda found: json.dumps(found[0])[1:-1], member)

    @cached_property
    def _is_escaped(self) -> bool:
        """--encoding may be the source's alone, and escapes are right in any."""
        if self.source and self.file.encoding != "utf-8":
            return True
        return self.text.content.isascii() and "\\u" in self.text.content

    @cached_property
    def _is_arb(self) -> bool:
        """By its name; or by `@@locale`, or a message's `@key`."""
        keys = {member.key for member in self.tree.members}
        has_notes = _LOCALE in keys or any(f"@{key}" in keys for key in keys)
        return has_notes or plain_suffix(Path(self.file.name)) == ".arb"
