"""From a program's message and its translation to the pieces that a model learns from.

    -q, --quiet   print nothing but         -q, --quiet   nur Fehler ausgeben
                  errors                    -v            mehr ausgeben
    -v            print more

gives `print nothing but errors` and `print more`, each with its translation.
"""

from collections.abc import Iterator

import regex

_LINE = r"\n[ \t]*"
_GAP = r"(?<=\S)(?: *+\t| {3}|(?<![.!?:] ?) {2})[ \t]*+(?=\S)"
_AFTER_LONG_OPTION = r"\n(?<=\A(?:-\S+ )*-\S+(?: \S+)?\n) {8,}+"  # its description starts below it
# From coarse to fine: paragraphs, the items of a list, and columns.
_CUTS = (
    regex.compile(rf"(?:{_LINE}){{2,}}"),
    regex.compile(
        rf"{_LINE}(?=[-*•] |--?\w|\d{{1,2}}[.)] |\S[^\n]*?\S(?:\t| {{3}}))|(?<=:){_LINE}"
    ),
    regex.compile(rf"{_GAP}|{_AFTER_LONG_OPTION}"),
)
_MOST_RATIO, _RATIO_SLACK = 2.5, 20  # of two pieces' lengths, in characters
_BROKEN_AT_HYPHEN = regex.compile(rf"(?<=\p{{L}}-){_LINE}(?=\p{{Lu}})")
_ACCELERATED = regex.compile(r" ?\([_&]\w\)|\b_\w+|(?<![\w&])&\w++(?!;)|\b\w+[_&]\w++(?!;)")


def pieces(source: str, target: str) -> Iterator[tuple[str, str]]:
    """A cut is made only where both sides have it."""
    found = _cut(*_without_accelerators(source.strip(), target.strip()), level=0)
    for one, other in found:
        if len(found) == 1 or one != other:  # an option's name beside its description is no text
            yield _BROKEN_AT_HYPHEN.sub("", one), _BROKEN_AT_HYPHEN.sub("", other)


def _cut(source: str, target: str, level: int) -> list[tuple[str, str]]:
    if level == len(_CUTS):
        return [(source, target)]
    sources, targets = _CUTS[level].split(source), _CUTS[level].split(target)
    pairs = list(zip(sources, targets, strict=False))
    if len(sources) == len(targets) and (len(pairs) == 1 or all(map(_are_alike, pairs))):
        return [piece for pair in pairs for piece in _cut(*pair, level + 1)]
    return [(source, target)]


def _are_alike(pair: tuple[str, str]) -> bool:
    # Bytes, because a Chinese character says as much as three letters.
    shorter, longer = sorted(len(" ".join(text.split()).encode()) for text in pair)
    return longer <= _MOST_RATIO * shorter + _RATIO_SLACK


def _without_accelerators(source: str, target: str) -> tuple[str, str]:
    """`_File` and `文件(_F)` lose their marks. `max_size` and `AT&T` are the same on both sides."""
    marked = [_ACCELERATED.findall(text) for text in (source, target)]
    if any(len(words) != 1 for words in marked):
        return source, target
    (one,), (other,) = marked
    if one.casefold() == other.casefold() or (one.isupper() and one[0] not in "_&( "):
        return source, target

    def plain(found: regex.Match) -> str:
        return "" if found[0].endswith(")") else regex.sub("[_&]", "", found[0], count=1)

    return _ACCELERATED.sub(plain, source), _ACCELERATED.sub(plain, target)
