"""A known translation serves for a text that differs only in numbers, placeholders or tags."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import regex

from mtrans.segments import grammar
from mtrans.segments.fragment import ID, Fragment
from mtrans.segments.variables import arguments

_VARIABLE = regex.compile(
    rf"(?P<tag>{grammar.TAG}) | {ID.pattern} | {grammar.LIKE_VARIABLE.pattern} | \d+(?:[.,]\d+)*",
    grammar.FLAGS,
)
# What a text's variable must be: this string, or the same as its variable at this place.
_Condition = str | int
# For each of the target's variables, the place of the source's that it stands for, if any.
_Places = tuple[int | None, ...]


class _Template(NamedTuple):
    rank: int
    target: str
    places: _Places

    def filled(self, variables: list[str]) -> str:
        new = (None if place is None else variables[place] for place in self.places)
        return _VARIABLE.sub(lambda old: next(new) or old[0], self.target)


@dataclass(slots=True)
class _Node:
    children: dict[_Condition, "_Node"] = field(default_factory=dict)
    templates: dict[_Places, _Template] = field(default_factory=dict)


class Templates:
    """A trie of conditions for each shape of text, so a search meets only the pairs that fit."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        """Of those that fit a text, the first wins."""
        self._roots: dict[str, _Node] = defaultdict(_Node)
        for rank, (source, target) in enumerate(pairs):
            if variables := _variables(source):
                conditions, places = _aligned(variables, _variables(target))
                node = self._roots[_shape(Fragment(source))]
                for condition in conditions:
                    node = node.children.setdefault(condition, _Node())
                node.templates.setdefault(places, _Template(rank, target, places))

    def translate(self, line: Fragment) -> str | None:
        if not (root := self._roots.get(_shape(line))):
            return None
        nodes, variables = [root], _variables(text := line.text)
        seen_at: dict[str, list[int]] = defaultdict(list)
        for place, variable in enumerate(variables):
            seen_at[variable].append(place)
            met: list[_Condition] = [variable, *seen_at[variable]]
            nodes = [node.children[c] for node in nodes for c in met if c in node.children]
        templates = sorted(template for node in nodes for template in node.templates.values())
        targets = (template.filled(variables) for template in templates)
        return next((target for target in targets if arguments(target) == arguments(text)), None)


def _variables(text: str) -> list[str]:
    return [found[0] for found in _VARIABLE.finditer(text)]


def _shape(line: Fragment) -> str:
    def shape(found: regex.Match) -> str:
        inline = line.inlines.get(found[0])
        return "\1" if found["tag"] or (inline and not inline.kind.is_word) else "\0"

    return _VARIABLE.sub(shape, line.text)


def _aligned(source: list[str], target: list[str]) -> tuple[list[_Condition], _Places]:
    """A variable may differ only where it is plain which of the target's stand for it."""
    if source == target and all(v[0] == "%" for v in source):  # these never change places
        return list(range(len(source))), tuple(range(len(source)))
    first = {variable: place for place, variable in reversed(list(enumerate(source)))}
    in_source, in_target = Counter(source), Counter(target)
    has_more = len(target) > len(source)  # as "5 Minuten (300 s)" has, which no other 5 shares
    conditions = [first[v] if in_source[v] == in_target[v] and not has_more else v for v in source]
    return conditions, tuple(map(first.get, target))
