"""YAML's message files: Rails's, whose one key at the top is the locale, and Symfony's."""

import gettext
import re
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Self

import yaml

from mtrans.formats.document import LINE_END, Edit
from mtrans.formats.existing import language_in
from mtrans.formats.icu_plurals import FORMS
from mtrans.formats.keyed import KeyedFile, Plural
from mtrans.formats.keyed_values import Shape, Value, completed, removing
from mtrans.formats.po_plurals import rule_for
from mtrans.formats.yaml_values import LOADER, Parser, in_flow, quoted
from mtrans.languages import is_language, is_same
from mtrans.segments.variables import arguments

_LOCALE = re.compile(r"[a-z]{2,3}(?:[-_]\w{2,8})*")
_SETTINGS = re.compile(r"i18n\.|date\.order\.|number\.(?:\w+\.)?format\.")  # of Rails itself
# What Psych, Symfony and PyYAML all read as a string, and as it is written.
_PLAIN = re.compile(
    r"(?!(?i:y|n|yes|no|on|off|true|false|null)$)[^\W\d_](?:[^\s:]|:(?=\S)| (?!#))*"
)
_LABEL = re.compile(r"^\s*\w+:\s*", re.ASCII)  # of a form, as in `one: A dog`; it is never shown
_INTERVAL = re.compile(r"\s*(?:\{[\d\s,.-]+\}|[\[\]][^,]+,[^,]+?[\[\]])")


class YamlFile(KeyedFile):
    has_own_zero = has_columns = True

    def parse(self) -> Value:
        self._parser = Parser(self.text)
        if (tree := self._parser.tree).has_commas and not tree.members and self.source:
            self.text = self.text.rewritten(
                [(tree.start, tree.end, "")]
            )  # {} has no room for lines
            return self.parse()
        self._root = self._locale(tree)
        if self._root:
            self._root.is_unnamed = True
        for value in completed(tree, self.text).strings():
            value.is_fixed = bool(self._root and _SETTINGS.match(value.path))
        self._in_flow = {
            one for holder in tree.walk() if holder.has_commas for one in holder.members
        }
        return tree

    def language(self) -> str | None:
        return self._root.key if self._root else None

    def literal(self, string: str, value: Value) -> str:
        """In the value's own style, if that can hold it."""
        old = self.text.content[value.start : value.end]
        if old.startswith(("|", ">")) and (block := self._block(string, old)):
            return block
        if not string.isprintable() or old.startswith(('"', "|", ">")):
            return quoted(string)
        if old.startswith("'"):
            return "'" + string.replace("'", "''") + "'"
        is_plain = _PLAIN.fullmatch(string) and not string.endswith(" ")
        is_plain = is_plain and not (value in self._in_flow and re.search(r"[,:?\[\]{}]", string))
        return string if is_plain else quoted(string)

    def adaptations(self, existing: Self | None) -> Iterator[Edit]:
        if existing and existing.tree.members and bool(existing._root) != bool(self._root):
            problem = f"only one of it and {self.file.name} has its locale as the key at the top"
            existing.text.refuse(existing.tree.start, f"{problem}. Make them alike")
        if existing:
            try:
                self.rewrite(self._parser.expansions())
            except RecursionError:
                self.text.refuse(0, "its aliases are nested too deeply")
        if not (root := self._root):
            yield from self._forms_between_bars()
            return
        named = language_in(self.file.output.name) if self.file.output else None
        locale = named if named and is_same(named, self.file.direction.target) else None
        locale = (existing and existing.language()) or locale or self.file.direction.target
        at = self.text.content.index(root.key or "", root.lead)
        is_bare = at == root.lead and not _PLAIN.fullmatch(locale)  # as Norwegian's `no`
        yield at, at + len(root.key or ""), quoted(locale) if is_bare else locale
        yield from removing(self.text, self.tree, [v for v in self.tree.members if v is not root])

    def neighbours(self, output: Path) -> Iterable[Path]:
        """Rails joins all files of a locale. In Symfony, each is a domain of its own."""
        locale = language_in(output.name)
        files = output.parent.glob("*.y*ml") if self._root and locale else ()
        return (path for path in files if language_in(path.name) == locale)

    def plurals(self) -> Iterator[Plural]:
        """Beside `male` and `female`, or alone, `other` is a word like any."""
        for holder in self.tree.walk():
            forms = {one.key or "": one for one in holder.members}
            are_forms = all(key in FORMS and one.string for key, one in forms.items())
            if are_forms and "other" in forms:
                has_count = "count" in forms["other"].string.lower()
                if (has_count and arguments(forms["other"].string)) or "one" in forms:
                    yield Plural(holder, forms)

    def fitted(self, member: str, holder: Value) -> str:
        return in_flow(member, self.text) if holder.has_commas else member

    def _locale(self, tree: Value) -> Value | None:
        """Rails allows several in a file. One of another language is given, to be refused."""
        keys = [one.key or "" for one in tree.members]
        are_maps = all(one.shape in (Shape.MAP, Shape.NULL) for one in tree.members)
        if not (keys and are_maps and all(_LOCALE.fullmatch(k) and is_language(k) for k in keys)):
            return None
        source, target, *_ = self.file.direction
        wanted = (target,) if self.source else (source, target)  # the latter, once it is adapted
        found = [one for code in wanted for one in tree.members if is_same(one.key or "", code)]
        if found:
            return next((one for one in found if one.key == wanted[0]), found[0])
        named = language_in(Path(self.file.name).name)
        is_stated = self.source._root if self.source else not named or is_same(named, keys[0])
        return tree.members[0] if is_stated else None

    def _forms_between_bars(self) -> Iterator[Edit]:
        """Symfony takes a form by its position, unless an interval such as `{0}` leads it."""
        if not (rule := rule_for(self.file.direction.target)):
            return
        form_of = gettext.c2py(rule.partition(" plural=")[2].rstrip(";"))
        taken = list(map(form_of, range(200)))
        count, is_only_one = 1 + max(taken), taken.count(form_of(1)) == 1
        for value in (one for one in self.tree.strings() if "|" in one.string):
            forms = re.split(r"(?<!\|)\|(?!\|)", value.string)
            exact = [form for form in forms if _INTERVAL.match(form)]
            usual = [form for form in forms if form not in exact]
            is_tight = " |" not in value.string and arguments(forms[-1])
            if len(usual) == 2 and ("%count%" in value.string or is_tight):
                one, other = (_LABEL.sub("", form) for form in usual)
                new = [other] * count
                if len(arguments(one)) < len(arguments(other)) and not is_only_one:
                    exact.append("{1} " + one.strip())  # "One dog" is not for 21
                elif count > 1:
                    new[form_of(1)] = one
                if new != usual:
                    yield value.start, value.end, self.literal("|".join(exact + new), value)

    def _block(self, string: str, old: str) -> str | None:
        header, *lines = LINE_END.split(old)
        if not (lines := [line for line in lines if line.strip()]):
            return None
        indent, new = lines[0][: -len(lines[0].lstrip(" "))], string.rstrip("\n").split("\n")
        if header[0] == ">":  # there an empty line is a line break
            width = max(map(len, lines)) if lines[1:] else len(string)
            wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
            new = [line for text in new for line in (*wrapper.wrap(text), "")][:-1]
        block = self.text.line_end.join([header, *(line and indent + line for line in new)])
        with suppress(yaml.YAMLError):
            return block if yaml.load(f"a: {block}\n", LOADER)["a"] == string else None
        return None
