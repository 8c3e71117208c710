"""Translate a file or standard input, one line out for each line in."""

import json
import os
import stat
import sys
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from tqdm import tqdm

from mtrans.errors import UserError
from mtrans.files import atomic_file
from mtrans.lines import read_checked_blocks
from mtrans.translation.repair import Translation
from mtrans.translation.translator import Translator


def translate(
    model: str | Path | Sequence[str | Path],
    path: str | Path = "-",
    output: str | Path = "-",
    *,
    n_best: int | None = None,
    as_json: bool = False,
    attention: str | Path | None = None,
    glossary: str | Path | Mapping[str, str] | None = None,
    engine: str = "auto",
    device: str = "auto",
    encoding: str = "utf-8",
    **decoding: Any,
) -> None:
    """A dash for a name is standard input or output. Several models make an ensemble."""
    models = [model] if isinstance(model, str | Path) else list(model)
    source, target = (None if str(name) == "-" else Path(name) for name in (path, output))
    blocks, count = read_checked_blocks(source, encoding)
    if attention:
        from mtrans.workflows.attention import draw_attention, lines_to_draw

        drawn = lines_to_draw(blocks, Path(attention))
        blocks = iter([drawn])
    with atomic_file(target) if target else nullcontext(sys.stdout.buffer) as sink:
        _refuse_own_output(source, sink)
        translator = Translator.load(models, glossary=glossary, engine=engine, device=device)
        if attention:
            draw_attention(Path(models[0]), translator, drawn, Path(attention), **decoding)
        hidden = not count or not sys.stderr.isatty() or sink.isatty()
        with tqdm(total=count, unit=" lines", disable=hidden, leave=False, delay=1) as bar:
            for block in translator.stream(blocks, 1 if n_best is None else n_best, **decoding):
                lines = (_as_json(found) if as_json or n_best else found[0].text for found in block)
                sink.write("".join(f"{line}\n" for line in lines).encode())
                sink.flush()
                bar.update(len(block))


def _refuse_own_output(source: Path | None, sink: Any) -> None:
    """With `FILE >> FILE`, each line that is written would be read again, without end."""
    with suppress(OSError, AttributeError):  # a stream that is closed, or has no file behind it
        read, written = source.stat() if source else os.fstat(0), os.fstat(sink.fileno())
        if stat.S_ISREG(read.st_mode) and os.path.samestat(read, written):
            raise UserError(
                f"{source or 'Standard input'} is also where the output is sent. "
                "Send it to another file, or replace the input with -o."
            )


def _as_json(found: list[Translation]) -> str:
    entries = [{"text": text, "score": round(score, 5)} for text, score in found]
    return json.dumps(entries[0] | {"n_best": entries}, ensure_ascii=False)
