"""A glossary's way through the translator, and what the review says of it."""

import string

import pytest

from mtrans import Translator
from mtrans.segments.terms import Use
from mtrans.tokenizers.subwords import Subwords
from mtrans.translation import german
from mtrans.translation.confidence import place_in_review
from mtrans.translation.term_edits import Placed
from tests.documents import LETTERS, Scripted
from tests.helpers import FROZEN


class Knowing(Scripted):
    """It finds a text likely in so far as it knows the words, and its source explains them."""

    def __init__(self, answers, known="", letters=LETTERS):
        super().__init__(
            letters, lambda text: answers[text.replace("\ue000", "#")].replace("#", " \ue000")
        )
        self.known = known.split()

    def complete(self, sources, starts):
        return list(starts)

    def score(self, sources, targets):
        return list(map(self._score, map(self.tokenizer.decode, sources), targets))

    def _score(self, source, ids):
        explained = self.answer(source).lower()
        unknown = sum(w.strip(".") not in self.known for w in self.tokenizer.decode(ids).split())
        subwords = (self.tokenizer.subwords[i].strip("▁").lower() for i in ids)
        return [-0.01 * (subword not in explained) for subword in subwords] + [-unknown]


def result_of(engine, terms, line, **options):
    return next(engine.translator().with_glossary(terms).results([line], **options))


def test_a_translation_that_has_the_term_stays_as_it_is():
    engine = Knowing({"the target channel": "des Zielkanals|des Ziels"})
    result = result_of(engine, {"channel": "Kanal"}, "the target channel", n=2)
    assert ([text for text, _ in result.n_best], result.reasons) == (["des Zielkanals"], ())
    assert engine.seen == ["the target channel"]


@pytest.mark.parametrize(
    ("line", "plain", "with_stand_in", "terms", "expected"),
    [
        (
            "of the target channel",
            "des Zielkanals",
            "der Ziel#",
            {"channel": "Leitung"},
            "der Zielleitung",
        ),
        ("all the orders", "alle Befehle", "alle#", {"order": "Auftrag"}, "alle Aufträge"),
        (
            "in the Dock bar",
            "in der Hafenleiste",
            "in der# Leiste",
            {"Dock": "Dock"},
            "in der Dock-Leiste",
        ),
        ("for the link", "für den Link", "für den#", {"link": "Bindung"}, "für die Bindung"),
        ("open the box", "Kiste auf", "auf", {"box": "Fach"}, "Fach auf"),  # it drops the stand-in
    ],
)
def test_a_missing_term_comes_in_its_right_form(line, plain, with_stand_in, terms, expected):
    (term,) = terms
    hidden = line.replace(f"{term}s", term).replace(term, "#")
    engine = Knowing({line: plain, hidden: with_stand_in}, known=expected)
    result = result_of(engine, terms, line)
    assert (result.text, result.reasons[-1]) == (expected, "steered to a term")


@pytest.mark.parametrize(
    ("languages", "answers", "terms", "expected"),
    [
        (
            ("en", "zh"),
            {"open the box": "打开盒子", "open the #": "打开#"},
            {"box": "箱"},
            "打开箱",
        ),
        (
            ("zh", "en"),
            {"打开盒子": "open the box", "打开 #": "open the#"},
            {"盒子": "bin"},
            "open the bin",
        ),
    ],
)
def test_a_term_is_spaced_as_its_script_is(languages, answers, terms, expected):
    letters = Subwords.learn([" ".join(string.ascii_letters + "打开盒子箱")], vocab_size=50)
    translator = Knowing(answers, expected, letters).translator(languages=languages)
    assert translator.with_glossary(terms).translate([*answers][:1]) == [expected]


def test_a_term_that_a_model_could_only_spoil_goes_in_as_it_is():
    engine = Knowing({"the # compiler": "der# Compiler", "my target #": "mein Ziel#"})
    assert result_of(engine, {"Go 2": "Go 2"}, "the Go 2 compiler").text == "der Go 2-Compiler"
    assert result_of(engine, {"box": "Ящик"}, "my target box").text == "mein Ziel-Ящик"
    assert result_of(engine, {"share": "teilen"}, "Share").text == "Teilen"
    assert result_of(engine, {"Time Machine": "Time Machine"}, "Time Machine").reasons == ()


@pytest.mark.parametrize(
    ("polite", "expected", "reason"),
    [
        ("Bitte gießen Sie sie", "Gießen Sie sie", "steered to a term"),
        ("Bitte Wasser sie", "Wasser sie", "noun for a verb"),
    ],
)
def test_the_models_own_noun_for_a_verb_is_mended_or_named(polite, expected, reason):
    engine = Knowing({"Water them": "Wasser sie", "Please water them": polite})
    result = result_of(engine, {"water": "Wasser"}, "Water them")
    assert (result.text, result.reasons) == (expected, (reason,))


@pytest.mark.parametrize(
    ("terms", "expected"),
    [({"check": "Probe"}, "Prüfen Sie es"), ({"check": "testen"}, "Testen Sie es")],
)
def test_a_noun_never_replaces_the_models_verb(terms, expected):
    engine = Knowing({"Check links": "Prüfen Sie es", "# links": "# Sie es"}, known=expected)
    assert result_of(engine, terms, "Check links").text == expected


@pytest.mark.parametrize(
    ("text", "source", "expected"),
    [
        ("um es zu anlegen", "create", "um es anzulegen"),
        ("anlegen Sie eine Datei, um", "create", "eine Datei anlegen, um"),
        ("anlegen ein Konto.", "create", "ein Konto anlegen."),
        ("Dann anlegen Sie es und warten", "create", "Dann legen Sie es an und warten"),
        ("Das anlegen ein Konto.", "creates", "Das legt ein Konto an."),
        ("Fehler bei der anlegen von", "creating", "Fehler beim Anlegen von"),
        ("Es wurde anlegen.", "created", "Es wurde angelegt."),
        ("kann es nicht anlegen", "create", ""),
    ],
)
def test_a_german_verb_parts_where_it_must(text, source, expected):
    use = Use(0, len(source), "create", ("anlegen",), source == "creates")
    ways = german.conjugated(Placed(*text.partition("anlegen")), use, source)
    assert "".join(ways[0] if ways else "") == expected


def test_a_commands_name_stays():
    engine = Knowing({"run apt-key now": "jetzt apt-key starten", "run apt- # now": "jetzt#"})
    result = result_of(engine, {"key": "Schlüssel"}, "run apt-key now")
    assert (result.text, result.reasons) == ("jetzt apt-key starten", ())


def test_a_copy_of_the_source_with_a_term_in_it_is_still_untranslated():
    engine = Knowing(
        {"could not open box": "could not open box", "could not open #": "could not open#"}
    )
    assert "left untranslated" in result_of(engine, {"box": "Fach"}, "could not open box").reasons


def test_a_review_names_a_lost_word():
    class Forgetful(Scripted):
        def score(self, sources, targets):
            return [[-9.0 * ("file" not in LETTERS.decode(ids))] for ids in sources]

    translator = Forgetful(LETTERS, lambda _: "Die Datei fehlt").translator()
    (result,) = translator.results(["The old file"], with_confidence=True)
    assert result.reasons == ()  # so long a translation is not looked at
    (result,) = translator.results(["The hidden file"], with_confidence=True)
    assert result.reasons == ("lost a word: hidden",)
    (result,) = translator.results(["It has got the file"], with_confidence=True)
    assert result.reasons == ()


def test_the_glossarys_faults_and_lost_words_come_first():
    ordered = [["unsure", "missed a term: Fach"], ["lost a word: old"], ["unsure"], []]
    assert sorted(ordered[1:] + ordered[:1], key=place_in_review) == ordered


def test_a_missed_term_is_in_the_review_and_fails_a_strict_run(cli, tmp_path, monkeypatch):
    (tmp_path / "terms.tsv").write_text("hat\tZylinder\n")
    (tmp_path / "in.txt").write_text("A woman sees the dog.\nA man buys the hat.\n")
    command = "translate", FROZEN, "in.txt", "--glossary", "terms.tsv", "--strict", "--review"
    status, out, _ = cli(*command, "first.tsv")
    assert (status, "Zylinder" in out, "Hut" in out) == (0, True, False)
    monkeypatch.setattr("mtrans.translation.steering.Steering._bring_in", lambda *_: None)
    status, _, err = cli(*command, "second.tsv")
    assert (status, "Without a glossary's term: 1." in err) == (1, True)
    assert "\tmissed a term: Zylinder" in (tmp_path / "second.tsv").read_text().splitlines()[1]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in.md", "A man buys the hat.\n"),
        ("in.json", '{"buy": "A man buys the hat."}'),
        ("in.po", 'msgid "A man buys the hat."\nmsgstr ""\n'),
    ],
)
def test_a_missed_term_fails_each_run_until_it_is_corrected(
    cli, tmp_path, monkeypatch, name, content
):
    monkeypatch.setattr("mtrans.translation.steering.Steering._bring_in", lambda *_: None)
    (tmp_path / "terms.tsv").write_text("hat\tZylinder\n")
    (tmp_path / name).write_text(content)
    output = tmp_path / name.replace("in", "out")
    command = "translate", FROZEN, name, "-o", output, "--glossary", "terms.tsv", "--strict"
    for more in (), (), ("--review", "review.tsv"):
        status, _, err = cli(*command, *more)
        assert (status, "Without a glossary's term: 1." in err) == (1, True)
    output.write_text(output.read_text().replace("Hut", "Zylinder"))
    assert cli(*command)[0] == 0


@pytest.mark.parametrize("options", [{"beam": 1}, {"mend": False}, {"temperature": 0.5}])
def test_every_kind_of_search_is_steered(options):
    translator = Translator.load(FROZEN, glossary={"hat": "Zylinder", "man": "Herr"})
    (line,) = translator.translate(["A man buys the hat."], **options)
    assert ("Herr" in line, "Zylinder" in line, "Hut" in line) == (True, True, False)
