"""Putting slots in the place of verbatim spans, and the spans back in the place of the slots."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from random import Random
from typing import NamedTuple

import regex

from mtrans.languages import SPACED_LETTER, UNSPACED
from mtrans.segments.grammar import PLACEHOLDER
from mtrans.segments.inlines import Span, find_spans
from mtrans.tokenizers.tokenizer import MARK_SLOT, SLOTS, WORD_SLOTS

_SLOT = regex.compile(f"( ?[{SLOTS}] ?)")
_MARK = regex.compile(MARK_SLOT)
_IN_PLACEHOLDER = regex.compile("[%{}$&]")
_PER_CENT = regex.compile(rf"(?<=[\d{WORD_SLOTS}] ?)%")
_CUT_OUT = regex.compile(r" \0++(?!\w)|\0")  # with its space, unless a word needs that
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_SPACED_LETTER = regex.compile(SPACED_LETTER, regex.V1)
_OPENED = regex.compile(r"""(?:\p{Ps}|\p{L}-|(?<!\S)["'\p{Pi}\p{Pf}])$""")
_OPENING_TAG = regex.compile(r"<[^/<>][^<>]*>$")
_CLOSES = regex.compile(r"[\p{Pe}.,;:!?]")
_WORD_END = regex.compile(rf"(?= )|(?<=[{UNSPACED}])(?=\w)|(?<![.!?。！？])(?=[.!?。！？]*$)")


class Filling(NamedTuple):
    """A span, and how it stood in its sentence."""

    span: Span
    slot: str
    before: str  # the character on each side, or nothing
    after: str
    place: float  # from 0 at the start of the sentence to 1 at its end

    @property
    def is_at_an_edge(self) -> bool:
        return not (self.before and self.after)


def pair_with_slots(source: str, target: str, random: Random) -> tuple[str, str]:
    """For training: a span that both sides have becomes the same slot on both."""
    if not (in_source := find_spans(source)):
        return source, target
    in_target, shared = find_spans(target), []
    for span in in_source:
        if twin := next((other for other in in_target if other.text == span.text), None):
            in_target.remove(twin)
            shared.append((span, twin))
    shared = shared[: len(WORD_SLOTS)]
    slots = _slots_for([span for span, _ in shared], random.sample(WORD_SLOTS, len(WORD_SLOTS)))
    sides = []
    for side, text in enumerate((source, target)):
        placed = sorted((pair[side], slot) for pair, slot in zip(shared, slots, strict=True))
        sides.append(_with_slots(text, [span for span, _ in placed], [slot for _, slot in placed]))
    return sides[0], sides[1]


def hide(text: str, spans: Sequence[Span]) -> tuple[str, list[Filling]]:
    """For translating: the text with slots, and what to fill them with."""
    slots = _slots_for(spans, WORD_SLOTS)
    fillings = []
    for span, slot in zip(spans, slots, strict=True):
        sides = text[max(0, span.start - 1) : span.start], text[span.end : span.end + 1]
        before, after = (" " if side.isspace() else side for side in sides)
        fillings.append(Filling(span, slot, before, after, span.start / len(text)))
    return _with_slots(text, spans, slots), fillings


def lost(translation: str, fillings: Sequence[Filling]) -> list[Filling]:
    """Those for which the model wrote no slot. Of marks, the furthest from any that it wrote."""
    words = [f for f in fillings if f.slot != MARK_SLOT and f.slot not in translation]
    marks, written = [f for f in fillings if f.slot == MARK_SLOT], _mark_places(translation)
    if len(written) >= len(marks):
        return words
    marks.sort(key=lambda mark: min((abs(mark.place - place) for place in written), default=0))
    return sorted([*words, *marks[len(written) :]], key=lambda filling: filling.place)


def _mark_places(translation: str) -> list[float]:
    return [found.start() / len(translation) for found in _MARK.finditer(translation)]


def out_of_order(translation: str, fillings: Sequence[Filling]) -> bool:
    """Whether the model moved slots past each other whose spans must keep their order."""
    wanted = [filling.slot for filling in fillings if filling.span.ordered]
    written = (character for character in translation if character in wanted)
    return len(wanted) > 1 and not all(slot in written for slot in wanted)


def without_made_up_placeholders(translation: str, source: str, fillings: Sequence[Filling]) -> str:
    """A program would take them for real. Beside a format, so it would any per cent sign."""
    if not _IN_PLACEHOLDER.search(translation):
        return translation
    is_format = "%" not in source and any("%" in filling.span.text for filling in fillings)

    def cut_out(found: regex.Match) -> str:
        is_share = not is_format and _PER_CENT.match(translation, found.start())
        return found[0] if is_share else "\0"

    marked = PLACEHOLDER.sub(cut_out, translation)
    return _CUT_OUT.sub("", marked.replace("%", "\0") if is_format else marked)


def fill(translation: str, fillings: Sequence[Filling]) -> str:
    """Each filling comes out exactly once, whatever the model did with the slots."""
    if not fillings and not _SLOT.search(translation):
        return translation
    parts = _SLOT.split(_with_just_these_slots(translation, fillings))  # text, slot, text, ...
    by_slot = {slot: iter([f for f in fillings if f.slot == slot]) for slot in SLOTS}
    ordered = (filling for filling in fillings if filling.span.ordered)
    result = parts[0].strip()
    for slot, following in zip(parts[1::2], parts[2::2], strict=True):
        filling = next(by_slot[slot.strip()])
        filling = next(ordered) if filling.span.ordered else filling
        is_french = result.endswith("«") and " »" in translation
        result += (" " if is_french else _gap_before(filling, result[-2:])) + filling.span.text
        if following := following.strip():
            result += _gap_after(filling, following[0], slot.endswith(" ")) + following
    return result


def _with_slots(text: str, spans: Sequence[Span], slots: Sequence[str]) -> str:
    parts, done = [], 0
    for span, slot in zip(spans, slots, strict=True):
        # A word after a tag keeps the form that it has after a space.
        spaced = span.is_mark and _SPACED_LETTER.match(text, span.end)
        parts += [text[done : span.start], " ", slot, " " if spaced else ""]
        done = span.end
    return " ".join("".join([*parts, text[done:]]).split())


def _slots_for(spans: Sequence[Span], word_slots: Iterable[str]) -> list[str]:
    unused = iter(word_slots)
    return [MARK_SLOT if span.is_mark else next(unused) for span in spans]


def _with_just_these_slots(translation: str, fillings: Sequence[Filling]) -> str:
    wanted = Counter(filling.slot for filling in fillings)

    def keep_if_wanted(found: regex.Match) -> str:
        wanted[found[1]] -= 1
        return found[0] if wanted[found[1]] >= 0 else ""

    translation = regex.sub(f" ?([{SLOTS}])", keep_if_wanted, translation).strip()
    missing = lost(translation, fillings)
    # The last resort: as far along as in the source, between the marks that the model did write.
    kept = [f.place for f in fillings if f.slot == MARK_SLOT and f not in missing]
    anchors = [(0.0, 0.0), *zip(kept, _mark_places(translation), strict=True), (1.0, 1.0)]
    for filling in missing:
        translation = _with_a_slot_at(translation, filling.slot, _aim(filling, anchors))
    return translation


def _aim(filling: Filling, anchors: Sequence[tuple[float, float]]) -> float:
    """`anchors` pairs places in the source with places in the translation."""
    if filling.is_at_an_edge:
        return float(bool(filling.before))
    after = bisect_left(anchors, (filling.place,), 1)
    (start, new_start), (end, new_end) = anchors[after - 1 : after + 1]
    return new_start + (new_end - new_start) * (filling.place - start) / (end - start or 1)


def _with_a_slot_at(translation: str, slot: str, aim: float) -> str:
    """Between words; and not beside a mark, where a pair of tags would hold nothing."""

    def distance(place: int) -> tuple[bool, float]:
        is_beside = slot == MARK_SLOT and slot in translation[max(0, place - 1) : place + 2]
        return is_beside, abs(place - aim * len(translation))

    place = min((0, *(found.end() for found in _WORD_END.finditer(translation))), key=distance)
    return f"{translation[:place]} {slot}{' ' * (not place)}{translation[place:]}"


def _gap_before(filling: Filling, written: str) -> str:
    previous, touched = written[-1:], filling.before not in ("", " ")
    if not previous or _UNSPACED.match(previous):
        return ""
    if _UNSPACED.match(filling.before):  # there everything touches, so go by the kind of tag
        touched = filling.span.text.startswith("</")
    begins_word = filling.after.isalnum() and not filling.before.isalnum()  # as in "(<b>red"
    if touched and filling.span.is_mark and not begins_word:
        return ""
    if touched and not previous.isalnum() and not filling.before.isalnum():  # as in "(5)"
        return "" if not _CLOSES.match(previous) or previous == filling.before else " "
    return "" if _OPENED.search(written) else " "


def _gap_after(filling: Filling, following: str, model_put_a_space: bool) -> str:
    if _UNSPACED.match(following):
        return ""
    touched = bool(_SPACED_LETTER.match(filling.after))
    if _UNSPACED.match(filling.after):
        touched = bool(_OPENING_TAG.search(filling.span.text))
    if filling.span.is_mark and touched:  # as in "<b>black"
        return ""
    return " " if model_put_a_space or (following.isalnum() and not touched) else ""
