"""Texts that a page's reader may see, but that stand in its code. They stay, and are counted."""

from collections.abc import Iterable, Iterator

import regex

from mtrans.formats.document import Text
from mtrans.segments.segment import Segment, out_of_reach
from mtrans.segments.template_code import CAPTURED, FLAGS, NAMED_FOR_CODE, TEMPLATE_CODE, is_comment

_TAG = regex.compile(r"\{[{%](?:[^{}]|\{\{[^{}]*\}\})*+|<%[^%]*")
# One that is named for a text, or any that reads like a sentence.
_ARGUMENT = regex.compile(
    r"""(?: \b(?:alt|caption|content|description|header|label|summary|text|title) \ ?[=:]\ ?
          | \w\ ?[=:]\ ? (?=["']\p{Lu}\p{Ll}*+,?\ \p{Ll}) )
    (?: "(?P<text>[^"]++)" | '(?P<text>[^']++)' )""",
    FLAGS,
)
_CAPTURED = regex.compile(rf"(?!{NAMED_FOR_CODE}) {CAPTURED}", FLAGS)
_CODE = regex.compile(TEMPLATE_CODE, FLAGS)
_WORD = regex.compile(r"(?<!\S)\p{L}{2,}+[,.!?]?(?!\S)")


def arguments_in(code: str) -> list[str]:
    return [_CODE.sub(" ", found["text"]) for found in _ARGUMENT.finditer(code)]


def texts_in(codes: Iterable[regex.Match], page: Text, offset: int) -> Iterator[Segment]:
    """The codes were found in what follows the offset."""
    for code in codes:
        if is_comment(code[0]) or not (tag := _TAG.match(code[0])):
            continue
        texts = dict.fromkeys(arguments_in(tag[0]), "a template's argument")
        if _CAPTURED.match(code[0]) and _WORD.search(value := _CODE.sub(" ", code[0])):
            texts[value] = "a captured value, which may be code"
        for text, what in texts.items():
            yield out_of_reach(text, page.place(offset + code.start()), what)
