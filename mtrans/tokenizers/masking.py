"""Placeholders for a fragment's inlines, and the inlines back in the place of the placeholders.

A model that was trained here has learnt to copy its placeholders (data/inline_examples.py). A
pretrained one sees a number or an asterisk for each, which it copies anyway.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from random import Random

import regex

from mtrans.languages import SPACED_LETTER, UNSPACED
from mtrans.segments.fragment import ID, TAG, Fragment, Inline, Kind
from mtrans.segments.inlines import with_all_inlines
from mtrans.tokenizers.tokenizer import FOR_TAGS, FOR_WORDS, PLACEHOLDERS, Tokenizer

_PLACEHOLDER = regex.compile(f"( ?[{PLACEHOLDERS}] ?)")
_PLAIN = regex.compile(r"[0-9]{1,9}(?:[.,][0-9]{1,9}){0,3}|\p{L}{2,}(?:[ -]\p{L}+){0,3}")
_TAG = regex.compile(TAG)
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_SPACED_LETTER = regex.compile(SPACED_LETTER, regex.V1)
_OPENED = regex.compile(r"""(?:\p{Ps}|\p{L}-|(?<!\S)["'\p{Pi}\p{Pf}])$""")
_CLOSES = regex.compile(r"[\p{Pe}.,;:!?]")
_WORD_END = regex.compile(rf"(?= )|(?<=[{UNSPACED}])(?=\w)|(?<![.!?。！？])(?=[.!?。！？]*$)")


def masked_pair(source: str, target: str, random: Random) -> tuple[str, str]:
    """For training: an inline that both sides have gets the same placeholder on both."""
    if not (one := with_all_inlines(Fragment.of([source]))).inlines:
        return source, target
    other = with_all_inlines(Fragment.of([target]))
    unmatched, twins = _texts(other), dict[int, int]()
    for place, text in _texts(one).items():
        twin = next((its for its in unmatched if unmatched[its] == text), None)
        if twin is not None and len(twins) < len(FOR_WORDS):
            twins[place] = twin
            del unmatched[twin]
    shared = {place: inline for place, inline in one.places().items() if place in twins}
    chosen = _placeholders(shared, random.sample(FOR_WORDS, len(FOR_WORDS)))
    return _masked(one, chosen), _masked(other, {twins[place]: chosen[place] for place in chosen})


def _texts(fragment: Fragment) -> dict[int, str]:
    return {place: fragment[place : place + 1].restored() for place in fragment.places()}


def _placeholders(inlines: Mapping[int, Inline], for_words: Iterable[str]) -> dict[int, str]:
    unused = iter(for_words)
    return {at: next(unused) if inline.kind.is_word else FOR_TAGS for at, inline in inlines.items()}


def _masked(fragment: Fragment, placeholders: Mapping[int, str]) -> str:
    def masked(found: regex.Match) -> str:
        if not (placeholder := placeholders.get(found.start())):
            return found[0]
        # A word after a tag keeps the form that it has after a space.
        is_spaced = placeholder == FOR_TAGS and _SPACED_LETTER.match(fragment.text, found.end())
        return f" {placeholder}{' ' if is_spaced else ''}"

    return " ".join(fragment.with_text(ID.sub(masked, fragment.text)).restored().split())


class Masking:
    """For translating one chunk. Each of its inlines goes by its place in the source."""

    def __init__(self, source: Fragment, tokenizer: Tokenizer, hides_all: bool = False) -> None:
        self.source, self.inlines = source, source.places()
        self.placeholders = _placeholders(self.inlines, FOR_WORDS)
        self.text = _masked(source, self.placeholders)
        self.shown_as = self._shown_as(tokenizer, hides_all) if tokenizer.placeholders else {}

    def _shown_as(self, tokenizer: Tokenizer, hides_all: bool) -> dict[str, str]:
        """For a pretrained model, a plain number or a glossary's term stands for itself.

        So it can tell a date from a count, and make the words around a term agree with it.
        """
        shown = {
            self.placeholders[place]: text
            for place, text in _texts(self.source).items()
            if not hides_all and self.inlines[place].kind is Kind.WORD
            if _PLAIN.fullmatch(text) and tokenizer.can_spell(text)
        }
        *for_words, for_tags = tokenizer.placeholders
        unused = iter([each for each in for_words if each not in shown.values()])
        for each in self.placeholders.values():
            shown[each] = shown.get(each) or (for_tags if each == FOR_TAGS else next(unused))
        return shown

    def masked_texts(self) -> list[tuple[str, str]]:
        """Each placeholder, and the text of its inline."""
        return [(self.placeholders[place], text) for place, text in _texts(self.source).items()]

    def read(self, written: str) -> str:
        """With placeholders for what was shown. Any other number stays: 47 may be "forty-seven"."""
        for placeholder, shown in sorted(self.shown_as.items(), key=lambda item: -len(item[1])):
            # The model may write 1,000 as 1.000 or 1 000.
            pattern = "[., ]?".join(map(regex.escape, regex.split("[.,]", shown)))
            if placeholder != FOR_TAGS:
                like = "[0-9]" if shown[0].isdigit() else SPACED_LETTER
                pattern = f"(?<!{like}){pattern}(?!{like})"
            # A disguise that comes twice must not show, but a number may come again.
            most = int(placeholder != FOR_TAGS and (placeholder, shown) in self.masked_texts())
            written = regex.sub(f"(?V1) ?{pattern}", f" {placeholder}", written, count=most)
        return written.strip()

    def lost(self, translation: str) -> list[int]:
        """Those with no placeholder in it. Of tags, the furthest from any that it has."""
        words = [at for at, its in self.placeholders.items() if its not in FOR_TAGS + translation]
        tags, written = self._tags(), _shares_of_tags(translation)
        tags.sort(key=lambda at: min((abs(self._share(at) - its) for its in written), default=0))
        return sorted([*words, *tags[len(written) :]])

    def is_at_edge(self, place: int) -> bool:
        return place in (0, len(self.source.text) - 1)

    def is_out_of_order(self, translation: str) -> bool:
        wanted = [its for at, its in self.placeholders.items() if self.inlines[at].kind.keeps_order]
        written = (character for character in translation if character in wanted)
        return len(wanted) > 1 and not all(placeholder in written for placeholder in wanted)

    def unmasked(self, translation: str, but: Sequence[int] = ()) -> str:
        """Each inline comes out once, whatever the model did. Pairs of tags stay as their ids."""
        if not self.inlines and not _PLACEHOLDER.search(translation):
            return translation
        wanted = {at: its for at, its in self.placeholders.items() if at not in but}
        texts = _PLACEHOLDER.split(self._with_just(wanted, translation))  # text, placeholder, text
        by_kind = {its: iter([at for at in wanted if wanted[at] == its]) for its in PLACEHOLDERS}
        ordered = (place for place in wanted if self.inlines[place].kind.keeps_order)
        result = texts[0].strip()
        for placeholder, following in zip(texts[1::2], texts[2::2], strict=True):
            place = next(by_kind[placeholder.strip()])
            place = next(ordered) if self.inlines[place].kind.keeps_order else place
            is_french = result.endswith("«") and " »" in translation
            result += " " if is_french else self._gap_before(place, result[-2:])
            result += self._text_at(place).text
            if following := following.strip():
                result += self._gap_after(place, following[0], placeholder[-1] == " ") + following
        return result

    def _with_just(self, wanted: Mapping[int, str], translation: str) -> str:
        left = Counter(wanted.values())

        def kept(found: regex.Match) -> str:
            left[found[1]] -= 1
            return found[0] if left[found[1]] >= 0 else ""

        translation = regex.sub(f" ?([{PLACEHOLDERS}])", kept, translation).strip()
        # The last resort: as far along as in the source, between the tags that the model did write.
        lost = self.lost(translation)
        written = [self._share(place) for place in self._tags() if place not in lost]
        anchors = [(0.0, 0.0), *zip(written, _shares_of_tags(translation), strict=True), (1.0, 1.0)]
        for place in (place for place in lost if place in wanted):
            after = bisect_left(anchors, (share := self._share(place),), 1)
            (start, new_start), (end, new_end) = anchors[after - 1 : after + 1]
            aim = new_start + (new_end - new_start) * (share - start) / (end - start or 1)
            aim = bool(place) if self.is_at_edge(place) else aim
            translation = _with_one_more(translation, wanted[place], aim)
        return translation

    def _tags(self) -> list[int]:
        return [place for place, its in self.placeholders.items() if its == FOR_TAGS]

    def _share(self, place: int) -> float:
        return place / len(self.source.text)

    def _text_at(self, place: int) -> Fragment:
        return self.source.with_text(self.source[place : place + 1].restored(but_pairs=True))

    def _gap_before(self, place: int, written: str) -> str:
        written, text = self.source.with_text(written).shadow(), self.source.text
        previous, before, after = written[-1:], text[:place][-1:], text[place + 1 : place + 2]
        if not previous or _UNSPACED.match(previous):
            return ""
        touched = bool(before.strip())
        if _UNSPACED.match(before):  # there everything touches, so go by the kind of tag
            touched = self._text_at(place).shadow().startswith(Kind.CLOSE.value)
        begins_word = after.isalnum() and not before.isalnum()  # as in "(<b>red"
        is_attached = before.isalnum() and _TAG.match(
            self._text_at(place).shadow()
        )  # m<sup>2</sup>
        if touched and (is_attached or not self.inlines[place].kind.is_word) and not begins_word:
            return ""
        if touched and not previous.isalnum() and not before.isalnum():  # as in "(5)"
            return "" if not _CLOSES.match(previous) or previous == before else " "
        return "" if _OPENED.search(written) else " "

    def _gap_after(self, place: int, following: str, model_put_a_space: bool) -> str:
        if _UNSPACED.match(following):
            return ""
        touched = bool(_SPACED_LETTER.match(self.source.text, place + 1))
        if _UNSPACED.match(self.source.text, place + 1):
            touched = self._text_at(place).shadow().endswith(Kind.OPEN.value)
        is_tag = not self.inlines[place].kind.is_word or _TAG.match(
            self._text_at(place).shadow()[-1]
        )
        if touched and is_tag:  # as in "<b>black"
            return ""
        return " " if model_put_a_space or (following.isalnum() and not touched) else ""


def _shares_of_tags(translation: str) -> list[float]:
    return [found.start() / len(translation) for found in regex.finditer(FOR_TAGS, translation)]


def _with_one_more(translation: str, placeholder: str, aim: float) -> str:
    """Between words; and not beside a tag, where a pair would hold nothing."""

    def distance(place: int) -> tuple[bool, float]:
        is_beside = placeholder == FOR_TAGS in translation[max(0, place - 1) : place + 2]
        return is_beside, abs(place - aim * len(translation))

    place = min((0, *(found.end() for found in _WORD_END.finditer(translation))), key=distance)
    return f"{translation[:place]} {placeholder}{' ' * (not place)}{translation[place:]}"
