"""The same command again, after people have edited both sides."""

import csv
import io
import json
import os
import random
import re
import shutil
from pathlib import Path

import docx
import pytest

import mtrans
from mtrans import Translator, UserError
from mtrans.errors import Incomplete
from mtrans.workflows import translate_files
from tests.documents import LETTERS, Fake, Scripted, sample, shouted
from tests.helpers import FROZEN
from tests.test_translate_files import RECORD, tree, write

A, B, C = (
    "The dog sleeps.",
    "A cat drinks its milk slowly.",
    "Birds sing in the old garden at dawn.",
)
NEW = "Seven horses run."
TIMES = "00:00:0{0},000 --> 00:00:0{0},900"
FORMS = {
    "md": lambda texts: "".join(f"{text}\n\n" for text in texts) + "```\nx = 1\n```\n",
    "html": lambda texts: "<div>" + "".join(f"<p>{text}</p>" for text in texts) + "</div>",
    "txt": lambda texts: "".join(f"{text}\n" for text in texts),
    "csv": lambda texts: "id,text\n" + "".join(f"7,{text}\n" for text in texts),
    "srt": lambda texts: "\n".join(f"{n}\n{TIMES.format(n)}\n{t}\n" for n, t in enumerate(texts)),
}


class Project:
    def __init__(self, monkeypatch):
        self.model = Fake()
        monkeypatch.setattr(Translator, "load", lambda *_, **__: self.model)

    def run(self, source="en", output="de", **options):
        """Gives what the model was asked."""
        self.model.asked.clear()
        columns = ["text"] if any(Path("en").glob("*.csv")) else []
        self.summary = mtrans.translate("model", source, output, columns=columns, **options)
        return sorted(line for batch in self.model.asked for line in batch)

    def settle(self, *paths, **options):
        """A run, and another that must do nothing."""
        asked, before = self.run(*paths, **options), stamps()
        summary = self.summary
        assert (self.run(*paths, **options), stamps()) == ([], before)
        assert (self.summary.outdated, self.summary.untranslated) == (
            summary.outdated,
            summary.untranslated,
        )
        self.summary = summary
        return asked


@pytest.fixture
def project(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "fsync", lambda _: None)
    return Project(monkeypatch)


def stamps():
    files = (path for path in Path().rglob("*") if path.is_file())
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in files}


def read(name):
    return Path(name).read_bytes().decode()


def edit(name, old, new, count=1):
    assert old in read(name)
    write({name: read(name).replace(old, new, count)})


def review():
    return [row[:4] for row in csv.reader(read("r.tsv").splitlines(), delimiter="\t")][1:]


@pytest.mark.parametrize("suffix", FORMS)
def test_only_what_is_new_is_translated_and_corrections_follow_their_sources(project, suffix):
    form, source, output = FORMS[suffix], f"en/a.{suffix}", f"de/a.{suffix}"
    write({source: form([A, B, C])})
    assert project.settle() == sorted([A, B, C])
    edit(output, A.upper(), "Der Hund pennt.")
    edit(output, B.upper(), "Die Mieze drinks its milk.")
    assert project.settle() == []
    write({source: form([C, B + " Then it naps.", NEW, A])})
    assert project.settle(review="r.tsv") == [B + " Then it naps.", NEW]
    new = B.upper() + " THEN IT NAPS."
    assert read(output) == form([C.upper(), new, NEW.upper(), "Der Hund pennt."])
    _, _, translation, reasons = review()[0]
    assert translation == new and reasons.endswith("was: Die Mieze drinks its milk.")


def test_nothing_new_loads_no_model_and_the_record_is_the_same_anywhere(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    write({"en/a.md": A, "en/b.json": json.dumps([A]), "en/c.pot": sample("messages.po")})
    mtrans.translate(FROZEN, Path("en").absolute(), Path("de").absolute(), beam=1, review="r.tsv")
    assert str(Path.cwd()) not in read(f"de/{RECORD}") and str(FROZEN) not in read(f"de/{RECORD}")
    monkeypatch.setattr(Translator, "load", None)
    before = stamps()
    assert mtrans.translate(FROZEN, "en", "de", beam=1).translated == 0
    mtrans.translate(FROZEN, Path("en").absolute(), "de", beam=1, review="r.tsv")
    assert stamps() == before


def test_an_outdated_correction_is_kept_until_someone_has_dealt_with_it(project, caplog):
    write({"en/a.md": f"{A}\n\n{B}\n"})
    project.run()
    edit("de/a.md", A.upper(), "Der Hund pennt.")
    edit("en/a.md", "dog", "fox")
    project.settle()
    assert "may be outdated in de/a.md" in caplog.text
    edit("en/a.md", "fox", "elk")
    with pytest.raises(Incomplete, match="Outdated corrections: 1"):
        project.run(strict=True, review="r.tsv")
    assert review()[0][:3] == ["en/a.md:1", "The elk sleeps.", "THE ELK SLEEPS."]
    assert "Der Hund pennt." in review()[0][3]
    edit("en/a.md", "elk", "dog")
    assert (project.settle(strict=True), read("de/a.md")) == (
        [],
        f"Der Hund pennt.\n\n{B.upper()}\n",
    )
    edit("en/a.md", "dog", "fox")
    project.run()
    edit("de/a.md", "THE FOX SLEEPS.", "Der Fuchs pennt.")
    project.settle(strict=True)
    assert "Hund" not in read(f"de/{RECORD}")


def test_a_correction_follows_its_source_to_another_file_even_weeks_later(project, caplog):
    write({"en/a.md": f"{A}\n\n{B}\n\n{C}\n", "en/z.md": f"# Title\n\n{NEW}\n"})
    project.run()
    write({"de/a.md": f"Der Hund pennt.\n\nDie Mieze drinks its milk.\n\n{C.upper()}\n"})
    write({"en/a.md": f"{C}\n", "en/z.md": f"# Title\n\n- {A}\n\n{NEW}\n"})
    assert project.run(review="r.tsv") == [] and "Hund" not in read("r.tsv")
    assert project.settle(strict=True) == []
    assert "corrections are gone from de/a.md" in caplog.text
    assert read("de/z.md") == f"# TITLE\n\n- Der Hund pennt.\n\n{NEW.upper()}\n"
    write({"en/new.md": f"{B}\n\n{A}\n"})
    assert project.settle() == []
    assert read("de/new.md") == "Die Mieze drinks its milk.\n\nDer Hund pennt.\n"
    assert "aside" not in read(f"de/{RECORD}")


@pytest.mark.parametrize("sides", [["en"], ["en", "de"]])
def test_a_renamed_file_keeps_all_that_people_did(project, sides):
    write({"en/a.md": FORMS["md"]([A, B, C])})
    project.run()
    edit("de/a.md", A.upper(), "Der Hund pennt.\n\n<hr>\n\nEine Anmerkung des Übersetzers hierzu.")
    old = read("de/a.md")
    for side in sides:
        Path(side, "a.md").rename(Path(side, "b.md"))
    edit("en/b.md", C, NEW)
    assert project.settle() == [NEW]
    assert read("de/b.md") == old.replace(C.upper(), NEW.upper())
    assert tree("de").get("a.md") == (None if "de" in sides else old.encode())


def test_one_source_twice_keeps_two_corrections(project):
    write({"en/a.md": f"Open\n\n{A}\n\nOpen\n\n{B}\n"})
    project.run()
    write({"de/a.md": f"Öffnen\n\n{A.upper()}\n\nOffen\n\n{B.upper()}\n"})
    write({"en/a.md": f"{NEW}\n\nOpen\n\n{A}\n\n{C}\n\nOpen\n\n{B}\n"})
    project.settle()
    assert read("de/a.md").split("\n\n")[1::3] == ["Öffnen", "Offen"]
    write({"en/a.md": f"{C}\n\nOpen\n\n{B}\n"})
    project.settle()
    assert read("de/a.md") == f"{C.upper()}\n\nOffen\n\n{B.upper()}\n"


PAGE = f"# Pets\n\n{A} {C}\n\n{B}\n\nThey are friends.\n\n```sh\n# feed\nfeed -a\n```\n\nThe end.\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (f"{A} {C}".upper(), "Der Hund schläft.\n\nVögel singen früh im alten Garten."),
        (f"{B}\n\nThey are friends.".upper(), "Eine Katze trinkt Milch, und sie sind Freunde."),
        ("FRIENDS.\n", "FRIENDS.\n\n> Anmerkung: nur in Bayern.\n"),
        (f"{B}\n\n".upper(), ""),
        ("# feed", "# füttern\n# und tränken"),
        ("# PETS", "---\nlang: de\n---\n\n## PETS"),
        (f"{B}\n\nThey are friends.".upper(), f"They are friends.\n\n{B}".upper()),
    ],
    ids=["split", "joined", "added", "deleted", "code", "markup", "swapped"],
)
def test_what_people_did_to_the_structure_stays(project, old, new):
    write({"en/a.md": PAGE})
    project.run()
    edit("de/a.md", old, new)
    expected = read("de/a.md")
    for source, output in [("-a", "--all"), ("The end.", f"{NEW}\n\nBye."), ("Pets", "Zoo")]:
        edit("en/a.md", source, output)
        project.settle(strict=True)
        change = str if source == "-a" else str.upper
        expected = expected.replace(change(source), change(output))
        assert read("de/a.md") == expected


def test_a_joined_text_and_a_line_of_code_give_way_to_their_changed_sources(project):
    write({"en/a.md": PAGE})
    project.run()
    joined = "Eine Katze trinkt Milch, und sie sind Freunde."
    edit("de/a.md", f"{B}\n\nThey are friends.".upper(), joined)
    edit("de/a.md", "# feed", "# füttern")
    write({"en/a.md": PAGE.replace("friends", "enemies").replace("# feed", "# starve")})
    project.settle(review="r.tsv")
    project.run(output="fresh")
    assert read("de/a.md") == read("fresh/a.md")
    assert {row[3].partition("was: ")[2] for row in review()[:2]} == {joined, "# füttern"}


def test_a_cell_keeps_its_correction_when_its_row_changes(project):
    write({"en/a.csv": f"id,text,price\n1,{A},5\n2,{B},6\n"})
    project.run()
    write({"de/a.csv": f'id,text,price\n1,"Hund, schlafend",5\n2,{B.upper()},"6,00"\n'})
    write({"en/a.csv": f"id,text,price\n2,{C},6\n1,{A},9\n"})
    assert project.settle(strict=True) == [C]
    assert read("de/a.csv") == f'id,text,price\n2,{C.upper()},"6,00"\n1,"Hund, schlafend",9\n'


def test_a_new_address_in_a_link_keeps_the_words_and_asks_for_a_look(project):
    write({"en/a.md": "See [this](a) and\n[that](b).\n"})
    project.run()
    write(
        {"de/a.md": "Siehe [das](b) und [dies](a).\n", "en/a.md": "See [this](a) and [that](b).\n"}
    )
    assert (project.settle(), project.summary.outdated) == ([], 0)
    edit("en/a.md", "(a)", "(c)")
    assert (project.settle(), project.summary.outdated) == ([], 1)
    assert read("de/a.md") == "Siehe [das](b) und [dies](c).\n"


def test_a_heading_gets_the_id_that_its_source_has_now(project):
    project.model = Fake(lambda line: f"Das {line}")
    write({"en/a.md": f"{A}\n\n## Use\n\n{B}\n"})
    project.run()
    edit("de/a.md", "Das Use", "Gebrauch")
    write({"en/a.md": f"## Use\n\n{A}\n\n## Use\n\n{B}\n"})
    project.settle(strict=True)
    assert read("de/a.md").split("\n\n")[::2] == [
        '## <a id="use"></a>Gebrauch',
        '## <a id="use_1"></a><a id="use-1"></a>Gebrauch',
    ]


def test_a_page_keeps_its_language_when_only_its_markup_changes(project):
    write({"en/a.html": f'<html lang="en" class="a">\n<p>{A}</p>\n</html>\n'})
    project.run()
    edit("en/a.html", '"a"', '"b"')
    assert project.settle() == []
    assert read("de/a.html") == f'<html lang="de" class="b">\n<p>{A.upper()}</p>\n</html>\n'


def test_subtitles_that_are_timed_anew_keep_their_corrections(project):
    write({"en/a.srt": FORMS["srt"](["The dog runs,", "and then sleeps.", B])})
    project.run()
    edit("de/a.srt", B.upper(), "Mieze trinkt.")
    edit("de/a.srt", "RUNS", "rennt")
    expected = read("de/a.srt").replace(",900", ",500")
    edit("en/a.srt", ",900", ",500", -1)
    assert (project.settle(strict=True), read("de/a.srt")) == ([], expected)


def word_file(name, *texts):
    document = docx.Document(name) if Path(name).exists() else docx.Document()
    for paragraph in document.paragraphs:
        paragraph._p.getparent().remove(paragraph._p)
    for text in texts:
        paragraph = document.add_paragraph()
        for odd, words in enumerate(text.split("*")):
            paragraph.add_run(words).bold = odd == 1 or None
    document.save(content := io.BytesIO())
    write({name: content.getvalue()})


def paragraphs(name):
    runs = (paragraph.runs for paragraph in docx.Document(name).paragraphs)
    return ["".join(f"*{run.text}*" if run.bold else run.text for run in own) for own in runs]


def test_a_word_file_is_made_anew_and_the_edited_one_is_kept(project):
    word_file("en/a.docx", "The *dog* sleeps.", B, C, "The end.", "Gone soon.")
    project.run()
    edited = ["Der Hund *pennt*.", B.upper(), "Ein Zusatz.", C.upper(), "THE END."]
    word_file("de/a.docx", *edited)
    before = tree("de")
    assert (project.settle(), tree("de")) == ([], before)
    word_file("en/a.docx", NEW, "The *dog* sleeps.", B, C, "The very end.", "Gone soon.")
    assert project.settle() == [NEW, "The very end."]
    assert paragraphs("de/a.docx") == [NEW.upper(), *edited[:-1], "THE VERY END."]
    (copy,) = Path("de").glob("a.before-*.docx")
    assert copy.read_bytes() == before["a.docx"]


GERMAN = {
    "# Pets": "# Haustiere",
    A: "Der Hund schläft.",
    f"{B} It has 3 bowls.": "Eine Katze trinkt langsam ihre Milch. Sie hat 3 Näpfe.",
    "Call `feed` at 8.": "Rufe um 8 `feed` auf.",
}


def test_a_folder_that_people_made_is_adopted(project, caplog):
    source, output = ("\n\n".join(side) + "\n" for side in (GERMAN, GERMAN.values()))
    write({"en/a.md": source, "de/a.md": output, "de/own.md": "Impressum"})
    write({"en/b.md": f"{source}\n## More\n\n{C}\n\n```\nx\n```\n", "de/b.md": output})
    write({"en/c.md": NEW, "de/c.md": NEW})
    assert project.settle() == sorted([NEW, C, "More"])
    assert "No record knew of de/a.md, de/b.md" in caplog.text
    assert (read("de/a.md"), read("de/own.md"), read("de/c.md")) == (
        output,
        "Impressum",
        NEW.upper(),
    )
    assert read("de/b.md") == f"{output}\n## MORE\n\n{C.upper()}\n\n```\nx\n```\n"
    edit("en/a.md", "dog", "fox")
    assert (project.settle(), project.summary.outdated) == (["The fox sleeps."], 1)
    assert read("de/a.md") == output.replace("Der Hund schläft.", "THE FOX SLEEPS.")


def test_an_output_in_another_language_stops_all(project):
    write(
        {"en/a.md": A, "en/b.md": B, "out/b.md": "Le chat boit lentement son lait dans la cuisine."}
    )
    before = stamps()
    with pytest.raises(UserError, match="its texts are not in de"):
        project.run(output="out")
    assert stamps() == before
    project.run()
    project.model, before = Fake(target="fr"), stamps()
    with pytest.raises(UserError, match="translated from en to de, but the model"):
        project.run()
    assert stamps() == before


def test_another_glossary_changes_nothing_unasked_and_no_correction_at_all(project, caplog):
    write({"en/a.md": f"{A}\n\n{B}", "en/b.json": json.dumps([A, C])})
    project.run()
    edit("de/a.md", A.upper(), "Der Hund pennt.")
    edit("de/b.json", A.upper(), "Der Hund döst.")
    project.model, options = Fake(str.swapcase), {"glossary": {"cat": "Mieze"}}
    assert project.settle(**options) == [] and "--retranslate" in caplog.text
    caplog.clear()
    assert project.run(retranslate=True, **options) == [B, C]
    assert read("de/a.md") == f"Der Hund pennt.\n\n{B.swapcase()}"
    assert json.loads(read("de/b.json")) == ["Der Hund döst.", C.swapcase()]
    assert project.settle(**options) == [] and "--retranslate" not in caplog.text
    project.run(overwrite=True)
    assert "Hund" not in read("de/a.md") and "Hund" in read("de/b.json")


def test_what_was_left_still_counts_and_is_tried_again_with_new_help(project):
    project.model = Fake(lambda line: "" if line == A else shouted(line))
    write({"en/a.md": f"{A}\n\n{B}", "m.tsv": f"en\tde\n{A}\tDer Hund pennt.\n"})
    project.settle()
    with pytest.raises(Incomplete):
        project.run(strict=True, review="r.tsv")
    assert [row[1::2] for row in review()] == [[A, "left untranslated: the translation was empty"]]
    project.model = Fake(str)
    project.settle(strict=True, memory="m.tsv")
    assert read("de/a.md") == f"Der Hund pennt.\n\n{B.upper()}"


@pytest.mark.parametrize(("name", "form"), [("a.md", "{}\n"), ("a.json", '{{"key": "{}"}}')])
def test_only_new_help_rewrites_a_text_that_is_translated_in_part(project, name, form):
    answers = {A: "Der Hund schläft.", B: B}
    project.model = Scripted(LETTERS, answers.__getitem__).translator()
    project.model.asked = []
    write({f"en/{name}": form.format(f"{A} {B}"), "m.tsv": f"en\tde\n{A}\tDer Hund pennt.\n"})
    write({"other.tsv": f"en\tde\n{A}\tDer Hund döst.\n"})
    project.run(memory="m.tsv")
    before = stamps()
    for options in ({}, {"review": os.devnull}, {"memory": "m.tsv"}):
        project.run(**options)
        assert (stamps(), project.summary.untranslated, project.summary.in_part) == (before, 1, 0)
    assert f"Der Hund pennt. {B}" in read(f"de/{name}")
    project.run(memory="other.tsv")
    assert f"Der Hund döst. {B}" in read(f"de/{name}")
    assert "Translated in part: 1. Left untranslated: 1;" in str(project.summary)


@pytest.mark.parametrize("answer", ["Der Hund schläft.", "The Dog sleeps.", A])
def test_an_entry_that_is_left_untranslated_fails_strict_until_it_is_approved(project, answer):
    project.model = Scripted(LETTERS, {A: answer, B: B}.__getitem__).translator()
    project.model.asked = []
    write({"en/a.pot": f'msgid "{A} {B}"\nmsgstr ""\n'})
    for _ in range(2):
        with pytest.raises(Incomplete, match="Left untranslated: 1;"):
            project.run(strict=True, review="r.tsv")
    edit("de/a.po", "#, fuzzy\n", "")
    project.run(strict=True, review="r.tsv")
    assert review() == []


def test_an_entry_that_becomes_obsolete_is_memory_for_its_successor(project):
    entry = '{}msgid "{}"\nmsgstr "{}"\n\n'.format
    old = entry("", "Order {id} was sent.", "Bestellung {id} ist unterwegs.")
    write({"de/a.po": old + entry("#, fuzzy\n", "Pay {sum} now.", "Zahlen Sie {sum}.")})
    write({"en/a.pot": entry("", "Order %(id)s was sent.", "") + entry("", "Pay %(sum)s now.", "")})
    assert project.settle() == ["Pay %(sum)s now."]
    new = entry("#, fuzzy\n", "Order %(id)s was sent.", "Bestellung %(id)s ist unterwegs.")
    assert new in read("de/a.po") and '#~ msgid "Order {id} was sent."' in read("de/a.po")


def test_one_file_finds_the_record_of_its_folder(project):
    write({"en/sub/a.md": f"{A}\n\n{B}"})
    project.run()
    edit("de/sub/a.md", A.upper(), "Der Hund pennt.")
    edit("en/sub/a.md", B, C)
    assert project.settle("en/sub/a.md", "de/sub/a.md") == [C]
    assert (project.run(), read("de/sub/a.md")) == ([], f"Der Hund pennt.\n\n{C.upper()}")


def test_one_plain_text_is_always_the_present_model_s_but_for_corrections(project):
    write({"a.txt": f"{A}\n{B}\n", "b.txt": "An older model's lines\n"})
    project.settle("a.txt", "b.txt")
    write({"b.txt": f"Der Hund pennt.\n{B.upper()}\n"})
    assert project.settle("a.txt", "b.txt", beam=1) == [B]
    assert read("b.txt") == f"Der Hund pennt.\n{B.upper()}\n"
    with pytest.raises(UserError, match=r"b\.txt would be replaced"):
        project.run("a.txt", "b.txt", sample=True)


def test_a_checkout_with_other_line_ends_has_not_changed(project):
    write({"en/a.md": f"{A}\n{B}\n\n{C}\n"})
    project.run()
    for name in ("en/a.md", "de/a.md", f"de/{RECORD}"):
        edit(name, "\n", "\r\n", -1)
    before = stamps()
    assert (project.run(), stamps()) == ([], before)
    edit("en/a.md", C, f"{NEW}\r\n\r\n{C}")
    assert (project.settle(), read("de/a.md")) == ([NEW], read("en/a.md").upper())


def test_a_run_that_is_killed_loses_nothing(project, monkeypatch):
    write({"en/a.md": f"{A}\n\n{B}\n\n{C}\n", "en/b.md": "The end.\n"})
    project.run()
    write({"de/a.md": f"Der Hund pennt.\n\nDie Mieze trinkt ihre Milch.\n\n{C.upper()}\n"})
    write({"en/a.md": f"{B} Yes.\n\n{C}\n\n{NEW}\n", "en/b.md": f"{A}\n\nThe end.\n"})
    moments, original = [], translate_files._write

    def copying(*arguments):
        moments.append(shutil.copytree("de", f"moment{len(moments)}"))
        original(*arguments)
        moments.append(shutil.copytree("de", f"moment{len(moments)}"))

    with monkeypatch.context() as patch:
        patch.setattr(translate_files, "_write", copying)
        project.run()
    assert len(moments) == 4
    for stopped in moments:
        project.settle(output=stopped)
        assert (tree(stopped), read(f"{stopped}/{RECORD}")) == (tree("de"), read(f"de/{RECORD}"))


def test_a_damaged_record_is_refused_and_a_conflict_is_settled(project):
    write({"en/a.md": f"{A}\n\n{B}\n\n{C}\n"})
    project.run()
    records = []
    for name, old, new in (("ours", A, NEW), ("theirs", C, "The end.")):
        shutil.copytree("de", name)
        write({"branch/a.md": read("en/a.md").replace(old, new)})
        edit(f"{name}/a.md", old.upper(), f"Korrektur von {name}")
        project.run("branch", name)
        records.append(read(f"{name}/{RECORD}"))
    write(
        {
            "en/a.md": f"{NEW}\n\n{B}\n\nThe end.\n",
            "de/a.md": f"{NEW.upper()}\n\nMieze.\n\nTHE END.\n",
        }
    )
    write({f"de/{RECORD}": "<<<<<<< HEAD\n{}=======\n{}>>>>>>> theirs\n".format(*records)})
    before = tree("de")
    assert (project.settle(), tree("de")) == ([], before)
    assert read(f"de/{RECORD}").count("Korrektur") == 2 and "<<<" not in read(f"de/{RECORD}")
    edit(f"de/{RECORD}", "/2,", "/?,")
    with pytest.raises(UserError, match=rf"{RECORD}:4: this line is damaged"):
        project.run()


def test_a_message_whose_source_has_changed(project):
    source = {"a": A, "b": B, "c": "Hello {name}", "old": C}
    write({"en/a.json": json.dumps(source)})
    project.run()
    german = {"a": "Der Hund pennt.", "b": B.upper(), "c": "Moin {name}", "old": "Vögel singen."}
    write({"de/a.json": json.dumps(german, ensure_ascii=False)})
    write({"en/a.json": json.dumps({"a": NEW, "b": "No milk.", "c": "Hello {user}", "new": C})})
    assert project.settle(review="r.tsv") == ["Hello {user}", "No milk."]
    german |= {"b": "NO MILK.", "c": "HELLO {user}", "new": "Vögel singen."}
    assert json.loads(read("de/a.json")) == german
    assert [row[1:3] for row in review()[:2]] == [[NEW, german["a"]], ["Hello {user}", german["c"]]]
    assert project.summary.outdated == 2 and review()[1][3].endswith("Moin {name}")
    edit("de/a.json", "Der Hund pennt.", "Sieben Pferde rennen.")
    edit("de/a.json", "HELLO", "Moin")
    project.settle(strict=True)


def test_the_messages_of_a_list_follow_their_sources(project):
    write({"en/a.json": json.dumps([A, B]), "de/a.json": '["Der Hund pennt.", "Mieze trinkt."]'})
    project.run()
    write({"en/a.json": json.dumps([NEW, A, B])})
    assert project.settle(strict=True) == [NEW]
    assert json.loads(read("de/a.json")) == [NEW.upper(), "Der Hund pennt.", "Mieze trinkt."]


@pytest.mark.parametrize("suffix", FORMS)
def test_any_edits_of_the_source_give_what_a_first_run_would_with_the_corrections(project, suffix):
    draw, texts, corrections = random.Random(1), [A, B, C], {}
    for week in range(8):
        write({f"en/a.{suffix}": FORMS[suffix](texts)})
        project.run()
        expected = [corrections.get(text, text.upper()) for text in texts]
        assert read(f"de/a.{suffix}") == FORMS[suffix](expected)
        if (text := draw.choice(texts)) not in corrections:
            corrections[text] = text.lower()
            edit(f"de/a.{suffix}", text.upper(), text.lower())
        texts.insert(draw.randrange(len(texts)), texts.pop(draw.randrange(len(texts))))
        at = draw.randrange(len(texts))
        texts[at : at + draw.randrange(2)] = [f"News of the week {'x' * week}."]


def test_only_a_correction_that_is_up_to_date_serves_as_its_file_s_memory(project):
    write({"en/a.json": json.dumps({"a": A, "b": B}), "de/a.json": '{"a": "Hund.", "b": "Katze."}'})
    project.run()
    write({"en/a.json": json.dumps({"a": A, "b": C, "c": A, "d": C})})
    assert project.settle() == [C]
    assert [*json.loads(read("de/a.json")).values()] == ["Hund.", "Katze.", "Hund.", C.upper()]


def test_accepting_settles_only_what_an_earlier_run_has_shown(project):
    write({"en/a.md": f"{A}\n\n{B}\n", "en/b.json": json.dumps({"a": A, "b": B})})
    project.run()
    write({"de/a.md": "Der Hund pennt.\n\nMieze.\n", "de/b.json": '{"a": "Hund", "b": "Mieze"}'})
    for old, new, is_accepted, left in [("dog", "fox", False, 2), ("cat", "kit", True, 2)]:
        edit("en/a.md", old, new)
        edit("en/b.json", old, new)
        project.run(accept=is_accepted)
        assert project.summary.outdated == left
    before = tree("de")
    assert (project.settle(accept=True, strict=True), tree("de")) == ([], before)
    edit("en/b.json", "kit", "elk")
    assert (project.settle(), project.summary.outdated) == ([], 1)


def test_a_word_that_stays_english_and_a_title_that_people_gave_mislead_no_adoption(project):
    english, german = ("\n\n".join(side) for side in (GERMAN, GERMAN.values()))
    page = "* HTTPS\n\n## API\n\n{0}\n\n!!! tip{1}\n    {2}\n\n* HTTPS\n* {3}\n\n* CSS\n"
    output = page.format(german, ' "Tipp"', "Früh singen im Garten die Vögel.", "Git")
    write({"en/a.md": page.format(english, "", C, "Git"), "de/a.md": output})
    assert (project.settle(), read("de/a.md")) == ([], output)
    edit("en/a.md", f"!!! tip\n    {C}\n\n", "")
    project.settle()
    assert "Tipp" not in read("de/a.md")


def test_a_page_that_was_written_anew_stops_no_other(project, caplog):
    old = "".join(f"## Schritt {n}\n\n`a{n}` ist der Name dafür.\n\n" for n in range(9))
    new = "".join(f"- {C * 3} It is the {n}th day.\n" for n in range(30, 50))
    write({"en/a.md": new, "de/a.md": old, "en/b.md": A})
    with pytest.raises(UserError, match="1 of 2 files"):
        project.run()
    assert (read("de/a.md"), read("de/b.md")) == (old, A.upper()) and "move it away" in caplog.text


def test_messages_that_two_branches_outdated_are_so_after_their_merge(project):
    source, records = json.dumps({"a": A, "b": B}), []
    write({"en/a.json": source, "de/a.json": '{"a": "Hund", "b": "Mieze"}'})
    project.run()
    for name, old in (("ours", "dog"), ("theirs", "cat")):
        write({"branch/a.json": source.replace(old, "elk")})
        project.run("branch", shutil.copytree("de", name))
        records.append(read(f"{name}/{RECORD}"))
    write({"en/a.json": source.replace("dog", "elk").replace("cat", "elk")})
    write({f"de/{RECORD}": "<<<<<<< HEAD\n{}=======\n{}>>>>>>> theirs\n".format(*records)})
    assert (project.settle(), project.summary.outdated) == ([], 2)


MUSEUM, CHILDREN = "The museum is closed on Monday.", "Children must stay with their parents."
RULES = {
    MUSEUM: "Das Museum ist am Montag geschlossen.",
    MUSEUM.replace("Mon", "Tues"): "Das Museum ist am Dienstag geschlossen.",
    CHILDREN: "Kinder müssen bei ihren Eltern bleiben.",
    A: "Der Hund schläft.",
}
MONDAY, TUESDAY, _, DOG = RULES.values()


@pytest.mark.parametrize("suffix", ["md", "html", "txt"])
def test_corrections_that_were_reordered_are_known_by_their_words(project, suffix):
    project.model, form = Fake(RULES), FORMS[suffix]
    first, second = "Kinder müssen bei den Eltern bleiben.", "Montags ist das Museum geschlossen."
    write({f"en/a.{suffix}": form([MUSEUM, CHILDREN, A])})
    project.run()
    write({f"de/a.{suffix}": form([first, second, DOG])})
    edit(f"en/a.{suffix}", "Mon", "Tues")
    project.settle(review="r.tsv")
    assert read(f"de/a.{suffix}") == form([first, TUESDAY, DOG])
    assert review()[0][3].endswith(f"was: {second}")


@pytest.mark.parametrize("is_seen", [False, True])
@pytest.mark.parametrize("is_moved", [False, True])
def test_a_text_that_may_be_another_source_s_stays_and_is_reviewed(project, is_seen, is_moved):
    project.model, note = Fake(RULES), "In Bayern gelten an Feiertagen andere Zeiten."
    write({"en/a.md": f"{MUSEUM}\n\n{CHILDREN}\n\n{A}\n"})
    project.run()
    write({"de/a.md": (own := f"{note}\n\nMontags bleibt das Haus zu.\n\n{DOG}\n")})
    if is_seen:
        project.settle(strict=True)
    if is_moved:
        write({"en/a.md": f"{CHILDREN}\n\n{A}\n", "en/b.md": MUSEUM})
    else:
        edit("en/a.md", "Mon", "Tues")
    project.run()
    with pytest.raises(Incomplete, match="Outdated corrections: 1"):
        project.run(strict=True, review="r.tsv")
    assert review()[0][:3] == ["en/a.md", "", note]
    assert read("de/a.md") == f"{TUESDAY}\n\n" * (not is_moved) + own
    assert not is_moved or read("de/b.md") == MONDAY
    edit("de/a.md", "Bayern", "Hessen") if is_seen else project.run(accept=True)
    project.settle(strict=True)


def test_an_item_s_number_does_not_say_whose_correction_it_is(project):
    write({"en/a.md": f"1. {A}\n2. {B}\n"})
    project.run()
    write({"de/a.md": (own := "1. Mieze trinkt.\n2. Hund pennt.\n"), "en/a.md": f"1. {A}\n"})
    project.settle()
    assert (read("de/a.md"), project.summary.outdated) == (own, 1)


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("Read [the guide](v1). It is very short.", "Lies [das Buch](v1).\n\nEs ist sehr kurz."),
        ("Read `v1` today.\n\nIt is very short.", "Lies heute `v1`, denn es ist sehr kurz."),
    ],
)
def test_a_text_that_was_split_or_joined_gets_a_new_address(project, source, output):
    write({"en/a.md": f"{source}\n\n{C}\n"})
    project.run()
    write({"de/a.md": (output := f"{output}\n\n{C.upper()}\n")})
    edit("en/a.md", "v1", "v2")
    assert (project.settle(review="r.tsv"), project.summary.outdated) == ([], 1)
    assert read("de/a.md") == output.replace("v1", "v2")
    edit("de/a.md", "Lies", "Lest")
    project.settle(strict=True)


def test_an_adopted_text_with_another_number_is_kept_reviewed_and_no_sure_pair(project):
    pairs = GERMAN | {
        "You can attach up to 20 pictures.": "Du kannst bis zu 10 Bilder anhängen.",
        "At 8 p.m. it costs 1,500 euros.": "Um 20 Uhr kostet es 1500 Euro.",
    }
    source, output = ("\n\n".join(side) + "\n" for side in (pairs, pairs.values()))
    write({"en/a.md": source, "de/a.md": output})
    project.settle(review="r.tsv")
    assert (read("de/a.md"), project.summary.outdated) == (output, 1)
    assert [row[0] for row in review()] == ["en/a.md:9"]
    found = mtrans.align("en", "de", source="en", target="de")
    assert [pair.target for pair in found if pair.score == 0.5] == [review()[0][2]]
    edit("de/a.md", "10", "20")
    project.settle(strict=True)


def test_keys_with_one_source_that_are_renamed_keep_their_order_and_are_reviewed(project):
    write({"en/a.json": '{"verb": "Open", "state": "Open"}'})
    project.run()
    write({"de/a.json": '{"verb": "OPEN", "state": "Offen"}'})
    write({"en/a.json": '{"action": "Open", "status": "Open"}'})
    assert (project.settle(review="r.tsv"), project.summary.outdated) == ([], 2)
    found = json.loads(read("de/a.json"))
    assert [found["action"], found["status"]] == ["OPEN", "Offen"] == [row[2] for row in review()]
    edit("de/a.json", '"status": "Offen"', '"status": "Auf"')
    assert (project.settle(), project.summary.outdated) == ([], 1)
    project.settle(accept=True, strict=True)


LISTS = {
    "a.json": lambda texts: json.dumps({"steps": texts, "n": 1}),
    "b.json": lambda texts: json.dumps([{"text": t, "href": f"/{t[0].lower()}"} for t in texts]),
    "a.yml": lambda texts: "steps:\n" + "".join(f"  - {text}\n" for text in texts) + "n: 1\n",
    "a.xml": lambda texts: (
        '<resources>\n  <string-array name="steps">\n'
        + "".join(f"    <item>{text}</item>\n" for text in texts)
        + "  </string-array>\n</resources>\n"
    ),
}


@pytest.mark.parametrize("gone", [0, 2])
@pytest.mark.parametrize("name", LISTS)
def test_an_item_that_leaves_a_list_leaves_its_translation_too(project, name, gone):
    form, paths = LISTS[name], (name, f"de-{name}")
    english, german = [A, B, C], ["Tier pennt.", "Auch Mieze trinkt.", "Bald singen sie."]
    write({name: form(english)})
    project.run(*paths)
    write({paths[1]: form(german), name: form(english[:gone] + english[gone + 1 :])})
    assert project.settle(*paths, review="r.tsv", strict=True) == []
    assert [row[2] for row in review()] == [german.pop(gone)]
    assert read(paths[1]) == form(german)


def test_an_adopted_message_with_another_number_is_reviewed_and_is_no_memory(project):
    write({"en/a.json": '{"a": "Up to 20 pictures", "b": "Up to 20 pictures"}'})
    write({"de/a.json": '{"a": "Bis zu 10 Bilder"}'})
    assert (project.settle(), project.summary.outdated) == (["Up to 20 pictures"], 1)
    edit("de/a.json", "10", "20")
    project.settle(strict=True)


UNIT = '{"stringUnit": {"state": "translated", "value": "%s"}}'
IN_PLACE = {
    "a.po": 'msgid "Good morning"\nmsgstr "Moin"\n\nmsgid "Hi"\nmsgstr "Moin"\n',
    "a.xlf": '<xliff version="1.2"><file source-language="en" target-language="de"><body>'
    '<trans-unit id="1"><source>Good morning</source><target>Moin</target></trans-unit>'
    "</body></file></xliff>",
    "a.xcstrings": '{"sourceLanguage": "en", "strings": {"greet": {"localizations": '
    f'{{"en": {UNIT % "Good morning"}, "de": {UNIT % "Moin"}}}}}}}}}',
}


@pytest.mark.parametrize("name", IN_PLACE)
def test_a_source_that_is_changed_beside_its_translation_marks_it(project, name):
    write({name: IN_PLACE[name]})
    project.settle(name, name)
    if name == "a.xcstrings":
        project.model, german = Fake(target="fr"), project.model
        assert project.run(name, name) == ["Good morning"]
        project.model = german
    edit(name, "Good morning", "Good evening")
    project.run(name, name)
    project.settle(name, name, review="r.tsv")
    assert [row[1:] for row in review()] == [["Good evening", "Moin", "marked for review"]]


def test_units_with_one_source_and_new_ids_keep_their_order_and_are_marked(project):
    head, unit, tail = re.split("(<trans-unit.*unit>)", IN_PLACE["a.xlf"])
    both = head + unit + unit.replace('"1"', '"2"').replace("Moin", "Servus") + tail
    write(
        {"de.xlf": both, "a.xlf": re.sub("<target>.*?</target>", "", both.replace('d="', 'd="n'))}
    )
    project.run("a.xlf", "de.xlf", review="r.tsv")
    assert [row[2] for row in review()] == ["Moin", "Servus"]


def test_what_is_kept_must_have_the_terms_of_a_new_glossary(project):
    write({"en/a.md": f"{A}\n\n{B}", "en/b.json": json.dumps([B]), "en/d.md": B})
    write({"en/c.pot": f'msgid "{B}"\nmsgstr ""\n'})
    project.run(review="r.tsv")
    write({"de/d.md": "Die Katze trinkt."})
    assert project.settle(glossary={"cat": "Mieze"}, review="r.tsv") == []
    assert [row[3] for row in review() if row[1] == B] == ["missed a term: Mieze"] * 3
    with pytest.raises(Incomplete, match="term: 3"):
        project.run(glossary={"cat": "Mieze"}, strict=True)


def test_a_project_s_json_is_written_beside_its_source(project):
    write({"p/locales/en/app.json": json.dumps({"a": A}), "p/i18n/en.json": json.dumps({"b": B})})
    assert project.settle("p", "p") == [B, A]
    assert A.upper() in read("p/locales/de/app.json") and B.upper() in read("p/i18n/de.json")


def test_a_record_of_each_version_still_tells_corrections_from_machine_text(project):
    shutil.copytree(FROZEN.with_name("record-1"), ".", dirs_exist_ok=True)
    write({"en/a.md": FORMS["md"]([A, NEW, C]), "en/b.json": json.dumps({"a": C, "b": NEW})})
    project.settle(review="r.tsv")
    assert read("de/a.md") == FORMS["md"](["Der Hund pennt.", NEW.upper(), "Vögel singen."])
    assert json.loads(read("de/b.json")) == {"a": "Der Hund ruht.", "b": NEW.upper()}
    assert project.summary.outdated == 1
