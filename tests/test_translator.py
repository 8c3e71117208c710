"""The Python interface, on the frozen model of each format version."""

import json
import shutil

import pytest

from mtrans import Translator, UserError, evaluate
from mtrans.lines import read_lines
from mtrans.segments.fragment import Fragment, Inline, Kind
from tests.documents import Scripted
from tests.helpers import FROZEN

LINES = ["A man buys the hat.", "The woman reads a book."]
GERMAN = ["Ein Mann kauft den Hut.", "Die Frau liest ein Buch."]
SOURCES = list(read_lines(FROZEN / "splits" / "test.source"))[:40]


@pytest.mark.parametrize(
    "folder", sorted(FROZEN.parent.glob("format-?")), ids=lambda path: path.name
)
def test_every_format_version_opens_wherever_it_is_moved(folder, tmp_path):
    moved = shutil.copytree(folder, tmp_path / "moved")
    assert Translator.load(moved).translate(LINES) == GERMAN
    assert evaluate(moved, "test")["test"].bleu.value > 90


def test_lines_keep_their_order_and_blanks(translator):
    lines = ["", LINES[1], " \t", "3.", " ".join(LINES), "-"]
    assert translator.translate(iter(lines)) == ["", GERMAN[1], "", "3.", " ".join(GERMAN), "-"]
    assert translator.translate([]) == []
    with pytest.raises(TypeError):
        translator.translate(LINES[0])


@pytest.mark.parametrize("options", [{}, {"beam": 1}, {"sample": True}])
def test_the_batch_size_changes_nothing(translator, options):
    results = [translator.translate(SOURCES, batch_size=size, **options) for size in (1, 64)]
    assert results[0] == results[1]


def test_n_best_lists_are_ranked_and_begin_with_the_translation(translator):
    lines = [LINES[0], " ".join(LINES)]
    for found, best in zip(translator.n_best(lines, 8), translator.translate(lines), strict=True):
        texts, scores = zip(*found, strict=True)
        assert (texts[0], len(texts)) == (best, 8)
        assert list(scores) == sorted(scores, reverse=True)
        assert len(set(texts)) > 4


def test_sampling_is_seeded_and_differs_from_line_to_line(translator):
    first, again, other = (
        translator.translate(LINES * 5, temperature=2.0, seed=s) for s in (1, 1, 2)
    )
    assert first == again != other
    assert len(set(first)) > 2
    assert translator.translate(LINES, top_k=1) == translator.translate(LINES, beam=1)


def test_a_glossary_as_a_mapping():
    (line,) = Translator.load(FROZEN, glossary={"hat": "Zylinder"}).translate(LINES[:1])
    assert line.endswith(" Zylinder.")
    assert "Hut" not in line


def test_loops_and_empty_output_are_passed_over_or_repaired(translator):
    texts = ["Ein Mann kauft den Hut den Hut den Hut.", "", "Ein Mann kauft."]
    scripted = Scripted(translator._tokenizers.target, lambda _: "|".join(texts), 0).translator()
    found, (kept, *_) = scripted.n_best(["A man.", "The man man man."], 3)
    assert found == [("Ein Mann kauft.", -2), (GERMAN[0], -10), ("A man.", -11)]
    assert kept == (texts[0], 0)


def test_a_fragments_inlines_land_on_the_matching_words(translator):
    line = Fragment.of(["A ", Inline(Kind.OPEN), "man", Inline(Kind.CLOSE), " buys the hat."])
    results = list(translator.results([line, LINES[1], ""], with_confidence=True))
    texts = [str(line.with_text(result.text)) for result in results]
    assert texts == ["Ein <g1>Mann</g1> kauft den Hut.", GERMAN[1], ""]
    assert all(0.5 < result.confidence <= 1 and not result.reasons for result in results)


def test_protected_text_is_not_translated():
    assert Translator.load(FROZEN, protect="h.t").translate(LINES[:1])[0].endswith(" hat.")
    with pytest.raises(UserError, match="not a regular expression"):
        Translator.load(FROZEN, protect="(")


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[-20] ^= 1
    path.write_bytes(content)


def edit(old, new):
    return lambda path: path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("model.safetensors", flip_a_bit, "fails its checksum"),
        ("model.safetensors", lambda path: path.write_bytes(b"version https://"), "cannot be read"),
        ("model.safetensors", lambda path: path.unlink(), "model.safetensors is missing"),
        ("tokenizer/subwords.model", flip_a_bit, "tokenizer/ are missing or changed"),
        ("tokenizer", shutil.rmtree, "tokenizer/ are missing or changed"),
        ("config.yaml", lambda path: path.unlink(), "config.yaml is missing"),
        ("config.yaml", edit("encoder_layers: ", "encoder_layers: 1"), "do not fit"),
        ("manifest.json", lambda path: path.write_text("[]"), "manifest.json cannot be read"),
        ("manifest.json", lambda path: path.write_text(json.dumps({"format": 99})), "newer mtrans"),
        ("manifest.json", lambda path: path.unlink(), "not a model folder"),
    ],
)
def test_a_damaged_folder_is_named(tmp_path, name, damage, message):
    damage(shutil.copytree(FROZEN, tmp_path / "m") / name)
    with pytest.raises(UserError, match=message):
        Translator.load(tmp_path / "m")
