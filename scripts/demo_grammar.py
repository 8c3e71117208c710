"""Generate the synthetic English-German demo corpus: python -m scripts.demo_grammar"""

from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Literal, NamedTuple, TypeVar

from scripts import demo_lexicon as lexicon
from scripts.demo_lexicon import Noun, Verb

DEMO_DIR = Path(__file__).resolve().parent.parent / "data" / "demo"
SEED = 1
TRAIN_SIZE, HELD_OUT_SIZE = 4000, 200
MIN_WORDS, MAX_WORDS = 4, 14

T = TypeVar("T")
Pair = tuple[str, str]  # English, German
Case = Literal["nominative", "accusative", "dative"]
Determiner = Literal["the", "a", "two"]

# Article and adjective ending, for the nominative, accusative and dative in that order.
CASES = ("nominative", "accusative", "dative")
DECLENSION = {
    ("the", "m"): ("der -e", "den -en", "dem -en"),
    ("the", "f"): ("die -e", "die -e", "der -en"),
    ("the", "n"): ("das -e", "das -e", "dem -en"),
    ("the", "plural"): ("die -en", "die -en", "den -en"),
    ("a", "m"): ("ein -er", "einen -en", "einem -en"),
    ("a", "f"): ("eine -e", "eine -e", "einer -en"),
    ("a", "n"): ("ein -es", "ein -es", "einem -en"),
    ("two", "plural"): ("zwei -e", "zwei -e", "zwei -en"),
}
PRONOUNS = {"m": ("he is", "er"), "f": ("she is", "sie"), "plural": ("they are", "sie")}


class Clause(NamedTuple):
    """German stays in pieces because its word order depends on where the clause stands."""

    en: str
    subject: str
    finite_verb: str
    rest: str

    def main(self) -> str:
        return join(self.subject, self.finite_verb, self.rest)

    def inverted(self) -> str:
        return join(self.finite_verb, self.subject, self.rest)

    def verb_last(self) -> str:
        return join(self.subject, self.rest, self.finite_verb)


def join(*words: str) -> str:
    return " ".join(word for word in words if word)


def pick(rng: Random, options: Sequence[T]) -> T:
    # Python promises a stable sequence across versions for random() alone, not for choice().
    return options[int(rng.random() * len(options))]


def noun_phrase(
    noun: Noun, case: Case, determiner: Determiner, plural: bool, adjective: Pair | None = None
) -> Pair:
    forms = DECLENSION[determiner, "plural" if plural else noun.gender]
    article, ending = forms[CASES.index(case)].split(" -")
    en, de = (noun.en_plural, noun.de_plural) if plural else (noun.en, noun.de)
    if plural and case == "dative" and not de.endswith(("n", "s")):
        de += "n"
    if de in lexicon.WEAK_NOUNS and case != "nominative":
        de += "n"
    if adjective:
        en, de = f"{adjective[0]} {en}", f"{adjective[1]}{ending} {de}"
    en_article = "an" if determiner == "a" and en[0] in "aeiou" else determiner
    return f"{en_article} {en}", f"{article} {de}"


def random_phrase(rng: Random, noun: Noun, case: Case, plural: bool, definite: bool) -> Pair:
    determiner: Determiner = "the" if definite else "two" if plural else "a"
    adjective = pick(rng, noun.adjectives) if rng.random() < 0.3 else None
    return noun_phrase(noun, case, determiner, plural, adjective)


def complements(rng: Random, verb: Verb, subject: Noun) -> list[Pair]:
    def phrase(nouns: list[Noun], case: Case, definite: bool) -> Pair:
        noun = pick(rng, [noun for noun in nouns if noun != subject])
        return random_phrase(rng, noun, case, rng.random() < 0.25, definite)

    definite = rng.random() < 0.5
    if verb.takes_recipient:
        # An indefinite recipient before a definite object sounds odd in both languages.
        recipient = phrase(lexicon.PEOPLE, "dative", definite or rng.random() < 0.5)
        return [recipient, phrase(verb.objects, "accusative", definite)]
    if verb.objects:
        return [phrase(verb.objects, "accusative", definite)]
    if verb.en != "sleep" and rng.random() < 0.4:
        en, de = phrase(verb.subjects, "dative", definite)
        return [(f"with {en}", f"mit {de}")]
    return [pick(rng, lexicon.PLACES)] if rng.random() < 0.8 else []


def random_clause(rng: Random, verb: Verb, noun: Noun, plural: bool, modal: bool) -> Clause:
    en_subject, de_subject = random_phrase(rng, noun, "nominative", plural, rng.random() < 0.7)
    phrases = complements(rng, verb, noun)
    en_rest, de_rest = join(*(en for en, _ in phrases)), join(*(de for _, de in phrases))
    if modal:
        forms = pick(rng, lexicon.MODALS)
        en_verb, de_verb = forms[1::2] if plural else forms[::2]
        en_rest, de_rest = join(verb.en, en_rest), join(de_rest, verb.de)
    else:
        en_verb, de_verb = (verb.en, verb.de) if plural else (verb.en_singular, verb.de_singular)
    return Clause(join(en_subject, en_verb, en_rest), de_subject, de_verb, de_rest)


def after_adverb(adverb: Pair, clause: Clause) -> Pair:
    return f"{adverb[0]} {clause.en}", f"{adverb[1]} {clause.inverted()}"


def because(clause: Clause, agreement: str, reason: Pair) -> Pair:
    en_pronoun, de_pronoun = PRONOUNS[agreement]
    copula = "sind" if agreement == "plural" else "ist"
    return (
        f"{clause.en} because {en_pronoun} {reason[0]}",
        f"{clause.main()}, weil {de_pronoun} {reason[1]} {copula}",
    )


def when(clause: Clause, condition: Clause, fronted: bool) -> Pair:
    en, de = f"when {condition.en}", f"wenn {condition.verb_last()}"
    if fronted:
        return f"{en}, {clause.en}", f"{de}, {clause.inverted()}"
    return f"{clause.en} {en}", f"{clause.main()}, {de}"


def random_sentence(rng: Random) -> Pair:
    verb = pick(rng, lexicon.VERBS)
    noun, plural = pick(rng, verb.subjects), rng.random() < 0.3
    modal = rng.random() < 0.25
    clause = random_clause(rng, verb, noun, plural, modal)
    agreement = "plural" if plural else noun.gender
    # "He" and "she" match the German gender only for people, and not for "das Mädchen".
    has_pronoun = noun in lexicon.PEOPLE and agreement in PRONOUNS
    if verb.en in lexicon.REASONS and has_pronoun and not modal and rng.random() < 0.5:
        return because(clause, agreement, lexicon.REASONS[verb.en])
    roll = rng.random()
    if roll < 0.25:
        return after_adverb(pick(rng, lexicon.ADVERBS), clause)
    if roll < 0.4:
        other_verb = pick(rng, [v for v in lexicon.VERBS if v != verb and not v.takes_recipient])
        other_noun = pick(rng, [other for other in other_verb.subjects if other != noun])
        condition = random_clause(rng, other_verb, other_noun, rng.random() < 0.3, modal=False)
        return when(clause, condition, fronted=rng.random() < 0.5)
    return clause.en, clause.main()


def generate_splits() -> dict[str, list[Pair]]:
    rng = Random(SEED)
    translations: dict[str, str] = {}
    while len(translations) < TRAIN_SIZE + 2 * HELD_OUT_SIZE:
        en, de = (f"{text[0].upper()}{text[1:]}." for text in random_sentence(rng))
        if all(MIN_WORDS <= len(text.split()) <= MAX_WORDS for text in (en, de)):
            translations[en] = de
    # Short sentences run out first, so shuffle to give every split the same mix of lengths.
    pairs = sorted(translations.items(), key=lambda _: rng.random())
    train, held_out = pairs[:TRAIN_SIZE], pairs[TRAIN_SIZE:]
    return {"train": train, "val": held_out[:HELD_OUT_SIZE], "test": held_out[HELD_OUT_SIZE:]}


def to_tsv(pairs: list[Pair]) -> bytes:
    return "".join(f"{en}\t{de}\n" for en, de in [("en", "de"), *pairs]).encode("utf-8")


def main() -> None:
    DEMO_DIR.mkdir(parents=True, exist_ok=True)
    for name, pairs in generate_splits().items():
        (DEMO_DIR / f"{name}.tsv").write_bytes(to_tsv(pairs))


if __name__ == "__main__":
    main()
