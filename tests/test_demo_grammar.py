import re
from types import SimpleNamespace

import pytest

from scripts import demo_grammar as grammar
from scripts import demo_lexicon as lexicon

NOUNS = {noun.en: noun for noun in lexicon.ANIMATE + lexicon.FOOD}
SMALL, OLD = ("small", "klein"), ("old", "alt")
READS = grammar.Clause("the man reads a book", "der Mann", "liest", "ein Buch")
FEEDS = grammar.Clause("the girl feeds the dog", "das Mädchen", "füttert", "den Hund")


@pytest.fixture(scope="module")
def splits():
    return grammar.generate_splits()


@pytest.mark.parametrize(("name", "size"), [("train", 4000), ("val", 200), ("test", 200)])
def test_committed_file_matches_grammar(splits, name, size):
    assert len(splits[name]) == size
    assert (grammar.DEMO_DIR / f"{name}.tsv").read_bytes() == grammar.to_tsv(splits[name])


@pytest.mark.parametrize("side", [0, 1], ids=["en", "de"])
def test_no_sentence_occurs_twice(splits, side):
    sentences = [pair[side] for pairs in splits.values() for pair in pairs]
    assert len(set(sentences)) == len(sentences)


@pytest.mark.parametrize("side", [0, 1], ids=["en", "de"])
def test_held_out_words_occur_in_training(splits, side):
    def words(pairs):
        return {word for pair in pairs for word in re.findall(r"\w+", pair[side])}

    assert words(splits["val"] + splits["test"]) <= words(splits["train"])


@pytest.mark.parametrize(
    ("noun", "case", "determiner", "plural", "adjective", "expected"),
    [
        ("dog", "nominative", "the", False, None, ("the dog", "der Hund")),
        ("cat", "nominative", "the", False, None, ("the cat", "die Katze")),
        ("child", "nominative", "the", False, SMALL, ("the small child", "das kleine Kind")),
        ("child", "nominative", "a", False, SMALL, ("a small child", "ein kleines Kind")),
        ("man", "nominative", "a", False, OLD, ("an old man", "ein alter Mann")),
        ("apple", "accusative", "a", False, None, ("an apple", "einen Apfel")),
        ("boy", "accusative", "the", False, None, ("the boy", "den Jungen")),
        ("woman", "dative", "the", False, OLD, ("the old woman", "der alten Frau")),
        ("child", "dative", "the", True, None, ("the children", "den Kindern")),
        ("dog", "accusative", "two", True, SMALL, ("two small dogs", "zwei kleine Hunde")),
    ],
)
def test_gender_case_and_adjective_endings(noun, case, determiner, plural, adjective, expected):
    assert grammar.noun_phrase(NOUNS[noun], case, determiner, plural, adjective) == expected


def test_verb_comes_second_after_an_adverb():
    assert grammar.after_adverb(("sometimes", "manchmal"), READS) == (
        "sometimes the man reads a book",
        "manchmal liest der Mann ein Buch",
    )


def test_verb_comes_last_in_a_subordinate_clause():
    _, weil = grammar.because(READS, "m", ("curious", "neugierig"))
    _, wenn = grammar.when(READS, FEEDS, fronted=True)
    assert weil == "der Mann liest ein Buch, weil er neugierig ist"
    assert wenn == "wenn das Mädchen den Hund füttert, liest der Mann ein Buch"


@pytest.mark.parametrize(
    ("plural", "modal", "expected"),
    [
        (False, False, "der Mann isst ein Ei"),
        (True, False, "die Männer essen ein Ei"),
        (False, True, "der Mann will ein Ei essen"),
        (True, True, "die Männer wollen ein Ei essen"),
    ],
)
def test_verb_agrees_and_modal_sends_infinitive_to_the_end(plural, modal, expected):
    eat = next(verb for verb in lexicon.VERBS if verb.en == "eat")
    rng = SimpleNamespace(random=lambda: 0.69)  # picks "the", no adjectives, "an egg", "want to"
    assert grammar.random_clause(rng, eat, NOUNS["man"], plural, modal).main() == expected
