"""`mtrans align`, and locale files, documents and folders as pairs."""

import json
import textwrap
from pathlib import Path

import pytest

from mtrans import UserError, align
from mtrans.alignment.passages import of_plain_texts
from mtrans.config.schema import Files
from mtrans.data.readers import Reading, as_corpora, read_pairs
from mtrans.lines import read_lines
from scripts.bench.align import damaged, scores
from tests.helpers import CORPORA, FROZEN, MULTI30K, needs_corpora

STORY = [
    ("The old miller had three daughters.", "Der alte Müller hatte drei Töchter."),
    (
        "Every morning he carried his sacks down to the river, where the boats were waiting.",
        "Jeden Morgen trug er seine Säcke hinunter zum Fluss, wo die Boote warteten.",
    ),
    ("Nobody helped him.", "Niemand half ihm."),
    ("Why did Anna stay at home?", "Warum blieb Anna zu Hause?"),
    (
        "In the winter of 1812 the water froze, and for many weeks the great wheel stood still.",
        "Im Winter 1812 gefror das Wasser, und viele Wochen lang stand das große Rad still.",
    ),
    ("Then a stranger came from Hamburg.", "Dann kam ein Fremder aus Hamburg."),
    (
        "He asked for bread, a bed and a candle, and he paid for them with 7 silver coins.",
        "Er bat um Brot, ein Bett und eine Kerze, und er bezahlte dafür mit 7 Silbermünzen.",
    ),
    ("What a night that was!", "Was war das für eine Nacht!"),
]
EN, DE = map(list, zip(*STORY, strict=True))


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, content):
    (path := Path(name)).parent.mkdir(parents=True, exist_ok=True)
    text = "".join(f"{line}\n" for line in content)
    path.write_text(json.dumps(content, indent=1) if isinstance(content, dict) else text, "utf-8")
    return path


def page(sentences):
    return [" ".join(sentences[:3]), "", *(f"- {sentence}" for sentence in sentences[3:])]


def texts(*paths, **options):
    return [pair[:2] for pair in align(*paths, **options)]


def as_data(*paths):
    (corpus,) = as_corpora(paths, None, None)
    return [pair[:2] for pair in read_pairs(Files(**corpus), Reading("en", "de"))]


def test_the_table_has_joined_lines_and_their_places_and_is_a_corpus(cli):
    write("story.txt", EN)
    write("märchen.txt", [DE[0], f"{DE[1]} {DE[2]}", *DE[3:5], *DE[6:]])
    status, out, err = cli("align", "story.txt", "märchen.txt")
    rows = [line.split("\t") for line in out.splitlines()]
    right = [STORY[0], (" ".join(EN[1:3]), " ".join(DE[1:3])), *STORY[3:5], *STORY[6:]]
    assert (status, rows[0]) == (0, ["en", "de", "score", "place", "other place"])
    assert [tuple(row[:2]) for row in rows[1:]] == right
    assert rows[2][3:] == ["story.txt:2-3", "märchen.txt:2"]
    assert "story.txt: sentences with no partner: 1 of 8." in err
    for table in "pairs.tsv", "pairs.csv":
        align("story.txt", "märchen.txt", table)
        assert as_data(table) == right


def test_wrapped_paragraphs_pair_by_their_sentences():
    write("a.txt", [textwrap.fill(" ".join(part), 60) + "\n" for part in (EN[:5], EN[5:])])
    write("b.txt", [" ".join(DE)])
    assert texts("a.txt", "b.txt") == STORY


@pytest.mark.parametrize(
    ("language", "space", "sentences"),
    [
        ("en", " ", ["“Come in.", "It's cold out there.”", '"Who are you?" she asked.']),
        ("de", " ", ["»Komm herein.", "Draußen ist es kalt.«", "„Wer bist du?“ fragte sie."]),
        ("fr", " ", ["« Entre donc.", "Il fait froid. »", "« Qui es-tu ? »"]),
        ("zh", "", ["“进来吧。", "外面很冷。”", "“你是谁？”", "她走了。"]),
    ],
)
def test_a_speech_is_cut_into_sentences_that_keep_their_marks(language, space, sentences):
    (found,) = of_plain_texts([[space.join(sentences)]], [language])
    assert [passage.text for passage in found] == sentences


def test_documents_of_two_formats_pair_without_tags_and_left_overs():
    write("a.md", page([EN[0].replace("old", "**old**"), *EN[1:]]))
    items = "".join(f"<li>{text}</li>" for text in [*DE[3:6], EN[6], DE[7]])
    write("b.html", [f"<p>{' '.join(DE[:3])}</p><ul>{items}</ul>"])
    assert texts("a.md", "b.html") == as_data("a.md", "b.html") == [*STORY[:6], STORY[7]]


def test_messages_pair_by_key_and_by_plural_form():
    files = "{n, plural, one {One file} other {Many files}}"
    dateien = "{n, plural, other {Viele Dateien} one {Eine Datei}}"
    write("en.json", {"a": {"save": "Save"}, "new": "New", "n": files, "days": ["Mon", "Tue"]})
    write("de.json", {"n": dateien, "gone": "Weg", "a": {"save": "Sichern"}, "days": ["Di"]})
    right = {("Save", "Sichern"), ("One file", "Eine Datei"), ("Many files", "Viele Dateien")}
    assert set(texts("en.json", "de.json")) == right
    assert set(as_data("en.json", "de.json")) == set(as_data("de.json", "en.json")) == right


@pytest.mark.parametrize(
    ("files", "given"),
    [
        (["en/a/b.md", "de/a/b.md"], ["en", "de"]),
        (["docs/b.md", "docs/de/b.md"], ["docs", "docs/de"]),
        (["docs/b.md", "docs/b.de.md"], ["docs"]),
        (["site/en/b.md", "site/de-DE/b.md"], ["site"]),
    ],
)
def test_the_files_of_folders_pair_by_their_paths(files, given):
    write(files[0], page(EN)).with_name("alone.md").write_text("This has no translation.")
    write(files[1], page(DE))
    assert texts(*given, source="en", target="de") == as_data(*given) == STORY


def test_two_documents_are_a_memory_and_a_test_set(cli):
    write("en.md", page(EN))
    write("de.md", page(DE))
    write("new.txt", [EN[2]])
    memory = "--memory", "en.md", "--memory", "de.md"
    assert cli("translate", FROZEN, "new.txt", *memory)[:2] == (0, f"{DE[2]}\n")
    sets = ("--data", "en.md", "--data", "de.md"), ("--src", "en.md", "--ref", "de.md")
    plain = "--src", write("en.txt", EN), "--ref", write("de.txt", DE)
    told = [cli("evaluate", FROZEN, *own, "--beam", 1)[1].splitlines() for own in (*sets, plain)]
    assert told[0][1:] == told[1][1:] == told[2][1:] != []
    assert "Give one --ref" in cli("evaluate", FROZEN, *sets[1], "--ref", "de.txt")[2]


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["en.md", "missing.md"], "no such file"),
        (["en.md", "."], "two files or two folders"),
        (["en.md", "copy.md"], "do not seem to be in two languages"),
        (["en.md", "backwards.md", "-o", "new.tsv"], "does not look like a translation"),
        (["en.md", "de.md", "--to", "fr"], "it is in German"),
        (["en.md", "de.md", "-o", "old.tsv"], "--overwrite"),
        (["en.md", "de.md", "-o", "de.md", "--overwrite"], "name it .tsv or .csv"),
    ],
)
def test_a_mistake_is_told_and_writes_nothing(cli, tmp_path, arguments, told):
    for name, own in ("en", EN), ("copy", EN), ("de", DE), ("backwards", DE[::-1]):
        write(f"{name}.md", page(own))
    write("old.tsv", ["mine"])
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, out, err = cli("align", *arguments)
    assert (bool(status), out) == (True, "")
    assert told in " ".join(err.split())
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}


def test_two_pages_of_one_site_are_no_translation():
    def chapter(word, number, title):
        frame = (f"## {word} {number + step}\n" for step in range(5))
        return ["# Portal\n", *frame, title]

    write("en.md", chapter("Chapter", 1, EN[1]))
    write("de.md", chapter("Kapitel", 1, DE[1]))
    assert texts("en.md", "de.md")[-1] == STORY[1]
    write("de.md", chapter("Kapitel", 11, DE[6]))
    with pytest.raises(UserError, match="does not look like a translation"):
        align("en.md", "de.md")


@needs_corpora
@pytest.mark.parametrize("size", [15, 60])
def test_unrelated_texts_of_one_kind_are_refused(size):
    en, de = (list(read_lines(next(MULTI30K.glob(f"val.{own}*")))) for own in ("en", "de"))
    with pytest.raises(UserError, match="does not look like a translation"):
        align(write("en.txt", en[:size]), write("de.txt", de[500:][:size]))


@needs_corpora
@pytest.mark.parametrize("language", ["de", "zh"])
def test_real_news(language):
    sides = (read_lines(CORPORA / "ntrex" / f"news.{own}") for own in ("en", language))
    (one, other), right = damaged(list(zip(*sides, strict=True))[:100], 0.1, seed=2)
    assert scores(texts(write("a.txt", one), write("b.txt", other)), right)["f1"] > 0.93
