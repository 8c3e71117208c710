"""SRT and WebVTT. A segment is what one speaker says in one cue."""

import re
from collections.abc import Iterator
from html import escape, unescape

from mtrans.documents.document import Document, File, Text
from mtrans.documents.layout import Layout
from mtrans.documents.segments import Code, Kind, Part, Segment

_LINE = re.compile(r"([^\r\n]*)(?:\r*\n|\r|$)")
_TIME = r"(?:\d+:)?\d+:\d+(?:[,.]\d+)?"
_TIMES = re.compile(rf"\s*{_TIME}[ \t]*-->[ \t]*{_TIME}(?!\S)")
_LIKE_TIMES = re.compile(r"\s*\d+:\d+\S*\s*\S{0,3}>|\s*\d+:\d+:\d+[,.]\d+\s|\S*\s*-->\s*\d+:")
_NO_CUE = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)(?!\S)")
_TAG = re.compile(r"<(/?)([a-zA-Z]+|\d)[^<>\r\n]*>|\{(?:\\|[a-zA-Z]:)[^{}\r\n]*\}")
_SPEAKER = re.compile(
    rf"\s*(?:(?:{_TAG.pattern})*(?:[-–—](?![-\d])|>>|&gt;&gt;)[ \t]*|<v[ .][^<>]*>)"
)
_LIKE_MARKUP = re.compile(r"<(?=[/a-zA-Z])|(?<=--)>|(?<=\{)\\")


def read(file: File) -> Document:
    text = Text(file)
    is_vtt = text.content.startswith("WEBVTT")
    speeches = {
        (start, end): Segment(
            _parts(text.content[start:end], is_vtt), text.place(start), Layout.WRAPPED
        )
        for start, end in _speeches(text, is_vtt)
    }

    def write() -> bytes:
        changed = ((span, speech) for span, speech in speeches.items() if speech.is_changed)
        return text.edited((*span, _written(speech, is_vtt)) for span, speech in changed)

    return Document(list(speeches.values()), write)


def _speeches(text: Text, is_vtt: bool) -> list[list[int]]:
    """Where each starts and ends. In SRT, players let a cue go on after a blank line."""
    lines = list(_LINE.finditer(text.content))
    speeches: list[list[int]] = []
    in_cue = in_note = goes_on = False
    after_blank = True
    for line, following in zip(lines, [*(line[1] for line in lines[1:]), ""], strict=True):
        words = line[1]
        if not words.strip():
            in_cue, in_note, goes_on = in_cue and not (is_vtt and not words), False, False
        elif _TIMES.match(words):
            in_cue, in_note, goes_on = True, False, False
        elif in_note or (is_vtt and not in_cue and _NO_CUE.match(words)):
            in_note = True
        elif _LIKE_TIMES.match(words):
            text.refuse(line.start(), "a cue's times are written 00:00:01,000 --> 00:00:03,500")
        elif (words.strip().isdigit() or not in_cue) and _is_like_times(following):
            pass  # the cue's number or id
        elif not in_cue or (after_blank and words.strip().isdigit() and following.strip()):
            text.refuse(line.start(), "a cue needs a line of times, such as 00:01.0 --> 00:03.5")
        elif (speaker := _SPEAKER.match(words)) or not goes_on:
            speeches.append([line.start() + (speaker.end() if speaker else 0), line.end(1)])
            goes_on = True
        else:
            speeches[-1][1] = line.end(1)
        after_blank = not words.strip()
    return speeches


def _is_like_times(line: str) -> bool:
    return bool(_TIMES.match(line) or _LIKE_TIMES.match(line))


def _parts(speech: str, is_vtt: bool) -> Iterator[Part]:
    plain, done = unescape if is_vtt else str, 0
    for tag in _TAG.finditer(speech):
        kind = Kind.CLOSE if tag[1] else Kind.OPEN if (tag[2] or "").isalpha() else Kind.MARK
        yield from (plain(speech[done : tag.start()]), Code(kind, tag[0], (tag[2] or "").lower()))
        done = tag.end()
    yield plain(speech[done:])


def _written(speech: Segment, is_vtt: bool) -> str:
    def as_text(words: str) -> str:
        if is_vtt:
            return escape(words, quote=False)
        # SRT has no escapes, so what would be markup is written with look-alikes.
        return _LIKE_MARKUP.sub(lambda found: {"<": "‹", ">": "›", "\\": "∖"}[found[0]], words)

    return "".join(as_text(p) if isinstance(p, str) else p.markup for p in speech.parts())
