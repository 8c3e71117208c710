"""Where a line's sentences start, where one is best cut in two, and how they are joined again."""

from collections.abc import Sequence

import regex
import sentencex

from mtrans.languages import UNSPACED, Language
from mtrans.segments.fragment import Fragment

# Ends of sentences that the splitter misses: an ellipsis, a bracket, a stop without its space.
_MORE_ENDS = regex.compile(
    r"(?:…|(?<=\p{Ll}{4}[.!?])\)) *+(?=\p{Lu})"
    r"|[.!?](?<=(?:^| )\p{L}\p{Ll}{2,30}[.!?]{1,3})(?=\p{Lu}\p{Ll}*+[ ,'’!?])"
)
# The splitter takes quadratic time over marks that open and never close. Straight ones pair up.
_STRAIGHT = str.maketrans("“”„«»‘’`", '"""""\'\'\'')
# As in README.TXT or what?x=1, or after a title that the splitter lacks.
_IN_A_NAME = regex.compile(r"(?<=[!-~ẊẎ])[!-~ẊẎ]|(?<=\b(?:M[sx]?|Mme|Mlle|Dr|St|approx|inkl)\. )")
_ENDS_BARE = regex.compile(r"[\p{L}\p{P}]")
_UNSPACED = regex.compile(f"[{UNSPACED}]")
# A quotation inside a sentence, with any particle that ties it to the rest: 「…。」と述べた
_QUOTATION = regex.compile(
    r"(?:「[^「」]{1,150}」|『[^『』]{1,150}』|（[^（）]{1,150}）)[\p{Hiragana}、]?"
)
# From best to worst: two kinds of clause, words, and anywhere.
_CUTS = [
    regex.compile(r"(?<!\b\p{Lu})[.!?…;][\"”’)]? +|[。！？；] *| [-–—]{1,2} +"),
    regex.compile(r"[,:] +|[，：、] *"),
    regex.compile(r" ++(?=\S)"),
    regex.compile(r"\S"),
]


def sentence_starts(fragment: Fragment, language: str, first: int = 0) -> list[int]:
    """But for the one at `first`. Tags and symbols go with the words that they touch."""
    shadow = fragment.shadow(tags_as=" ")
    starts = {found.end() for found in _MORE_ENDS.finditer(shadow, first)}
    done, shadow = first, shadow.translate(_STRAIGHT)
    for number, sentence in enumerate(
        sentencex.segment(Language.of(language).code, shadow[first:])
    ):
        if words := sentence.strip():
            start = shadow.index(words, done)
            if number and not _IN_A_NAME.match(shadow, start):
                starts.add(fragment.text.rfind(" ", done, start) + 1 or start)
            done = start + len(words)
    quoted = (range(found.start() + 1, found.end()) for found in _QUOTATION.finditer(shadow, first))
    return sorted(starts.difference(*quoted))


def best_cut(text: str, only_clauses: bool = False) -> int:
    """The best kind of place near the middle, or 0."""
    middle = len(text) / 2
    for pattern in _CUTS[:2] if only_clauses else _CUTS:
        places = (found.end() for found in pattern.finditer(text) if found.end() < len(text))
        best = min(places, key=lambda place: abs(place - middle), default=0)
        if abs(best - middle) < middle * 0.6:
            return best
    return 0


def join(translations: Sequence[str], language: str) -> str:
    """With a space between sentences if the target language has one, whatever the source had."""
    parts, is_unspaced = [""], Language.of(language).code in ("zh", "ja")
    for text in filter(None, translations):
        last = parts[-1].removesuffix(" ")
        if not is_unspaced:
            parts[-1] += " " * bool(_ENDS_BARE.match(parts[-1][-1:]) and not text[0].isspace())
        elif _UNSPACED.match(last[-1:]):
            parts[-1] = last
        parts.append(text)
    return "".join(parts)
