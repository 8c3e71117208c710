import random

import pytest

from mtrans import UserError, evaluate
from mtrans.data import held_out
from mtrans.data.stems import stems_of
from mtrans.data.wrong_language import foreign_language, is_copy
from mtrans.languages import Direction
from tests.helpers import FROZEN
from tests.test_prepare import DEMO, cache, prepared, table  # noqa: F401

PAIRS = [tuple(pair) for pair in DEMO[:600]]
SOURCES, TARGETS = zip(*PAIRS, strict=True)
FRENCH = [
    f"{who} {does} {where}."
    for who in ("Un homme", "Une femme", "Le petit garçon", "Notre voisine")
    for does in ("attend son frère", "mange une pomme", "cherche ses clés")
    for where in ("dans la rue", "près de la gare")
]
SHUFFLED = random.Random(0).sample(TARGETS, len(TARGETS))


@pytest.fixture
def both(table):  # noqa: F811
    return lambda sources, targets: table(zip(sources, targets, strict=False))


def reasons(report):
    lines = (report.folder / "dropped.txt").read_text("utf-8").splitlines()
    places = (line.partition("\t")[0].split(":") for line in lines)
    return {int(number) - 1: why.strip() for _, number, why in places}


def test_each_kind_of_noise_is_dropped_with_its_reason_but_not_from_a_given_set(both):
    path = both(SOURCES, [*SHUFFLED[:60], *SOURCES[60:90], *FRENCH, *TARGETS[114:]])
    report = prepared(train=path, val=path)
    found = reasons(report)
    assert [found.get(i) for i in range(60)].count("misaligned") >= 40
    assert [found.get(i) for i in range(60, 90)].count("copy") >= 27
    assert [found.get(i) for i in range(90, 114)].count("wrong language (fr for de)") >= 22
    assert sum(i >= 114 for i in found) <= 4
    assert report.pairs == {"train": 600 - len(found), "val": 600}


def test_the_filters_only_take_pairs_out_of_carved_sets_and_can_be_turned_off(both):
    path = both(SOURCES, [*SOURCES[:150], *TARGETS[150:]])
    on, off = (prepared(train=path, filter=is_on) for is_on in (True, False))
    assert off.dropped == {}
    some, every = (held_out.read_splits(each.folder / "splits")["val"][0] for each in (on, off))
    assert some == [source for source in every if source not in SOURCES[:150]] != every


MORE = [source for source, _ in DEMO[:1200]]
DRIFTING = [target for i, (_, target) in enumerate(DEMO[:1200]) if i not in (100, 300, 700)]


@pytest.mark.parametrize(
    ("sources", "targets", "languages", "message"),
    [
        (SOURCES, SHUFFLED, {}, "do not translate.*sorted or shuffled"),
        (MORE, DRIFTING, {}, "do not translate.*about line 101.* by -1"),
        (SOURCES, SOURCES, {}, "copies of their sources"),
        (SOURCES, TARGETS, {"target": "fr"}, "targets look like de, not fr.*--from en --to de"),
        (TARGETS, SOURCES, {}, "swapped"),
        (SOURCES, [*SOURCES[:280], *FRENCH * 3, *TARGETS[352:]], {}, "4.% copy, 1.% wrong lang"),
    ],
)
def test_a_corpus_that_is_mostly_wrong_is_refused(both, sources, targets, languages, message):
    with pytest.raises(UserError, match=f"pairs.tsv: .*{message}.*data.filter=false"):
        prepared(train=both(sources, targets), **languages)


def test_one_bad_file_among_good_ones_is_named(table):  # noqa: F811
    bad = table(zip(SOURCES[:100], SHUFFLED, strict=False), "bad.tsv")
    (warning,) = prepared(train=[table(PAIRS[100:]), bad]).warnings
    assert warning.startswith("bad.tsv: ")


def words(seed):
    generator = random.Random(seed)
    return ["".join(generator.choices("aeioubdgklmnst", k=8)) for _ in range(400)]


@pytest.mark.parametrize(
    ("sources", "targets", "languages"),
    [
        (words(1), words(2), {}),  # a glossary
        (words(1), words(1), {}),  # of names
        (SOURCES[:50], SHUFFLED, {"max_ratio": 9.0}),  # too few to tell
        (SOURCES, SOURCES, {"source": "en-US", "target": "en-GB"}),
        (SOURCES, TARGETS, {"target": "gsw"}),  # which the identifier does not know
        (SOURCES, TARGETS, {"target": "hi-Latn"}),
    ],
)
def test_what_cannot_be_judged_is_left_whole(both, sources, targets, languages):
    assert prepared(train=both(sources, targets), **languages).dropped == {}


@pytest.mark.parametrize(
    "text", ["Fujiwara no Michinaga", "OK", "git log --oneline --no-merges %s", "本阿弥切"]
)
def test_names_and_code_may_be_copied_and_have_no_language(text):
    assert not is_copy(text, text, Direction("en", "de"))
    assert not foreign_language(text, "de")


def test_a_sentence_may_be_the_same_in_close_languages():
    text = "Ovo je moja kuća i tu živim."
    assert not is_copy(text, text, Direction("hr", "bs"))
    assert is_copy(text, text.upper(), Direction("hr", "en"))


def test_stems_are_the_starts_of_words_or_single_characters():
    stems = stems_of(["Playing, played!", "", "京都 京", "plays playe"])
    assert stems.lengths.tolist() == [2, 0, 3, 2]
    assert stems[0][1] == stems[3][1] != stems[3][0]
    assert stems[2][0] == stems[2][2] != stems[2][1]


def test_all_of_a_stretch_that_is_out_of_step_is_dropped(both):
    report = prepared(train=both(MORE, [target for _, target in DEMO[:800] + DEMO[801:1201]]))
    found = reasons(report)
    assert sum(i < 800 for i in found) <= 8
    assert sum(i >= 800 for i in found) == 400
    assert any("about line 801" in text and "mend it" in text for text in report.warnings)


def test_no_score_is_given_against_another_language(both):
    with pytest.raises(UserError, match="references look like fr"):
        evaluate(FROZEN, data=both(SOURCES, FRENCH))
    with pytest.raises(UserError, match="sources look like de"):
        evaluate(FROZEN, data=both(TARGETS[:30], SOURCES))


def test_a_mixture_accounts_for_every_pair(both):
    path = both([*SOURCES[:200], *TARGETS[:200]], [*TARGETS[:200], *SOURCES[:200]])
    report = prepared(train={"table": str(path), "weight": 2}, filter=False)
    assert report.dropped["like a held-out pair"] > 0
    assert report.read == 400 == sum(report.pairs.values()) + sum(report.dropped.values())
