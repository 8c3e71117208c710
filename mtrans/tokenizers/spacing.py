"""The spaces around an inline.

A placeholder's token begins with a space, so the model cannot show whether there really is one.
It follows from the text before it and from the source, and where a corpus has it otherwise, as
Thai has spaces and Arabic has none after و, the model learns to write a mark.
"""

import regex

from mtrans.languages import SPACED_LETTER, UNSPACED
from mtrans.segments.fragment import TAG, Fragment, Kind
from mtrans.tokenizers.tokenizer import APART, TOUCHING

_TAG = regex.compile(TAG)
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_SPACED_LETTER = regex.compile(SPACED_LETTER, regex.V1)
_OPENED = regex.compile(r"""(?:\p{Ps}|\p{L}-|(?<!\S)["'\p{Pi}\p{Pf}])$""")
_PARTICLE = regex.compile(r"\p{Hangul}")  # Korean puts them after anything
_CLOSES = regex.compile(r"[\p{Pe}.,;:!?]")
# What keeps its meaning before a suffix, unlike $name or an address: 84th, %ss, McGregors.
_TAKES_A_SUFFIX = regex.compile(r"[\d\p{Sc}][\d.,]*|[\p{L} -]+|%.*|.*\W")


def is_like_a_word(fragment: Fragment, place: int) -> bool:
    """So is a tag between spaces, as in "press <enter> to go on". Any other goes with its words."""
    text = fragment.text
    return (
        fragment.inlines[text[place]].kind.is_word
        or text[max(0, place - 1) : place + 2 : 2] == "  "
    )


def begins_a_word(fragment: Fragment, place: int) -> bool:
    """Of a tag. The word then keeps the form that it has after a space."""
    is_opening = fragment.inlines[fragment.text[place]].kind is Kind.OPEN
    is_suffix = not is_opening and _PARTICLE.match(fragment.text, place + 1)
    return bool(_SPACED_LETTER.match(fragment.text, place + 1)) and not is_suffix


def mark_after(text: str) -> str:
    """For a word's placeholder that follows this text, if the space before it is not the usual."""
    bare = text.rstrip(" ")
    touches_as_a_rule = _UNSPACED.match(bare[-1:]) or _OPENED.search(bare[-2:])
    if not bare or bool(touches_as_a_rule) == (bare == text):
        return ""
    return TOUCHING if bare == text else APART


def gap_before(source: Fragment, place: int, inline: Fragment, written: str) -> str:
    """`inline` stood at that place in the source, and now follows what is `written`."""
    written, text = source.with_text(written).shadow(), source.text
    previous, before, after = written[-1:], text[:place][-1:], text[place + 1 : place + 2]
    if not previous or _UNSPACED.match(previous):
        return ""
    touched = bool(before.strip())
    if _UNSPACED.match(before):  # there everything touches, so go by the kind of tag
        touched = inline.shadow().startswith(Kind.CLOSE.value)
    begins_word = after.isalnum() and not before.isalnum()  # as in "(<b>red"
    is_attached = before.isalnum() and _TAG.match(inline.shadow())  # m<sup>2</sup>
    is_word = source.inlines[text[place]].kind.is_word
    if touched and (is_attached or not is_word) and not begins_word:
        return ""
    if touched and not previous.isalnum() and not before.isalnum():  # as in "(5)"
        return "" if not _CLOSES.match(previous) or previous == before else " "
    return "" if _OPENED.search(written) else " "


def gap_after(source: Fragment, place: int, inline: Fragment, written: str) -> str:
    """`written` is what the model put after its placeholder."""
    following, is_spaced = written.strip()[0], written[0] == " "
    is_tag = not source.inlines[source.text[place]].kind.is_word or _TAG.match(inline.shadow()[-1])
    touched = bool(_SPACED_LETTER.match(source.text, place + 1))
    if _UNSPACED.match(following):
        return " " * (is_spaced and (not is_tag or (not touched and is_like_a_word(source, place))))
    if _UNSPACED.match(source.text, place + 1):
        touched = inline.shadow().endswith(Kind.OPEN.value)
    if touched and is_tag:  # as in "<b>black"
        return ""
    may_touch = touched or (not is_tag and _TAKES_A_SUFFIX.fullmatch(inline.text))
    may_touch = may_touch or _PARTICLE.match(following)
    return " " if is_spaced or (following.isalnum() and not may_touch) else ""
