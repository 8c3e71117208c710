import gzip
import lzma
from types import SimpleNamespace

import pytest

from mtrans import UserError
from mtrans.lines import read_blocks, read_lines, tidy
from tests.helpers import INPUTS

CLEAN = ["A man rides a bicycle.", "Two women sit outside a café.", "A dog runs on the beach."]


@pytest.mark.parametrize("name", ["clean", "notepad", "utf16", "inner-breaks"])
def test_files_as_people_save_them(name):
    assert [tidy(line) for line in read_lines(INPUTS / "translate" / f"{name}.txt")] == CLEAN


def test_a_wrong_encoding_names_the_line_and_the_fix():
    path = INPUTS / "translate" / "cp1252.txt"
    with pytest.raises(UserError, match=r"cp1252.txt:2: .*--encoding"):
        list(read_lines(path, "utf-8"))
    with pytest.raises(UserError, match=r"cp1252.txt:2: .*Save it as UTF-8"):
        list(read_lines(path))
    assert list(read_lines(path, "cp1252")) == CLEAN


@pytest.mark.parametrize(
    "name", ["latin-1", "latin_1", "utf-8-sig", "utf_8", "utf-16-le", "mac_roman", "cp850", "cp437"]
)
def test_pythons_names_for_encodings(tmp_path, name):
    (path := tmp_path / "a.txt").write_text("\n".join(CLEAN), name)
    assert list(read_lines(path, name)) == CLEAN


@pytest.mark.parametrize("name", ["klingon", "hex", "rot13", "\0"])
def test_what_is_no_encoding(name):
    with pytest.raises(UserError, match="Unknown encoding"):
        list(read_lines(INPUTS / "translate" / "clean.txt", name))


@pytest.mark.parametrize(("times", "last"), [(1, ""), (1, "\r"), (5000, "\r")])
def test_a_file_with_no_line_feed_ends_its_lines_in_cr(tmp_path, times, last):
    (path := tmp_path / "mac.txt").write_bytes(("\r".join(CLEAN * times) + last).encode())
    assert list(read_lines(path)) == CLEAN * times


def test_lines_and_faults_far_into_a_file(tmp_path):
    (path := tmp_path / "long.txt").write_bytes("café\r\n".encode() * 100_000)
    assert list(read_lines(path)) == ["café"] * 100_000
    path.write_bytes(path.read_bytes() + b"caf\xe9\n")
    with pytest.raises(UserError, match=":100001:"):
        list(read_lines(path))


def test_accents_are_composed_and_invisible_things_dropped():
    assert tidy("\x1b[32mcafe\u0301\x1b[0m\u00a0 au\u00adlait") == "café aulait"
    assert tidy("\u202abi\u2060cy\u200ecle\ufffe\u202c") == "bicycle"
    assert tidy(joined := "می\u200cروم 👩\u200d💻") == joined


def test_an_endless_line_is_refused_at_once(monkeypatch):
    endless = SimpleNamespace(read1=lambda size: b"a" * size)
    monkeypatch.setattr("sys.stdin", SimpleNamespace(buffer=endless))
    with pytest.raises(UserError, match="standard input:1: the line is longer than 100,000"):
        next(read_blocks(None))


def test_a_first_line_shorter_than_a_bom_is_not_held_back(monkeypatch):
    arrivals = [b"\n"]
    pipe = SimpleNamespace(read1=lambda _: arrivals.pop())
    monkeypatch.setattr("sys.stdin", SimpleNamespace(buffer=pipe))
    assert next(read_blocks(None)) == [""]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("cut.gz", gzip.compress(b"one\n" * 100, mtime=0)[:-9], "not a whole gzip file"),
        ("plain.gz", b"one\n", "not a whole gzip file"),
        ("cut.xz", lzma.compress(b"one\n" * 100)[:-9], "not a whole xz file"),
        ("plain.bz2", b"one\n", "not a whole bz2 file"),
        ("plain.zst", b"one\ntwo\n", "not a whole zst file"),
    ],
)
def test_unreadable_files(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UserError, match=message):
        list(read_lines(tmp_path / name))


def test_a_closed_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", None)
    with pytest.raises(UserError, match="Standard input is closed"):
        next(read_blocks(None))
