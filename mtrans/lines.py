"""Text files as lines. Only a line feed ends a line, so that files stay aligned."""

import codecs
import io
import re
import unicodedata
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import webencodings

from mtrans.errors import UserError
from mtrans.files import open_bytes

MAX_LINE_CHARACTERS = 100_000
NAME_IT = "Name its encoding, for example with --encoding cp1252."
_BLOCK_BYTES = 1 << 17
# Terminal colours, control characters but for spaces, soft hyphens, zero-width spaces, word
# joiners, marks of direction, stray BOMs and non-characters. U+200C and U+200D are part of the
# spelling of Persian, of Indic scripts and of emoji, and stay.
_INVISIBLE = re.compile(
    r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u034f\u061c\u200b\u200e\u200f"
    r"\u202a-\u202e\u2060-\u206f\ufdd0-\ufdef\ufeff\ufff9-\ufffb\ufffe\uffff\ud800-\udfff]"
)


def tidy(text: str) -> str:
    """Composed accents, nothing invisible, and one plain space for each run of white space."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def read_text(path: Path | None, encoding: str | None = None) -> str:
    """All of a file, or of standard input for None, with its line ends as they are."""
    return "".join(read_chunks(path, encoding))


def read_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    return chain.from_iterable(read_blocks(path, encoding))


def read_checked_blocks(path: Path | None, encoding: str) -> tuple[Iterator[list[str]], int | None]:
    """A file is read through once, to find its faults first and count its lines. A pipe is not."""
    is_pipe = path is None or (path.exists() and not path.is_file() and not path.is_dir())
    count = None if is_pipe else sum(map(len, read_blocks(path, encoding)))
    return read_blocks(path, encoding), count


def read_blocks(path: Path | None, encoding: str | None = None) -> Iterator[list[str]]:
    """Lines in lists of bounded size, each given as soon as its bytes have arrived."""
    done, unfinished = 0, ""
    for chunk in _with_line_feeds(read_chunks(path, encoding)):
        *lines, unfinished = (unfinished + chunk).split("\n")
        refuse_long_lines([*lines, unfinished], path or "standard input", done)
        if lines:
            done += len(lines)
            yield [line.removesuffix("\r") for line in lines]
    if unfinished:
        yield [unfinished.removesuffix("\r")]


def _with_line_feeds(chunks: Iterator[str]) -> Iterator[str]:
    """Where a text has no line feed for as long as a line may be, CR is what ends its lines."""
    start = ""
    for chunk in chunks:
        start += chunk
        if "\n" in chunk or len(start) > MAX_LINE_CHARACTERS:
            break
    chunks = chain([start], chunks)
    if "\n" in start[:MAX_LINE_CHARACTERS]:
        yield from chunks
    else:
        line_ends = io.IncrementalNewlineDecoder(None, translate=True)
        yield from map(line_ends.decode, chunks)
        yield line_ends.decode("", final=True)


def read_chunks(path: Path | None, encoding: str | None = None) -> Iterator[str]:
    """The text as it arrives. With no `encoding` it is UTF-8, and the user cannot name another."""
    decoder = webencodings.IncrementalDecoder(find_encoding(encoding or "utf-8"), errors="strict")
    done = 0
    with open_bytes(path) as file:
        while True:
            block = file.read1(_BLOCK_BYTES)
            # The decoder waits for three bytes to see a BOM, and a pipe's first line may be less.
            flush = not block or (len(block) < 3 and block.endswith(b"\n") and done == 0)
            try:
                chunk = decoder.decode(block, flush)
            except UnicodeDecodeError as error:
                line = done + error.object[: error.start].count(b"\n") + 1
                problem = f"{path or 'standard input'}:{line}: not {decoder.encoding.name} text."
                raise UserError(
                    f"{problem} {NAME_IT if encoding else 'Save it as UTF-8.'}"
                ) from None
            done += chunk.count("\n")
            yield chunk
            if not block:
                return


def find_encoding(name: str) -> webencodings.Encoding:
    """By the name that browsers know, or else by Python's."""
    if found := webencodings.lookup(name):
        return found
    try:
        "a".encode(name)  # Python also has codecs that are not for text, such as hex
    except (LookupError, ValueError):
        raise UserError(f"Unknown encoding {name!r}. Use a name such as cp1252 or gbk.") from None
    codec = codecs.lookup(name)
    return webencodings.lookup(codec.name) or webencodings.Encoding(codec.name, codec)


def refuse_long_lines(lines: list[str], name: Path | str, lines_before: int) -> None:
    for number, line in enumerate(lines, lines_before + 1):
        if len(line) > MAX_LINE_CHARACTERS:
            raise UserError(
                f"{name}:{number}: the line is longer than {MAX_LINE_CHARACTERS:,} characters. "
                "Put each sentence or paragraph on a line of its own."
            )
