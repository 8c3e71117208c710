"""Text files as lines. Only a line feed ends a line, so that files stay aligned."""

import gzip
import io
import re
import sys
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import cast

import webencodings

from mtrans.errors import UserError

MAX_LINE_CHARACTERS = 100_000
_BLOCK_BYTES = 1 << 17
# Terminal colours, control characters but for spaces, soft hyphens, zero-width spaces, stray BOMs.
_INVISIBLE = re.compile(
    r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\ufeff\ud800-\udfff]"
)


def tidy(text: str) -> str:
    """Composed accents, nothing invisible, and one plain space for each run of white space."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


@contextmanager
def open_bytes(path: Path | None) -> Iterator[io.BufferedIOBase]:
    """The bytes of a file, unzipped if it is named .gz, or of standard input for None."""
    if path is None:
        yield cast(io.BufferedIOBase, sys.stdin.buffer)
        return
    if not path.exists() or path.is_dir():
        raise UserError(f"{path}: {'a folder, not a file' if path.exists() else 'no such file'}.")
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UserError(f"{path}: not a whole gzip file ({error}).") from None


def read_lines(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    return chain.from_iterable(read_blocks(path, encoding))


def read_checked_blocks(path: Path | None, encoding: str) -> tuple[Iterator[list[str]], int | None]:
    """A file is read through once, to find its faults first and count its lines. A pipe is not."""
    is_pipe = path is None or (path.exists() and not path.is_file() and not path.is_dir())
    count = None if is_pipe else sum(map(len, read_blocks(path, encoding)))
    return read_blocks(path, encoding), count


def read_blocks(path: Path | None, encoding: str = "utf-8") -> Iterator[list[str]]:
    """Lines in lists of bounded size, each given as soon as its bytes have arrived."""
    name = path or "standard input"
    if webencodings.lookup(encoding) is None:
        raise UserError(f"Unknown encoding {encoding!r}. Use a name such as cp1252 or gbk.")
    decoder = webencodings.IncrementalDecoder(encoding, errors="strict")
    done, unfinished = 0, ""
    with open_bytes(path) as file:
        while True:
            block = file.read1(_BLOCK_BYTES)
            # The decoder waits for three bytes to see a BOM, and a pipe's first line may be less.
            flush = not block or (len(block) < 3 and block.endswith(b"\n") and done == 0)
            try:
                *lines, unfinished = (unfinished + decoder.decode(block, flush)).split("\n")
            except UnicodeDecodeError as error:
                line = done + error.object[: error.start].count(b"\n") + 1
                raise UserError(
                    f"{name}:{line}: not {decoder.encoding.name} text. "
                    "Name its encoding, for example with --encoding cp1252."
                ) from None
            refuse_long_lines([*lines, unfinished], name, done)
            if not block and unfinished:
                if done == 0 and "\r" in unfinished.strip() and unfinished.endswith("\r"):
                    raise UserError(f"{name}: its lines end in CR alone. Save it with LF or CRLF.")
                lines.append(unfinished)
            if lines:
                done += len(lines)
                yield [line.removesuffix("\r") for line in lines]
            if not block:
                return


def refuse_long_lines(lines: list[str], name: Path | str, lines_before: int) -> None:
    for number, line in enumerate(lines, lines_before + 1):
        if len(line) > MAX_LINE_CHARACTERS:
            raise UserError(
                f"{name}:{number}: the line is longer than {MAX_LINE_CHARACTERS:,} characters. "
                "Put each sentence or paragraph on a line of its own."
            )
