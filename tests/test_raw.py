"""`--raw` and `data.raw`: the model alone."""

import pytest

from mtrans import Translator, UserError, prepare
from mtrans.data.prepared import TrainingData
from mtrans.formats.plain_text import of_lines
from mtrans.languages import Direction
from mtrans.tokenizers.habits import Habits
from mtrans.translation.filling import Filler
from mtrans.translation.memory import Memory
from tests.documents import LETTERS, Scripted, unchanged
from tests.helpers import FROZEN, toy_config

LINE = '<2fr> - "THE DOG pays 1,500. See %s"'


@pytest.mark.parametrize(("options", "habits"), [({"raw": True}, None), ({}, Habits(raw=True))])
def test_a_line_goes_in_and_comes_out_as_it_is(options, habits):
    engine = Scripted(LETTERS, lambda _: "a b a b a b 1,500 {x}.|b")
    found = engine.translator(8, habits=habits).translate([LINE, "", "3."], **options)
    assert sorted(engine.seen) == ["3.", LINE]
    assert found == ["a b a b a b 1,500 {x}.", "", "a b a b a b 1,500 {x}."]


def test_a_line_beyond_any_model_is_cut_with_a_warning(caplog):
    line = "a" * 1000
    (text,) = Scripted(LETTERS, unchanged).translator().translate([line], raw=True)
    assert text.replace(" ", "") == line and "Line 1 is too long" in caplog.text


def test_the_commands_take_it(cli, tmp_path):
    (path := tmp_path / "a.txt").write_text("- The man buys 4711 hats.\n")
    usual, raw = (cli("translate", FROZEN, path, *more)[1] for more in ([], ["--raw"]))
    assert usual.startswith("- ") and "4711" in usual and "4711" not in raw
    (references := tmp_path / "b.txt").write_text(raw)
    status, out, _ = cli("evaluate", FROZEN, "--data", path, "--data", references, "--raw")
    assert status == 0 and "100.0" in out


def test_what_needs_placeholders_is_refused():
    with pytest.raises(UserError, match="glossary and --protect"):
        Translator.load(FROZEN, glossary={"hat": "Hut"}).translate(["a hat"], raw=True)


def test_training_masks_nothing(tmp_path):
    rows = (f"<BT> {n} dogs %s\t{n} Hunde %s\n" for n in range(100))
    (path := tmp_path / "pairs.tsv").write_text("".join(rows))
    report = prepare(toy_config(data__train=str(path), data__raw=True))
    data = TrainingData.load(report.folder, Direction("en", "de"))
    sources = data.corpus[0]
    first = data.tokenizers.source.decode(sources.ids[: sources.lengths[0]].tolist())
    assert first.startswith("<BT> 0 dogs %s") and data.tokenizers.habits.raw and not report.lessons


def test_the_memory_is_used_and_its_text_is_not_translated_again():
    engine, memory = (
        Scripted(LETTERS, str.upper),
        Memory([[("A cat.", "Katze.")]], Direction("en", "de")),
    )
    document = of_lines(["A cat.", "A dog. A cat."], "a.txt")
    results = Filler(engine.translator(), memory, raw=True).fill(document.segments)
    assert (results[0].text, results[0].reasons) == ("Katze.", ()) and engine.seen == ["A dog."]
    assert results[1].text == "A DOG. Katze."
