"""Writing files: whole or not at all, under a name that tells the truth."""

import errno
import io
import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest

from mtrans import UserError
from mtrans.files import atomic_file, atomic_folder, write_atomically
from mtrans.lines import read_lines
from tests.helpers import ROOT

MAGIC = {
    "gz": b"\x1f\x8b",
    "GZ": b"\x1f\x8b",
    "bz2": b"BZh",
    "xz": b"\xfd7zXZ",
    "zst": b"(\xb5/\xfd",
}


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "out.txt").write_text("old")
    with pytest.raises(io.UnsupportedOperation), atomic_file(path) as file:
        file.write(b"half")
        file.read()
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("out.txt", "old")]


@pytest.mark.parametrize("suffix", MAGIC)
def test_output_is_compressed_as_its_name_says(tmp_path, suffix):
    with atomic_file(path := tmp_path / f"z.txt.{suffix}") as file:
        file.write(b"one\n")
        file.flush()
        file.write(b"two\n")
    assert path.read_bytes().startswith(MAGIC[suffix])
    assert list(read_lines(path)) == ["one", "two"]


def test_an_archive_that_cannot_be_made_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"compresses only as \.gz"):
        write_atomically(tmp_path / "z.zip", "text")


@pytest.mark.parametrize("mode", ["ab", "wb"])
def test_a_descriptors_name_writes_where_the_shell_would(tmp_path, mode):
    with (log := tmp_path / "log").open(mode, buffering=0) as opened:
        opened.write(b"before\n")
        (link := tmp_path / "stdout").symlink_to(f"/dev/fd/{opened.fileno()}")
        write_atomically(link, "ours\n")
        opened.write(b"after\n")
    assert log.read_text() == "before\nours\nafter\n"


def test_a_killed_writers_draft_is_cleared_and_a_living_ones_is_not(tmp_path):
    program = "import os, pathlib; from mtrans.files import *\n"
    program += "with atomic_file(pathlib.Path('out.txt')), atomic_file(pathlib.Path('other')):"
    subprocess.run(
        [sys.executable, "-c", f"{program} os._exit(9)"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(ROOT)},
    )
    other, ours = sorted(tmp_path.glob(".*.draft"))
    with atomic_file(tmp_path / "out.txt") as slow:
        slow.write(b"slow")
        assert (ours.exists(), other.exists()) == (False, True)
        os.utime(other, (0, 0))
        write_atomically(tmp_path / "out.txt", "quick")
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("out.txt", "slow")]


def test_a_full_disk_is_reported_with_the_name_that_was_asked_for(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))  # the system refuses more
    try:
        with pytest.raises(OSError) as in_file:
            write_atomically(tmp_path / "out", bytes(200_000))
        with pytest.raises(OSError) as in_folder, atomic_folder(tmp_path / "made") as draft:
            write_atomically(draft / "part", bytes(200_000))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert in_file.value.filename == str(tmp_path / "out")
    assert in_folder.value.filename == str(tmp_path / "made" / "part")
    assert list(tmp_path.iterdir()) == []


def test_a_read_only_folder_is_reported_without_the_drafts_name(tmp_path, monkeypatch):
    def refuse(path):  # chmod would not stop root
        raise PermissionError(errno.EACCES, "Permission denied", str(path))

    monkeypatch.setattr(Path, "touch", refuse)
    with pytest.raises(PermissionError, match="cannot write in its folder") as error:
        write_atomically(tmp_path / "out.txt", "text")
    assert error.value.filename == str(tmp_path / "out.txt")
