"""A program's message: it keeps its lines and columns, its variables and its accelerator."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, zip_longest

import regex

from mtrans.segments import grammar, layout, skeleton
from mtrans.segments.fragment import Fragment, Inline, Kind, Part, split
from mtrans.segments.layout import Gap, Layout
from mtrans.segments.segment import Segment
from mtrans.segments.variables import agree, arguments

_CONTROLS = re.compile(r"(\x1b\[[0-9;]*[a-zA-Z]|[\x00-\x08\x0e-\x1f\x7f])")
# _File, Save &As, E_xit, E&xit and _OK; but not max_size, _GNU, R&D or &amp;
_ACCELERATOR = regex.compile(
    r"""(?<![^\s(]) (?: _(?!\p{Lu}{4}|GNU) | \p{Lu}\p{Ll}*\K_(?=\p{Ll}) | &
                      | \p{L}+\K&(?=\p{Ll}) )
        (?=\p{L}+(?![\w;=]|[.(/][\w)]))""",
    regex.VERBOSE,
)
_BEFORE_A_BLOCK = re.compile(r"(?<=[^\s:])::$")  # in Sphinx
_LAST_WORD_END = regex.compile(r"(?r)[\s:.…：。?？]*")
_LATIN = regex.compile(r"\p{Latin}")
_NO_CASE = regex.compile(r"\p{Lo}")
_BROKEN_AT_HYPHEN = regex.compile(r"(?<=\p{L}-)\n[ \t]*(?=\p{Lu})")
_MOST_RATIO, _RATIO_SLACK = 2.5, 20  # of the lengths of a text and its translation


class Message(Segment):
    def __init__(
        self, parts: Iterable[Part], place: str, variables: regex.Pattern = grammar.VARIABLE
    ) -> None:
        self.variables = variables
        control = partial(Inline, Kind.STANDALONE)
        cut = (
            split(part, _CONTROLS, control) if isinstance(part, str) else [part] for part in parts
        )
        super().__init__(chain.from_iterable(cut), place, Layout.FIXED)

    def put(self, translations: Sequence[str]) -> None:
        super().put(translations)
        if self.translation and not skeleton.is_kept(self.source.text, self.translation):
            self.refuse("the translation had other markup")

    def _fault(self, translation: str) -> str | None:
        is_format = self.variables is not grammar.VARIABLE or arguments(self.source.text)
        if is_format and not agree(self.source.text, translation, self.variables):
            return "the translation had other placeholders"
        return None

    def _find_lines(self) -> dict[tuple[int, int], Fragment]:
        lines = super()._find_lines().items()
        return {cut: line for cut, line in lines if not _is_code(self.source.text[slice(*cut)])}

    def _line(self, original: str) -> Fragment:
        if sign := _accelerator(original, self.source.text):
            original = original[: sign.start()] + original[sign.end() :]
        line = super()._line(skeleton.with_letters(_BEFORE_A_BLOCK.sub(":", original)))
        found = [(start, end, Kind.WORD) for start, end in skeleton.words_in(line.text)]
        if self.variables is not grammar.VARIABLE:  # the flag knows what starts with %
            found = [one for one in found if line.text[one[0]] != "%"]
            # Left to itself, the translator would take the `% s` of "100% sure" for words.
            found += [
                (m.start(), m.end(), Kind.POSITIONAL) for m in self.variables.finditer(line.text)
            ]
        fixed = grammar.FIXED.finditer(line.text) if found else ()
        known = {at for match in fixed for at in range(*match.span())}
        return line.with_inlines(
            (start, end, Inline(Kind.POSITIONAL if raw[0] == "%" else kind, raw))
            for start, end, kind in sorted(found, key=lambda one: one[0])
            if not known.issuperset(range(start, end)) and (raw := line.text[start:end])
        )

    def _laid_out(self, new: str, line: Fragment, original: str) -> str:
        if (new := super()._laid_out(new, line, original)) == original:
            return original
        new = skeleton.set_apart(skeleton.with_apostrophes_of(original, new), original)
        if _BEFORE_A_BLOCK.search(original):
            new = new.rstrip(" .:。：") + "::"
        if sign := _accelerator(original, self.source.text):
            return _with_accelerator(new, sign[0], original[sign.end()])
        return new

    def _shadow(self, text: str) -> str:
        gaps, shadow = skeleton.with_gaps(text), super()._shadow(text)
        if gaps == text:
            return shadow
        return "".join(
            new if new != c else old for c, new, old in zip(text, gaps, shadow, strict=True)
        )


def _is_code(line: str) -> bool:
    return bool(skeleton.DATE.fullmatch(line) or ("`" in line and grammar.FIXED.fullmatch(line)))


def line_pairs(source: str, target: str, gap: Gap = Gap.PARAGRAPH) -> Iterator[tuple[str, str]]:
    """A message and its translation, cut as it would be to translate it, where both sides agree."""
    sources, targets = (
        [text[a:b] for a, b in layout.cuts(skeleton.with_gaps(text), Layout.FIXED, gap) if a < b]
        for text in (source, target)
    )
    pairs = list(zip_longest(sources, targets, fillvalue=""))
    if not gap or (pairs[1:] and not all(map(are_alike, pairs))):
        one, other = (skeleton.with_letters(_BROKEN_AT_HYPHEN.sub("", t)) for t in (source, target))
        yield _without_accelerators(one, other)
        return
    for pair in pairs:
        if (
            pair[0] != pair[1] or not pairs[1:]
        ):  # an option's name beside its description is no text
            yield from line_pairs(*pair, Gap(gap - 1))


def are_alike(pair: tuple[str, str]) -> bool:
    # Bytes, because a Chinese character says as much as three letters.
    shorter, longer = sorted(len(" ".join(text.split()).encode()) for text in pair)
    return shorter > 0 and longer <= _MOST_RATIO * shorter + _RATIO_SLACK


def _accelerator(line: str, message: str) -> regex.Match | None:
    if "\n" in line or ("_" not in line and "&" not in line):
        return None
    found = _ACCELERATOR.search(line)
    return found if found and message.replace("&&", "").count(found[0]) == 1 else None


def _without_accelerators(source: str, target: str) -> tuple[str, str]:
    """`_File` and `文件(_F)` lose their signs."""
    if not (sign := _accelerator(source, source)) or target.replace("&&", "").count(sign[0]) > 1:
        return source, target
    pattern = rf" ?\({sign[0]}\w\)|(?<!&){sign[0]}(?!&)"
    return regex.sub(pattern, "", source), regex.sub(pattern, "", target)


def _with_accelerator(text: str, sign: str, key: str) -> str:
    """On the same letter if there is one, best at the start of a word. Else on the first."""
    text = regex.sub(f"(?<!&){sign}(?!&)", "", text)
    words = grammar.blanked(text)
    if _NO_CASE.search(words) and _LATIN.match(key):  # no key types it, so the custom is 文件(_F)
        end = _LAST_WORD_END.match(text).start()
        return f"{text[:end]}({sign}{key.upper()}){text[end:]}"
    for letter in (rf"\b{key}", key, r"\p{L}"):
        if found := regex.search(letter, words, regex.IGNORECASE):
            return text[: found.start()] + sign + text[found.start() :]
    return f"{text} ({sign}{key.upper()})"
