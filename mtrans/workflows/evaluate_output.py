"""The folder in which `evaluate` saves each set's lines, for other programs to score."""

import hashlib
import logging
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from mtrans import files
from mtrans.errors import UserError
from mtrans.store.folder import ModelDir

log = logging.getLogger(__name__)
_RECORD = ".mtrans-evaluate"  # the checksums of what was saved here, which alone may be replaced


class Output:
    def __init__(
        self, folder: Path, sets: Mapping[str, Sequence[list[str]]], inputs: Sequence[Path]
    ) -> None:
        """A set is its sources and then its references. Any fault shows before the work."""
        self._folder, self._sets, self._inputs = folder, sets, inputs
        if folder.exists() and not folder.is_dir():
            raise UserError(f"{folder} is a file. --output names a folder.")
        for above in (folder.resolve(), *folder.resolve().parents):
            if ModelDir(above).manifest_file.exists() and ModelDir(above).tokenizer.exists():
                raise UserError(f"{folder} is in a model's folder. Choose another --output.")
        if len({_stem(name).casefold() for name in sets}) < len(sets):
            raise UserError("Two of the sets would be saved under one name. Rename one's file.")
        for name in sets:
            self._replaceable(name)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _RECORD).touch()

    def save(self, name: str, translations: list[str]) -> None:
        old, (sources, *references) = self._replaceable(name), self._sets[name]
        texts = {"src": sources, "hyp": translations}
        texts |= {f"ref{n if n > 1 else ''}": lines for n, lines in enumerate(references, 1)}
        for path in old:  # first, so that files of two runs never stand together
            path.unlink()
        for suffix, lines in texts.items():
            # Other programs would end a line at a carriage return.
            content = "".join(re.sub("[\r\n]", " ", line) + "\n" for line in lines).encode()
            with (self._folder / _RECORD).open("a", encoding="ascii") as record:
                print(hashlib.sha256(content).hexdigest(), file=record)
            files.write_atomically(self._folder / f"{_stem(name)}.{suffix}", content)
        log.info("The translations are in %s.hyp.", self._folder / _stem(name))

    def _replaceable(self, name: str) -> list[Path]:
        """The files that an earlier run saved for a set of this name."""
        record = self._folder / _RECORD
        own = record.read_text("ascii", "replace").split() if record.exists() else []
        is_its = re.compile(rf"{re.escape(_stem(name))}\.(src|hyp|ref\d*)", re.IGNORECASE).fullmatch
        found = [path for path in self._folder.glob("*") if is_its(path.name)]
        for path in found:
            if path.exists() and any(map(path.samefile, self._inputs)):
                raise UserError(f"{path} is read, so it cannot be saved. Choose another --output.")
            if path.is_symlink() or not path.is_file() or files.sha256(path) not in own:
                raise UserError(
                    f"{path} is not as `mtrans evaluate` saved it, and would be lost. Move it, or "
                    "choose another --output."
                )
        return found


def _stem(name: str) -> str:
    """Where two files have one name, a set is named by its path."""
    return re.sub(r"[/\\:]+", "_", name).lstrip("._") or "set"
