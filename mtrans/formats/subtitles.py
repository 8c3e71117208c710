"""SRT and WebVTT. A segment is what one speaker says in a cue, or until the sentence ends."""

import re
from collections.abc import Iterator
from functools import partial
from html import escape, unescape

import regex

from mtrans.formats.document import Document, Edit, File, Spans, Text
from mtrans.segments.fragment import Part, split
from mtrans.segments.inlines import tag_inline
from mtrans.segments.layout import Layout
from mtrans.segments.segment import Segment

_LINE = re.compile(r"([^\r\n]*)(?:\r*\n|\r|$)")
_TIME = r"(?:\d+:)?\d+:\d+(?:[,.]\d+)?"
_TIMES = re.compile(rf"\s*{_TIME}[ \t]*-->[ \t]*{_TIME}(?!\S)")
_LIKE_TIMES = re.compile(
    r"\s*\d+:\d+\S*\s*\S{0,3}>\s*\d+:|\s*\d+:\d+:\d+[,.]\d+\s|\S*\s*-->\s*\d+:"
)
_NO_CUE = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)(?!\S)")
_TAG = re.compile(r"</?[a-zA-Z\d][^<>\r\n]*>|\{(?:\\|[a-zA-Z]:)[^{}\r\n]*\}")
_SPEAKER = re.compile(
    rf"\s*(?:(?:{_TAG.pattern})*(?:[-–—](?![-\d])|>>|&gt;&gt;)[ \t]*|<v[ .][^<>]*>)"
)
_NOTE = r"(?:[♪♫♬♩]|#(?!\w))"
_SUNG = regex.compile(rf"\s*(?:{_TAG.pattern}|[- ])*+(?:(?P<note>{_NOTE})|(?P<capital>\p{{Lu}}))?")
_SUNG_END = regex.compile(rf"(?r){_NOTE}(?:{_TAG.pattern}|\s)*")
_SOUND = regex.compile(r"\[[^\[\]]*+\]|\([^()]*+\)")
_NAMED = regex.compile(r"\p{Lu}[\p{Lu}\d .'#-]{1,30}+: |\[")  # a speaker, or a sound
_RUNS_ON = regex.compile(r"[\w,;]\0\p{Ll}")
_ENDS = re.compile("[.!?…]")
_MOST_CUES = 4
_LIKE_MARKUP = re.compile(r"<(?=[/a-zA-Z])|(?<=--)>|(?<=\{)\\")


def read(file: File) -> Document:
    text = Text(file)
    is_vtt = text.content.startswith("WEBVTT")
    sentences = []
    for spans in _sentences(text.content, _speeches(text, is_vtt)):
        words = text.line_end.join(text.content[start:end] for start, end in spans)
        text.check_length(len(words), spans[0][0])
        segment = Segment(_parts(words, is_vtt), text.place(spans[0][0]), Layout.WRAPPED)
        sentences.append((spans, segment))

    def edits() -> Iterator[Edit]:
        for spans, segment in sentences:
            if segment.is_changed:
                new = segment.written(partial(escape, quote=False) if is_vtt else _as_srt)
                yield from _shared_out(new, spans, text)

    segments = [segment for _, segment in sentences]
    placed = [(start, end, segment) for spans, segment in sentences for start, end in spans]
    return Document(segments, lambda: text.edited(edits()), spans=Spans(text, placed, edits))


def _sentences(content: str, speeches: list[list[int]]) -> Iterator[list[list[int]]]:
    """Cues are joined if a sentence plainly runs through them, and soon ends."""
    chain: list[list[int]] = []
    for (start, end), following in zip(speeches, [*speeches[1:], [0, 0]], strict=False):
        chain.append([start, end])
        words, after = content[start:end], content[following[0] : following[1]]
        is_same_speaker = content[following[0] - 1] in "\r\n" and not _TAG.search(words + after)
        if not (is_same_speaker and _RUNS_ON.match(f"{words[-1:]}\0{after[:1]}")):
            is_whole = len(chain) <= _MOST_CUES and _ENDS.search(words[-3:])
            yield from [chain] if is_whole else ([span] for span in chain)
            chain = []


def _shared_out(new: str, spans: list[list[int]], text: Text) -> Iterator[Edit]:
    """Each cue gets as many lines as it had. If there are too few words, each shows them all."""
    lines = re.split(r"[\r\n]+", new)
    counts = [len(re.split(r"[\r\n]+", text.content[start:end])) for start, end in spans]
    is_shared = len(spans) > 1 and len(lines) == sum(counts)
    for (start, end), count in zip(spans, counts, strict=True):
        yield start, end, text.line_end.join(lines[:count]) if is_shared else new
        del lines[:count]


def _speeches(text: Text, is_vtt: bool) -> list[list[int]]:
    """Where each starts and ends. In SRT, players let a cue go on after a blank line."""
    lines = list(_LINE.finditer(text.content))
    speeches: list[list[int]] = []
    in_cue = in_note = goes_on = is_sung = False
    last = ""
    for line, following in zip(lines, [*(line[1] for line in lines[1:]), ""], strict=True):
        words = line[1]
        if not words.strip():
            in_cue, in_note, goes_on = in_cue and not (is_vtt and not words), False, False
        elif _TIMES.match(words):
            in_cue, in_note, goes_on = True, False, False
        elif in_note or (is_vtt and not in_cue and _NO_CUE.match(words)):
            in_note = True
        elif _LIKE_TIMES.match(words) and (
            not last or not in_cue or "-->" in words or last.isdigit()
        ):
            text.refuse(line.start(), "a cue's times are written 00:00:01,000 --> 00:00:03,500")
        elif (words.strip().isdigit() or not in_cue) and _is_like_times(following):
            pass  # the cue's number or id
        elif not in_cue or (not last and words.strip().isdigit() and following.strip()):
            text.refuse(line.start(), "a cue needs a line of times, such as 00:01.0 --> 00:03.5")
        elif (
            (speaker := _SPEAKER.match(words))
            or not goes_on
            or _starts_verse(last, words, is_sung)
            or _is_apart(last, words)
        ):
            speeches.append([line.start() + (speaker.end() if speaker else 0), line.end(1)])
            goes_on, is_sung = True, bool(_SUNG.match(words)["note"]) or (is_sung and goes_on)
        else:
            speeches[-1][1] = line.end(1)
            text.check_length(line.end(1) - speeches[-1][0], speeches[-1][0])
        last = words.strip()
    return speeches


def _starts_verse(last: str, line: str, is_sung: bool) -> bool:
    """Notes mark what is sung. A line of it that starts in lower case is only wrapped."""
    starts = _SUNG.match(line)
    if starts["note"] or _SUNG_END.match(last):
        return True
    return is_sung and bool(starts["capital"])


def _is_apart(last: str, line: str) -> bool:
    """A sound has its line, as `[door slams]` does, and a speaker's name starts one."""
    last, line = (_TAG.sub("", each).strip() for each in (last, line))
    if _SOUND.fullmatch(last.lstrip("- ")) or _NAMED.match(line):
        return True
    return bool(_SOUND.fullmatch(line) and not last[-1:].isalpha())


def _is_like_times(line: str) -> bool:
    return bool(_TIMES.match(line) or _LIKE_TIMES.match(line))


def _parts(speech: str, is_vtt: bool) -> Iterator[Part]:
    return split(speech, _TAG, tag_inline, unescape if is_vtt else str)


def _as_srt(words: str) -> str:
    """SRT has no escapes, so what would be markup is written with look-alikes."""
    return _LIKE_MARKUP.sub(lambda found: {"<": "‹", ">": "›", "\\": "∖"}[found[0]], words)
