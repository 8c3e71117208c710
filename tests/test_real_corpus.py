"""A short run on the real Multi30k, and awkward files through the model that it gives."""

import re
from collections import Counter
from decimal import Decimal

import polib
import pytest

from mtrans import Translator, evaluate, load_config, train
from mtrans.lines import read_lines
from mtrans.segments.notation import Notation
from tests.helpers import CORPORA, INPUTS, lines_of, metrics_of, needs_corpora

pytestmark = needs_corpora
STEPS = 500
BLEU_FLOOR = 25
SMALLER = {"model.encoder_layers": 3, "model.decoder_layers": 2, "training.batch_tokens": 1024}
QUICKER = {"training.average_share": 0, "training.curve_share": 0}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    config = load_config(
        "tiny", SMALLER | QUICKER | {"training.steps": STEPS, "training.device": "cpu"}
    )
    return train(config, tmp_path_factory.mktemp("multi30k"))


@pytest.fixture(scope="module")
def translate(model):
    translator = Translator.load(model)
    return lambda name, **options: translator.translate(lines_of(name), **options)


def test_a_short_run_clears_the_bleu_floor(model):
    assert evaluate(model, beam=1)["val"].bleu.value > BLEU_FLOOR
    rates = [line["lr"] for line in metrics_of(model)]
    assert rates[0] < max(rates) / 2  # a missing warm-up or decay alone would cost too little BLEU
    assert rates[-1] < max(rates) / 100


@pytest.mark.parametrize("name", ["notepad", "utf16", "inner-breaks"])
def test_files_as_people_save_them(translate, name):
    assert translate(name) == translate("clean")


def test_blank_lines_stay_blank(translate):
    first, _, last = translate("clean")
    assert translate("blank-lines") == ["", first, "", "", last, ""]


def test_reserved_words_are_text(translate):
    sign, unknown, dog = translate("reserved")
    assert re.search("<pad>.*<eos>", sign)
    assert unknown == "<unk>"
    assert re.fullmatch("<sos> Ein Hund .* </s>", dog)


def test_short_lines(translate, model):
    lines = translate("short")
    assert (lines[0], lines[3], all(lines)) == ("3.", "-", True)
    assert not re.search(r"(\b.+ )\1\1", " ".join(lines))
    assert Translator.load(model).translate(["Hello"]) == [lines[2]] == ["Hello"]


def test_layout_is_kept_around_what_is_translated_as_it_is_alone(translate, model):
    sources, words = lines_of("layout"), re.compile(r"A [a-z ]*[a-z]\.?")
    alone = Translator.load(model).translate
    expected = [words.sub(lambda found: alone([found[0]])[0], line) for line in sources]
    assert translate("layout") == expected
    assert not set(expected) & set(sources)


def test_both_sentences_follow_an_ellipsis_or_a_missing_space(translate):
    first, second = translate("ellipsis")
    assert re.fullmatch("Ein Mädchen .*Schnee… Zwei Männer .*", first)
    assert re.fullmatch(r"Ein Mädchen .*Schnee\. Zwei Männer .*", second)


def test_capitals_and_lookalikes_give_the_same_words(translate):
    plain, *others = translate("capitals")
    assert others == [plain.upper(), plain]
    assert len(set(translate("lookalikes"))) == 1


def test_code_comes_out_once_and_whole(translate):
    kept = [
        ["--no-clobber", "-r"],
        ["~/notes/a_b.txt", r"C:\Temp\x.ini"],
        ["`git log -p`"],
        ["%.*s", "%-10lu"],
        ["max_retries", "getName()"],
        ["12'400", "1\u202f250"],
        ["{name}", "%s"],
    ]
    for line, pieces in zip(lines := translate("code"), kept, strict=True):
        for piece in pieces:
            assert len(re.findall(rf"(?<!\S){re.escape(piece)}(?![^\s.,])", line)) == 1, line
    assert "Kinder" in lines[-1] and "throws" not in lines[-1]


def test_real_help_text_keeps_its_options(model):
    catalogue = polib.mofile(str(CORPORA / "software-en-de" / "train" / "grep.mo"))
    sources = [line for entry in catalogue for line in entry.msgid.split("\n") if " -" in line]
    options = re.compile(r"(?<![\w-])--?[a-zA-Z][\w-]*")
    assert len(options.findall(" ".join(sources))) > 80
    for source, line in zip(sources, Translator.load(model).translate(sources), strict=True):
        assert Counter(options.findall(source)) <= Counter(options.findall(line)), line


def test_a_paragraph_keeps_all_its_sentences(translate):
    (line,) = translate("paragraph")
    assert line.startswith(" ".join(translate("clean")))
    assert line.count(".") == 6


def test_a_long_line_is_translated_in_pieces_with_a_warning(translate, caplog):
    first, long, last = translate("long-line", beam=1)
    assert [first, last] == translate("clean", beam=1)[::2]
    assert len(long) > 5000
    assert "Line 2 is too long" in caplog.text


def test_verbatim_pieces(translate):
    kept = [
        "149,95",
        "20417",
        "😀",
        "https://example.org/a?b=1",
        "info@example.org",
        "<b> </b>",
        "{count} %s",
    ]
    for line, pieces in zip(lines := translate("verbatim"), kept, strict=True):
        assert [line.count(piece) for piece in pieces.split()] == [1] * len(pieces.split())
    assert re.match(r"Ein <b>\w+</b> \w+", lines[5])


def test_a_glossary(model):
    translator = Translator.load(model, glossary=INPUTS / "translate" / "glossary.tsv")
    first, _, last = translator.translate(read_lines(INPUTS / "translate" / "clean.txt"))
    assert "Velo" in first and "Fahrrad" not in first
    assert "Sandstrand" in last and "Strand" not in last


def test_news_keeps_its_lines_and_digits(model):
    sources = list(read_lines(CORPORA / "ntrex" / "news.en"))[::10]
    for source, line in zip(sources, Translator.load(model).translate(sources), strict=True):
        assert line
        for digits in Counter(re.findall(r"\d+", source)) - Counter(re.findall(r"\d+", line)):
            assert any(word in line.lower() for word in Notation.of("de").words(Decimal(digits)))
