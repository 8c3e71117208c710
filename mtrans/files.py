"""Where files live, reading their bytes, and writing them whole or not at all."""

import errno
import hashlib
import io
import os
import re
import shutil
import sys
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, BinaryIO, cast

from mtrans.errors import UserError

_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
_OTHER_ARCHIVES = (".zip", ".7z", ".rar", ".tar", ".tgz", ".lz4", ".lzma", ".br")
_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)
_TEMPORARY = re.compile(r"\.(.*)\.[0-9a-f]{8}\.draft")
_DAY = 24 * 3600
Paths = str | Path | Sequence[str | Path]


def as_list(paths: Paths) -> list[str | Path]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def cache_dir() -> Path:
    if chosen := os.environ.get("MTRANS_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "mtrans"


def require_file(path: Path) -> Path:
    if not path.is_file():
        raise UserError(f"{path}: {'not a regular file' if path.exists() else 'no such file'}.")
    return path


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def sha256_of_folder(folder: Path, leave_out: str = "") -> str:
    paths = sorted(folder.rglob("[!.]*"))  # without what file managers drop there
    return _sha256_of_sums(sha256(p) for p in paths if p.is_file() and p.name != leave_out)


def sha256_of_contents(contents: Mapping[str, bytes]) -> str:
    """That which their folder will have."""
    return _sha256_of_sums(hashlib.sha256(contents[name]).hexdigest() for name in sorted(contents))


def _sha256_of_sums(sums: Iterable[str]) -> str:
    return hashlib.sha256(" ".join(sums).encode()).hexdigest()


def write_contents(folder: Path, contents: Mapping[str, bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        write_atomically(folder / name, content)


def plain_suffix(path: Path) -> str:
    """The suffix that tells a file's format: .csv for PAIRS.CSV.gz."""
    name = Path(path.name.lower())
    return Path(name.stem).suffix if name.suffix in _COMPRESSED else name.suffix


def files_under(folder: Path, suffixes: Collection[str] | None) -> list[Path]:
    """In a fixed order, and without hidden files and folders, or Office's lock files."""
    found = _walk(folder, [])
    return sorted(path for path in found if suffixes is None or plain_suffix(path) in suffixes)


def _walk(folder: Path, above: list[Path]) -> Iterator[Path]:
    """A link to a folder is followed, unless it leads back up."""
    real = folder.resolve()
    if any(passed.is_relative_to(real) for passed in above):
        return
    for path in folder.iterdir():
        if not path.name.startswith((".", "~$")):
            yield from _walk(path, [*above, real]) if path.is_dir() else [path]


@contextmanager
def open_bytes(path: Path | None) -> Iterator[io.BufferedIOBase]:
    """The bytes of a file, unpacked if its name says so, or of standard input for None."""
    if path is None:
        if sys.stdin is None:
            raise UserError("Standard input is closed. Name a file, or pipe text in.")
        yield cast(io.BufferedIOBase, sys.stdin.buffer)
        return
    if not path.exists() or path.is_dir():
        raise UserError(f"{path}: {'a folder, not a file' if path.exists() else 'no such file'}.")
    with path.open("rb") as file, _packed_as_named(file, path, "rb") as plain:
        yield file if plain is file else io.BufferedReader(_Unpacked(plain, path))


def _packed_as_named(file: BinaryIO, path: Path, mode: str) -> AbstractContextManager[BinaryIO]:
    if (suffix := path.suffix.lower()) not in _COMPRESSED:
        return nullcontext(file)
    from xopen import xopen

    return xopen(file, cast(Any, mode), compresslevel=6, threads=0, format=suffix[1:])


class _Unpacked(io.RawIOBase):
    def __init__(self, plain: Any, path: Path) -> None:
        self._plain, self._path = plain, path

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return self._plain.readinto(buffer)
        except Exception as error:  # each library has errors of its own for damaged data
            kind = self._path.suffix.lower()[1:].replace("gz", "gzip")
            raise UserError(f"{self._path}: not a whole {kind} file ({error}).") from None


@contextmanager
def atomic_file(path: Path, as_is: bool = False) -> Iterator[BinaryIO]:
    """A file that takes the name `path` only once all of it is on the disk.

    It is compressed if its name says so, unless it is to be written `as_is`.
    """
    if not as_is and path.suffix.lower() in _OTHER_ARCHIVES:
        raise UserError(f"{path}: mtrans compresses only as {', '.join(_COMPRESSED)}.")
    with ExitStack() as stack:
        stack.enter_context(naming_faults(path))
        file: BinaryIO
        if (descriptor := _descriptor_named(path)) is not None:  # the shell has opened it
            file = stack.enter_context(os.fdopen(os.dup(descriptor), "wb"))
        elif path.exists() and not path.is_file():  # a device or a pipe must not be replaced
            file = stack.enter_context(path.open("wb"))
        else:
            file = stack.enter_context(_replacing(path))
        yield file if as_is else stack.enter_context(_packed_as_named(file, path, "wb"))


class _Unchanged(Exception):
    pass


@contextmanager
def rewritten(path: Path) -> Iterator[BinaryIO]:
    """As `atomic_file`, but a file that has that content already is not touched."""
    with suppress(_Unchanged), atomic_file(path) as file:
        yield (new := io.BytesIO())
        if path.is_file() and not is_stream(path):
            with suppress(UserError), open_bytes(path) as old:
                if old.read() == new.getvalue():
                    raise _Unchanged
        file.write(new.getvalue())


def is_stream(path: Path) -> bool:
    """Whether it is written as it stands, and not replaced."""
    return _descriptor_named(path) is not None or (path.exists() and not path.is_file())


def _descriptor_named(path: Path) -> int | None:
    """1 for /dev/stdout. To replace the file behind it would undo the shell's `>>`."""
    while path.exists():
        if path.name.isdigit() and path.parent.resolve() == Path("/dev/fd").resolve():
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    if not path.parent.is_dir():
        raise UserError(f"{path}: the folder {path.parent} does not exist.")
    real = Path(os.path.realpath(path))  # write through a symbolic link
    with _temporary_for(real, Path.touch, shown=path) as temporary, temporary.open("wb") as file:
        if real.exists():
            shutil.copymode(real, temporary)
        yield file
        file.flush()
        os.fsync(file.fileno())


def write_atomically(path: Path, content: bytes | str, as_is: bool = False) -> None:
    with atomic_file(path, as_is) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def require_unused(out: Path) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise UserError(f"{out} already exists. Remove it, or choose another --out.")


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """An empty folder that takes the name `path` once it has been filled."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with naming_faults(path), _temporary_for(path, Path.mkdir, shown=path) as temporary:
        yield temporary


@contextmanager
def naming_faults(path: Path) -> Iterator[None]:
    """The system does not say which file it was writing when the disk became full."""
    try:
        yield
    except OSError as error:
        if error.filename is None and error.errno in _DISK_FAULTS:
            error.filename = str(path)
        raise


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def remove_temporaries(folder: Path) -> None:
    """Clear away what killed writers left in a folder that the caller has locked."""
    for temporary in list(folder.rglob(".*.draft")):
        remove(temporary)


@contextmanager
def _temporary_for(path: Path, create: Callable[[Path], None], shown: Path) -> Iterator[Path]:
    """A hidden file or folder that replaces `path` if all goes well, and that no error names."""
    temporary = path.with_name(f".{path.name[:50]}.{os.urandom(4).hex()}.draft")
    _remove_abandoned(path)
    try:
        create(temporary)
    except OSError as error:
        problem = f"cannot write in its folder ({error.strerror})"
        raise OSError(error.errno, problem, str(shown)) from None
    try:
        with _held(temporary):
            yield temporary
            temporary.replace(path)
    except OSError as error:
        if error.filename:
            error.filename = str(error.filename).replace(str(temporary), str(shown))
        raise
    finally:
        with suppress(OSError):
            remove(temporary)


def _remove_abandoned(path: Path) -> None:
    """Those of this name at once. Others wait a day: not every cluster shares its locks."""
    with suppress(OSError):
        for found in filter(None, map(_TEMPORARY.fullmatch, os.listdir(path.parent))):  # noqa: PTH208
            temporary = path.with_name(found[0])
            with suppress(OSError), _held(temporary) as is_abandoned:
                is_due = (
                    found[1] == path.name[:50] or temporary.stat().st_mtime < time.time() - _DAY
                )
                if is_abandoned and is_due:
                    remove(temporary)


@contextmanager
def _held(temporary: Path) -> Iterator[bool]:
    """Whether a lock was to be had. The system lets go of it when a process is killed."""
    with ExitStack() as stack:
        try:
            import fcntl

            descriptor = os.open(temporary, os.O_RDONLY | os.O_NONBLOCK)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_held = True
        except (ImportError, OSError):
            is_held = False
        yield is_held
