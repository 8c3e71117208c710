from unittest.mock import Mock

import pytest

from mtrans.languages import Direction
from mtrans.segments.fragment import Fragment
from mtrans.segments.inlines import with_all_inlines
from mtrans.segments.negation import negations
from mtrans.segments.segment import Segment
from mtrans.translation.candidates import OTHER_ADDRESS
from mtrans.translation.filling import NEAR, Filler
from mtrans.translation.memory import Memory
from mtrans.translation.near import index
from mtrans.translation.near.quotes import requoted
from tests.documents import LETTERS, Scripted

# The first translation is the model's own. It also takes the others, but thinks little of them.
_LEXICON = {
    "save": "speichern sichere",
    "delete": "entfernen",
    "your": "ihre deine",
    "file": "datei akte",
    "folder": "ordner",
    "old": "alte",
    "now": "jetzt",
    "not": "nicht",
    "to": "nach",
}


class WordByWord(Scripted):
    def __init__(self):
        super().__init__(LETTERS, lambda text: " ".join(its[0] for its in self._choices(text)))

    def _choices(self, text):
        return [_LEXICON.get(word, word).split() for word in text.split()]

    def _left(self, source, target):
        choices, written = self._choices(LETTERS.decode(source)), LETTERS.decode(target).split()
        return [its[0] for its in choices if not set(its) & set(written)]

    def complete(self, sources, starts):
        both = zip(sources, starts, strict=True)
        return LETTERS.encode([" ".join([LETTERS.decode(b), *self._left(a, b)]) for a, b in both])

    def score(self, sources, targets):
        return [list(self._scores(*both)) for both in zip(sources, targets, strict=True)]

    def _scores(self, source, target):
        choices = self._choices(LETTERS.decode(source))
        known = {word: -5.0 * (word != its[0]) for its in choices for word in its}
        words = LETTERS.decode(target).split()
        for word, ids in zip(words, LETTERS.encode(words), strict=True):
            yield from [known.get(word, -15.0), *[0.0] * (len(ids) - 1)]
        yield -10.0 * len(self._left(source, target))


class Credulous(WordByWord):
    """It takes any translation for any source."""

    def _scores(self, source, target):
        return [0.0] * (len(target) + 1)


def translation(engine, pair, text, **options):
    translator, segment = engine.translator(), Segment([text], "")
    memory = Memory([[pair]], translator.direction)
    (result,) = Filler(translator, memory, **options).fill([segment])
    assert (NEAR in result.notes) == (segment.translation != translator.translate([text])[0])
    assert not result.is_from_memory
    return segment.translation


_SAVE = "save your old file now", "sichere jetzt deine alte akte"


@pytest.mark.parametrize(
    ("pair", "text", "expected"),
    [
        (_SAVE, "save your old folder now", "sichere jetzt deine alte ordner"),
        (_SAVE, "delete your old file now", "entfernen jetzt deine alte akte"),
        (_SAVE, "save your file now", "sichere jetzt deine akte"),
        (
            ("save your file", "sichere deine akte"),
            "save your file now",
            "sichere deine akte jetzt",
        ),
        (
            ("save {a} to {b} now", "sichere jetzt nach {b} {a}"),
            "save {b} to {c}",
            "sichere nach {c} {b}",
        ),
        (
            ("save your file %s to %d", "sichere deine akte %s nach %d"),
            "save your file %s",
            "sichere deine akte %s",
        ),
    ],
)
def test_peoples_words_and_their_order_carry_over(pair, text, expected):
    assert translation(WordByWord(), pair, text) == expected


def test_a_sentence_of_a_paragraph_is_a_near_match_too():
    pair = "Delete it all. Then save your old file", "Alles entfernen. Then sichere deine alte akte"
    assert translation(WordByWord(), pair, "Then save your file") == "Then sichere deine akte"


def test_with_nothing_near_the_model_is_asked_nothing_more():
    engine = WordByWord()
    engine.score = engine.complete = None
    assert translation(engine, _SAVE, "delete your folder") == "entfernen ihre ordner"
    assert translation(engine, _SAVE, "save your file now", sample=True).startswith("speichern")


def test_a_credulous_model_takes_a_near_match_as_it_stands():
    assert translation(Credulous(), _SAVE, "save your old file") == _SAVE[1]


@pytest.mark.parametrize(
    ("source", "target", "text"),
    [
        (*_SAVE, "save not your old file now"),
        ("save not your old file", "sichere nicht deine alte akte", "save your old file"),
        (*_SAVE, "save your old folder now"),
        ("save your 2 file now", "sichere jetzt deine zwei akte", "save your 3 file"),
        ("save your file now", "sichere deine akte in 5 s", "save your file"),
        ("save your file now", "sichere deine akte mit --all", "save your file"),
        ("save your file to Al", "sichere deine akte nach Al", "save your file to Bo"),
        ("Al save your file to Bo", "Al sichere deine akte nach Bo", "Bo save your file to Al"),
        ("save your file %s", "sichere deine akte %s", "save your file"),
        ("save your file", "sichere deine akte", "save your file %s"),
        ("save your file now", "sichere deine akte 现在", "save your file"),
    ],
)
def test_no_fact_carries_over_even_if_the_model_would_take_it(source, target, text):
    (plain,) = Credulous().translator().translate([text])
    assert translation(Credulous(), (source, target), text) == plain


def test_a_real_model_takes_a_wording_that_it_would_never_write(translator):
    pair = "a man is singing a song.", "Da singt der Herr eine Weise."
    engine = Mock(translator=lambda: translator)
    assert translation(engine, pair, "A man is singing a song.") == pair[1]


@pytest.mark.parametrize(
    ("source", "target", "text"),
    [
        ("save your unfit file now", "sichere deine nicht akte jetzt", "save your file now"),
        ("save your file now", "sichere deine akte jetzt", "failed save your file now"),
        ("save your file now (", "sichere ) deine akte jetzt", "save your file now ["),
    ],
)
def test_nor_does_an_implied_negation_or_a_bracket(source, target, text):
    (plain,) = Credulous().translator().translate([text])
    assert translation(Credulous(), (source, target), text) == plain


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("save your '%d' now", "sichere jetzt deine »%d«"),
        ('save your old "%s" now', "sichere jetzt deine alte »%s«"),
    ],
)
def test_quotation_marks_carry_over(text, expected):
    pair = "save your old '%s' now", "sichere jetzt deine alte »%s«"
    assert translation(WordByWord(), pair, text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("`%s' isn't 'it's'", "„%s“ isn't „it's“"),
        ("l'option « a » d'ici", "l'option „a“ d'ici"),
        ("打开「文件」吧", "打开„文件“吧"),
        ("`code`, a=\"b\", 5' and the dogs' bowl", "`code`, a=\"b\", 5' and the dogs' bowl"),
    ],
)
def test_only_quotation_marks_are_exchanged(text, expected):
    assert requoted(text, ("„", "“")) == expected


class Echoing(Credulous):
    """It writes `first`, but `again` after a start."""

    def __init__(self, first, again):
        Scripted.__init__(self, LETTERS, lambda _: first)
        self._again = LETTERS.encode([again])[0]

    def complete(self, sources, starts):
        return [start + self._again for start in starts]


_DU = [("Now you know where we all live.", "Jetzt weißt du, wo wir wohnen.")]
_SIE = [("Now you know where we all live.", "Jetzt wissen Sie, wo wir wohnen.")]


@pytest.mark.parametrize(
    ("pairs", "text", "first", "again", "expected"),
    [
        (_DU, "You can pay.", "Sie können zahlen.", "Du kannst zahlen.", "Du kannst zahlen."),
        (_SIE, "You can pay.", "Du kannst zahlen.", "Sie können zahlen.", "Sie können zahlen."),
        (
            _DU,
            "Your cat has your hat.",
            "Ihre Katze hat Ihren Hut.",
            "",
            "Deine Katze hat deinen Hut.",
        ),
        (
            _DU,
            "Their cat has your hat.",
            "Ihre Katze hat Ihren Hut.",
            "",
            "Ihre Katze hat deinen Hut.",
        ),
        (_DU, "They can pay.", "Sie können zahlen.", "Du kannst zahlen.", "Sie können zahlen."),
        (
            _DU + _SIE,
            "You can pay.",
            "Sie können zahlen.",
            "Du kannst zahlen.",
            "Sie können zahlen.",
        ),
        (_DU, "You can pay.", "Sie können zahlen.", "Sie können dir zahlen.", None),
        (_DU, "You cannot pay.", "Sie können nicht zahlen.", "Du kannst zahlen.", None),
        (_DU, "You can pay.", "Sie können das bezahlen.", "Du kannst das wählen.", None),
    ],
)
def test_the_memorys_form_of_address_is_used_or_else_missed_aloud(
    pairs, text, first, again, expected
):
    translator, segment = Echoing(first, again).translator(), Segment([text], "")
    (result,) = Filler(translator, Memory([pairs], translator.direction)).fill([segment])
    assert segment.translation == (expected or first)
    assert (OTHER_ADDRESS in result.reasons) == (expected is None)


def nearest(text, *sources):
    memory = Memory([[(source, "x") for source in sources]], Direction("en", "de"))
    return [match.source for match in memory.near(with_all_inlines(Fragment.of([text])))]


@pytest.mark.parametrize(
    ("text", "near", "far"),
    [
        ("Could not open the folder", "could not open the file", "the folder is not open"),
        ("无法打开这个文件夹", "无法打开这个文件", "文件已保存"),
        ("ファイルを開けません", "ファイルを保存できません", "フォルダーの名前"),
        ("ไม่สามารถเปิดแฟ้มได้", "ไม่สามารถลบแฟ้มได้", "บันทึกแฟ้มแล้ว"),
        ("Use --all with a.txt", "Use -x with /etc/b", "Use it all"),
    ],
)
def test_what_is_near_in_any_script(text, near, far):
    assert nearest(text, far, near) == [near]


def test_only_a_few_pairs_of_a_large_memory_are_compared(monkeypatch):
    monkeypatch.setattr(index, "_MOST_POSTINGS", 50)
    monkeypatch.setattr(index, "SequenceMatcher", spy := Mock(wraps=index.SequenceMatcher))
    sources = [f"open the file of w{chr(0x430 + n % 20)}{chr(0x430 + n // 20)}" for n in range(200)]
    assert nearest(f"{sources[-1]} now", *sources)[0] == sources[-1]
    assert spy.call_count <= 10


@pytest.mark.parametrize(
    ("text", "language", "count"),
    [
        ("It can’t, and I do NOT know a note", "en", 2),
        ("Keine Nichte", "de-CH", 1),
        ("无法打开", "zh", 1),
        ("開けません", "ja", 1),
        ("hapana", "sw", 0),
    ],
)
def test_negations_are_counted(text, language, count):
    assert negations(text, language) == count
