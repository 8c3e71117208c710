"""Translate one text or standard input as it arrives, in memory that does not grow with it."""

import json
import sys
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

from tqdm import tqdm

from mtrans.translation.repair import Translation
from mtrans.translation.review import Summary
from mtrans.translation.translator import Translator


def answers(
    translator: Translator,
    blocks: Iterable[list[str]],
    n_best: int | None,
    as_json: bool,
    summary: Summary,
    **decoding: Any,
) -> Iterator[bytes]:
    count = 1 if n_best is None else n_best
    for block in translator.stream(blocks, count, on_line=summary.add_line, **decoding):
        lines = (_as_json(found) if as_json or n_best else found[0].text for found in block)
        yield "".join(f"{line}\n" for line in lines).encode()


def write_each(blocks: Iterable[bytes], sink: BinaryIO, total: int | None) -> None:
    hidden = not total or not sys.stderr.isatty() or sink.isatty()
    with tqdm(total=total, unit=" lines", disable=hidden, leave=False, delay=1) as bar:
        for block in blocks:
            sink.write(block)
            sink.flush()
            bar.update(block.count(b"\n"))


def _as_json(found: list[Translation]) -> str:
    entries = [{"text": text, "score": round(score, 5)} for text, score in found]
    return json.dumps(entries[0] | {"n_best": entries}, ensure_ascii=False)
