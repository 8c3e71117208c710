"""The file of records in an output folder. It is sorted and names no place outside, for git."""

import re
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from mtrans.errors import UserError
from mtrans.files import cache_dir, write_atomically
from mtrans.updates.matching import common
from mtrans.updates.record import Record, digest, started

NAME = ".mtrans-record"
_HEADER = "# mtrans record 1. It tells corrections from machine text: commit it with these files."
_CONFLICT = re.compile(r"([<|=>])\1{6}(?: .*)?")
_SIDES = {"<": (0,), "|": (), "=": (1,), ">": (0, 1)}


class RecordFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._content = self._read()
        self.records = _parsed(self._content, path)
        self._changes: dict[str, Record | None] = {}

    def put(self, name: str, record: Record | None) -> None:
        if record != self.records.get(name):
            self._changes[name] = record
            self.records.pop(name, None)
            self.records |= {name: record} if record else {}

    def save(self) -> None:
        """Another run may have written to it meanwhile, for other files of the folder."""
        if not self._changes:
            return
        from filelock import FileLock

        self.path.parent.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            with suppress(OSError):  # the cache may be read-only
                stack.enter_context(FileLock(cache_dir() / "locks" / digest(self.path.absolute())))
            content = self._read()
            known = self.records if content == self._content else _parsed(content, self.path)
            self.records = {name: one for name, one in (known | self._changes).items() if one}
            parts = ("\n".join(one.lines(name)) for name, one in sorted(self.records.items()))
            self._content = "\n\n".join([_HEADER, *parts]) + "\n"
            line_end = "\r\n" if "\r\n" in content else "\n"
            write_atomically(self.path, self._content.replace("\n", line_end))
        self._changes = {}

    def _read(self) -> str:
        return self.path.read_bytes().decode("utf-8-sig", "replace") if self.path.exists() else ""


def _parsed(content: str, path: Path) -> dict[str, Record]:
    """Both sides of a conflict that git has left in it are read."""
    versions: tuple[list[tuple[int, str]], ...] = [], []
    sides = _SIDES[">"]
    for number, line in enumerate(map(str.strip, content.split("\n")), 1):
        if marker := _CONFLICT.fullmatch(line):
            sides = _SIDES[marker[1]]
        elif line and not line.startswith("#"):
            for side in sides:
                versions[side].append((number, line))
    ours = _records(versions[0], path)
    theirs = ours if versions[0] == versions[1] else _records(versions[1], path)
    return theirs | {name: united(one, theirs.get(name, one)) for name, one in ours.items()}


def _records(lines: list[tuple[int, str]], path: Path) -> dict[str, Record]:
    records: dict[str, Record] = {}
    record, twice = None, []
    for number, line in lines:
        try:
            if record and not line.startswith("file "):
                record.read(line)
                continue
            name, record = started(line)
            if Path(name).is_absolute() or ".." in Path(name).parts:
                raise ValueError(name)
            if record.replaced and name in records:
                records[name].previous = record
            elif records.setdefault(name, record) is not record:
                twice.append((name, record))
        except ValueError:
            raise UserError(
                f"{path}:{number}: this line is damaged, or a later mtrans wrote it. Restore the "
                "file. If you move it away instead, all translations count as up to date."
            ) from None
    return records | {name: united(records[name], record) for name, record in twice}


def united(ours: Record, theirs: Record) -> Record:
    if ours == theirs:
        return ours
    entries, done = [], (0, 0)
    sources = ([entry.source for entry in side.entries] for side in (ours, theirs))
    for one, other in [*common(*sources), (len(ours.entries), len(theirs.entries))]:
        entries += theirs.entries[done[1] : other] + ours.entries[done[0] : one + 1]
        done = one + 1, other + 1
    messages = theirs.messages | ours.messages
    for key in ours.messages.keys() & theirs.messages.keys():
        both = ours.messages[key], theirs.messages[key]
        messages[key] = max(both, key=lambda trace: trace.is_human)
        if both[0].source != both[1].source:  # then it is adopted, as a person's
            del messages[key]
        elif both[0].output != both[1].output:  # so whichever the file has is no new edit
            messages[key] = messages[key]._replace(is_outdated=False)
    return replace(
        ours,
        source="",
        is_edited=True,
        entries=entries,
        messages=messages,
        pairs=theirs.pairs | ours.pairs,
        doubts=theirs.doubts | ours.doubts,
        asides=list(dict.fromkeys(ours.asides + theirs.asides)),
        is_united=True,
        previous=None,
    )
