"""The rules leave a right translation alone, in any script, and still catch a wrong one."""

from pathlib import Path

import pytest

from mtrans.config.schema import Files
from mtrans.data.readers import Reading, read_pairs
from mtrans.languages import Direction
from mtrans.segments.fragment import Fragment
from mtrans.segments.sentences import sentence_starts
from scripts.bench.references import ALTERED, UNCHANGED, learnt, outcomes, pretrained
from tests.documents import Scripted

RIGHT = {
    ("en", "th"): [
        ("Try a shorter name.", "กรุณาลองใช้ชื่อที่สั้นกว่านี้"),
        ("Cannot read %d bytes of %s", "ไม่สามารถอ่าน %d ไบต์ของ %s"),
        ("Press <enter> to go on.", "กด <enter> เพื่อทำต่อ"),
    ],
    ("en", "hi"): [("Save it.", "कृपया इसे सहेज लीजिए।")],
    ("en", "ar"): [("Copy %s and %d", "انسخ %s و%d"), ("Are you sure?", "هل أنت متأكد؟")],
    ("en", "zh"): [
        ("File %s has %d lines.", "文件 %s 有%d行。"),
        ('"It is so."', "“是这样”。"),
        ("Wait. Go on.", "请稍候。继续 吧。"),
    ],
    ("en", "ko"): [
        ("Set GTK_THEME (from '%s').", "GTK_THEME을 설정합니다 ('%s'에서)."),
        ("(from '%s')", "('%s'에서)"),
    ],
    ("en", "ru"): [("It costs 1,500 roubles.", "Это стоит 1500 рублей.")],
    ("en", "de"): [
        ('"Why would I not go?"', "„Warum sollte ich nicht gehen?“"),
        ("They won 2 - 1 with McGregor's goal.", "Sie gewannen 2:1 mit McGregors Tor."),
        ("It rose by 14% in 2020.", "Es stieg 2020 um 14 %."),
    ],
    ("ja", "en"): [
        ("第84代の天皇である。", "He is the 84th Emperor."),
        ("これを和服のTPOという。", "This is called the TPO of a kimono."),
        ("内大臣。", "Naidaijin (the Minister of the Interior, at the court)."),
        (
            "彼は「寺を建てた。そして去った。」と述べた。",
            "He said that he built a temple and left.",
        ),
    ],
}


@pytest.mark.parametrize("make", [learnt, pretrained])
@pytest.mark.parametrize("languages", RIGHT, ids="-".join)
def test_a_reference_comes_out_unchanged(make, languages):
    pairs, direction = RIGHT[languages], Direction(*languages)
    found = outcomes(pairs, make(pairs, len(pairs), direction), direction)
    assert [(outcome, text) for outcome, *_, text in found] == [(UNCHANGED, p[1]) for p in pairs]


@pytest.mark.parametrize("language", ["th", "hi", "ja"])
def test_so_does_nearly_all_of_a_real_catalogue(language):
    if not (path := Path(f"/usr/share/locale/{language}/LC_MESSAGES/gdk-pixbuf.mo")).exists():
        pytest.skip("the catalogue is not installed")
    pairs = [pair[:2] for pair in read_pairs(Files(table=str(path)), Reading("en", language))]
    direction = Direction("en", language)
    found = [outcome for outcome, *_ in outcomes(pairs, pretrained(pairs, 0, direction), direction)]
    assert found.count(UNCHANGED) > 0.9 * len(pairs) and found.count(ALTERED) <= 1


ROOM, ZIMMER = "The room is very cold.", "Das Zimmer ist leider sehr kalt."
NAMES = "Abrak, Bolvin, Cresk, Dorvath, Elmik, Fandrel, Gorvin, Halbeck, Irvath, Prasky"
LONG = "The old man who lives next door has planted a tree in the garden behind his house."


@pytest.mark.parametrize(
    ("source", "script", "expected", "reason"),
    [
        (ROOM, [f"The hotel was nice and the staff were friendly.|{ZIMMER}"], ZIMMER, "unsure"),
        (ROOM, ["Il fait très froid dans la chambre."], ROOM, "left untranslated"),
        ("Room", ["Das Zimmer war sehr klein und es war sehr laut."], "Room", "left untranslated"),
        (LONG, ["Der alte Mann."], "Der alte Mann.", "too short"),
        (NAMES, [NAMES[:-8]], NAMES, "cut"),
    ],
)
def test_a_wrong_translation_loses_or_has_a_reason(source, script, expected, reason):
    tokenizer = pretrained([(source, " ".join(script))], 0, None).source
    answers = iter(script)
    (result,) = Scripted(tokenizer, lambda seen: next(answers, seen)).translator().results([source])
    assert result.text == expected
    assert reason in result.reasons and not result.is_too_long


def test_a_model_that_tags_confuse_gets_the_words_alone():
    script = {
        "The room is * very * cold.": "Sehr * freundliches * Personal an der Rezeption.",
        ROOM: ZIMMER,
        "very": "sehr",
    }
    engine = Scripted(pretrained(list(script.items()), 0, None).source, script.get)
    search = engine.search

    def unsure_at_first(*arguments):
        engine.best_score = -0.1 if engine.seen else -1.2
        return search(*arguments)

    engine.search = unsure_at_first
    found = engine.translator().translate(["The room is <i>very</i> cold."])
    assert found == ["Das Zimmer ist leider <i>sehr</i> kalt."]


@pytest.mark.parametrize(
    ("line", "count"),
    [
        ("「モーニング娘。」は歌手である。", 1),
        ("「来た。」「見た。」と言う。雨だ。", 3),
        ("来た。見た。", 2),
    ],
)
def test_no_sentence_ends_inside_a_quotation(line, count):
    assert len(sentence_starts(Fragment(line), "ja")) + 1 == count


def test_nor_after_a_title():
    assert sentence_starts(Fragment("She wrote to Ms. Maurice. Then she left."), "en") == [26]


@pytest.mark.parametrize("line", ["Thanks to Peter Brown", "It costs £11, or 5-10% more, at 3:15."])
def test_a_pretrained_model_sees_names_and_prices_as_they_are(line):
    engine = Scripted(pretrained([(line, f"{line.lower()} " * 9)], 0, None).source, str)
    engine.translator().translate([line])
    assert engine.seen[0] == line
