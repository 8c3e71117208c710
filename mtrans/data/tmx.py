"""Translation memories (TMX), read as a stream. Entities are refused, never expanded."""

from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn
from xml.parsers import expat

from mtrans.config.schema import DataConfig
from mtrans.data.columns import Columns, Record
from mtrans.errors import UserError
from mtrans.languages import find_language
from mtrans.lines import MAX_LINE_CHARACTERS, open_bytes

_FORMATTING_CODES = {"bpt", "ept", "it", "ph", "ut"}
_BLOCK_BYTES = 1 << 16


def read_tmx(path: Path, columns: Columns, data: DataConfig) -> Iterator[Record]:
    units = _Units(path)
    wanted = [str(column) for column in columns or (data.source, data.target)]
    seen: set[str] = set()
    any_pair = False
    for line, texts in units:
        seen.update(texts)
        labels = list(texts)
        source, target = (find_language(language, labels) for language in wanted)
        if source is None or target is None or source == target:
            yield line, "", ""
        else:
            any_pair = True
            yield line, texts[labels[source]], texts[labels[target]]
    if seen and not any_pair:
        raise UserError(
            f"{path}: no unit has both {wanted[0]} and {wanted[1]}. "
            f"Its languages are {', '.join(sorted(seen))}: give --from and --to."
        )


class _Units:
    """Each <tu> as its line number and its texts by language."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._open: list[str] = []
        self._finished: list[tuple[int, dict[str, str]]] = []
        self._texts: dict[str, str] = {}
        self._line, self._language = 0, ""
        self._parser = expat.ParserCreate()
        self._parser.buffer_text = True
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end
        self._parser.CharacterDataHandler = self._text
        self._parser.EntityDeclHandler = self._refuse_entity
        self._parser.SkippedEntityHandler = self._refuse_entity

    def __iter__(self) -> Iterator[tuple[int, dict[str, str]]]:
        with open_bytes(self._path) as file:
            while True:
                block = file.read(_BLOCK_BYTES)
                try:
                    self._parser.Parse(block, not block)
                except (expat.ExpatError, ValueError, LookupError) as error:
                    raise UserError(f"{self._path}: cannot be read as XML ({error}).") from None
                yield from self._finished
                self._finished.clear()
                if not block:
                    return

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._open.append(name)
        if name == "tu":
            self._line, self._texts = self._parser.CurrentLineNumber, {}
        elif name == "tuv":
            self._language = attributes.get("xml:lang") or attributes.get("lang", "")
            self._texts[self._language] = ""

    def _end(self, name: str) -> None:
        self._open.pop()
        if name == "tu":
            self._finished.append((self._line, self._texts))

    def _text(self, text: str) -> None:
        if "seg" in self._open and _FORMATTING_CODES.isdisjoint(self._open):
            self._texts[self._language] = self._texts.get(self._language, "") + text
            if len(self._texts[self._language]) > MAX_LINE_CHARACTERS:
                self._refuse(f"a segment is longer than {MAX_LINE_CHARACTERS:,} characters")

    def _refuse_entity(self, name: str, *_: object) -> NoReturn:
        self._refuse(f"the entity &{name}; is not expanded. Write its text in its place")

    def _refuse(self, problem: str) -> NoReturn:
        raise UserError(f"{self._path}:{self._parser.CurrentLineNumber}: {problem}.")
