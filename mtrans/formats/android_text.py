"""The text of an Android resource, read as aapt2 reads it, and written so that it does."""

import html
import re
from collections.abc import Iterator
from itertools import groupby

from mtrans.segments.fragment import Inline, Kind, Part, word
from mtrans.segments.inlines import tag_inline
from mtrans.segments.messages import Message
from mtrans.segments.variables import for_printf

_TOKEN = re.compile(
    r"""<!\[CDATA\[(?P<data>.*?)\]\]> | <!--.*?--> | <\?.*?\?>
    | (?P<tag> <(?:[^"'>]++|"[^"]*+"|'[^']*+')*+> )
    | (?P<text> (?:[^<&]++|&(?:\#\w+|lt|gt|amp|quot|apos);)++ ) | (?P<entity> &[^;]+; )""",
    re.DOTALL | re.VERBOSE,
)
_IN_TEXT = re.compile(r'\\u[0-9a-fA-F]{4}|\\.?|"|[ \t\r\n]+|[^\\" \t\r\n]+', re.DOTALL)
_NOT_TRANSLATED = re.compile(r"</?[\w.-]+:g\b")  # <xliff:g>
_SPACE = "\0"  # white space that is only the file's layout
_ESCAPES = {"\\": r"\\", "'": r"\'", '"': r"\"", "\n": r"\n", "\t": r"\t"}
_UNSEEN = re.compile(r"[^\S ]|[\x00-\x1f\ud800-\udfff\ufffe\uffff]|^ | $|(?<= ) ")


class AndroidMessage:
    """An element, which is written with its tags."""

    def __init__(self, content: str, tags: tuple[str, str], place: str) -> None:
        parts = _with_words(_parts(content))
        self.segments = [_Message(parts, place, for_printf(plain_text(content)))]
        self._tags, self._is_data = tags, content.strip().startswith("<![CDATA[")

    def written(self) -> str:
        content = self.segments[0].written(_as_data if self._is_data else _as_text)
        content = _UNSEEN.sub(lambda found: rf"\u{ord(found[0]):04X}", content)
        content = re.sub(r"^(?:<!\[CDATA\[)?(?=[@?])", r"\g<0>\\", content)  # or it is a reference
        return content.join(self._tags)


class _Message(Message):
    def _fault(self, translation: str) -> str | None:
        """aapt2 takes any two per cent signs for placeholders that lack their numbers."""
        if translation.count("%") > max(1, self.source.text.count("%")):
            return "the translation had other placeholders"
        return super()._fault(translation)


def plain_text(content: str) -> str:
    """With its tags, but for those that only tell translators what to leave."""
    texts = (part if isinstance(part, str) else part.raw for part in _parts(content))
    return "".join(text for text in texts if not _NOT_TRANSLATED.match(text))


def _parts(content: str) -> list[Part]:
    """Outside double quotes, white space is one space. Each tag of a style ends the quotes."""
    parts, is_quoted = list[Part](), False
    for token in _TOKEN.finditer(content):
        if token["tag"] or token["entity"]:
            parts.append(_tag(token[0]) if token["tag"] else word(token[0]))
            is_quoted &= bool(token["entity"] or _NOT_TRANSLATED.match(token[0]))
        for piece in _IN_TEXT.findall(token["data"] or _unescaped(token["text"] or "")):
            if piece == '"':
                is_quoted = not is_quoted
            elif piece[0] == "\\":
                named = {"n": "\n", "t": "\t"}.get(piece[1:], piece[1:])
                parts.append(chr(int(piece[2:], 16)) if piece[2:] else named)
            else:
                parts.append(_SPACE if piece[0] in " \t\r\n" and not is_quoted else piece)
    while parts and _SPACE in (parts[0], parts[-1]):
        parts.pop(0 if parts[0] == _SPACE else -1)
    runs = (list(run) for _, run in groupby(parts, type))
    return [part for run in runs for part in _joined(run)]


def _tag(markup: str) -> Inline:
    return tag_inline(re.sub(r"\s+", " ", markup))


def _unescaped(text: str) -> str:
    return html.unescape(text).replace("\r\n", "\n")


def _joined(run: list[Part]) -> list[Part]:
    """Texts become one, in which two escapes may be one character."""
    if isinstance(run[0], Inline):
        return run
    units = "".join(map(str, run)).encode("utf-16", "surrogatepass")
    return [re.sub(f"{_SPACE}+", " ", units.decode("utf-16", "surrogatepass"))]


def _with_words(parts: list[Part]) -> Iterator[Part]:
    """Each <xliff:g> is one word, with all that it holds."""
    held = list[str]()
    for part in parts:
        is_edge = isinstance(part, Inline) and bool(_NOT_TRANSLATED.match(part.raw))
        if not (held or is_edge):
            yield part
            continue
        held.append(_as_text(part) if isinstance(part, str) else part.raw)
        if isinstance(part, Inline) and is_edge and part.kind is not Kind.OPEN:
            in_turn = any(re.search(r"%(?!\d+\$)", text) for text in held[1:])
            yield Inline(Kind.POSITIONAL if in_turn else Kind.WORD, "".join(held))
            held = []


def _escaped(text: str) -> str:
    return text.translate(str.maketrans(_ESCAPES))


def _as_text(text: str) -> str:
    return html.escape(_escaped(text), quote=False)


def _as_data(text: str) -> str:
    text = re.sub("^ | $", r"\\u0020", _escaped(text))
    return "<![CDATA[" + text.replace("]]>", "]]]]><![CDATA[>") + "]]>"
