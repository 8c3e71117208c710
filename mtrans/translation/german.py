"""What German asks of a term and its neighbours: compounds, articles, and verbs that part."""

from collections.abc import Iterator

import regex

from mtrans.segments.fragment import Fragment
from mtrans.segments.terms import TERM, Use
from mtrans.segments.word_forms import FEMININE_ENDINGS, WordForms, is_minor, particle_of
from mtrans.translation.term_edits import Placed

_WORD_BEFORE = regex.compile(r"(?r)(\p{L}++)[ -]")
_WORD_AFTER = regex.compile(r"[ -](\p{L}++)")
_IN_A_SENTENCE = regex.compile(r"(?r)[\p{L},][ -]")
_POLITE = regex.compile("Sie|Ihnen|Ihr(?:e[mnrs]?)?")
_INFINITIVE = regex.compile(r"\p{Ll}{2,}e[lr]?n")
_VERB = regex.compile(r" ?(?:\p{L}+n Sie\b|(?<!\S)\p{Ll}{4,}(?:e[lr]?n|t)\b(?! \p{Lu}))")
_NOT_FEMININE = regex.compile(  # an article, and any start of a compound
    r"(?r)(?<![^ ]|, )(?:(?<stem>[Dd])(?<ending>e[mns]|as)"
    r"|(?<stem>[Kk]?[Ee]in|Ihr)(?<ending>e[mns]|)) (?:\p{Lu}[\p{L}-]*)?"
)
_BEFORE_A_NOUN = regex.compile(r"(?r)\b(?:[Bb]eim|[Zz]u[mr]|[Dd]as|dem|bei der) ")
_NEUTER = {"zur ": "zum ", "Zur ": "Zum ", "bei der ": "beim "}
_WITHOUT_GE = regex.compile("^(?:be|emp|ent|er|ge|über|unter|ver|zer)...|ieren$")
_STEM_VOWEL = regex.compile("(?:ei|ie|[ei])(?=[^aeiouäöü]+en$)")
_SIE = regex.compile(r" Sie\b")
_OBJECT = regex.compile(" (?:d(?:en|ie|as)|(?:ein|Ihr|all)(?:en?)?) ")
_NEEDS_AN_E = regex.compile("(?:[dt]|(?:ch|[bdfgkt])[mn])$")  # as in öffnet
_CLAUSE_END = regex.compile(r"[,.:;!?](?: |$)| (?:und|oder|\(|-)(?: |(?<=\())|$")


def joined(placed: Placed, use: Use, source: str) -> list[Placed]:
    """A noun and the noun that it describes are one word, or have a hyphen."""
    ways = [placed]
    if placed.term[0].islower():
        return ways

    def links(first: str, second: str, neighbour: str) -> Iterator[tuple[str, str]]:
        yield "-", second
        is_foreign = use.is_verbatim or neighbour.lower() in source.lower().split()
        for link in () if is_foreign else _links(first):
            yield link, second[0].lower() + second[1:]

    noun, its = _WORD_BEFORE.match(placed.before), _WORD_BEFORE.match(source, 0, use.start)
    if _is_noun(noun) and _is_major(its):
        head = placed.before[:-1]
        is_first = not _IN_A_SENTENCE.match(head, 0, noun.start())
        ways = ways * (is_first or its[1].endswith(("ing", "ed")))  # it may be no noun
        ways += [
            Placed(head + link, term, placed.after)
            for link, term in links(head, placed.term, head.split()[-1])
        ]
    if _is_noun(_WORD_AFTER.match(placed.after)) and _is_major(_WORD_AFTER.match(source, use.end)):
        rests = [
            link + rest
            for link, rest in links(placed.term, placed.after[1:], placed.after[1:].split()[0])
        ]
        ways = [way._replace(after=rest) for way in ways for rest in rests]
    return ways


def hyphenated(text: str, source: Fragment, forms: WordForms) -> str:
    """A term that went in as an inline may be half of a compound too."""
    for place, inline in source.places().items() if forms.has_capital_nouns else ():
        if inline.name == TERM and inline.raw in text:
            use = Use(place, place + 1, inline.raw, (inline.raw,), is_plural=False)
            text = "".join(joined(Placed(*text.partition(inline.raw)), use, source.text)[0])
    return text


def with_its_article(placed: Placed) -> Placed:
    """Where the term's ending shows that it is feminine, whatever the word that it replaced was."""
    is_last = not placed.after[:1].isalpha() and not placed.after.startswith("-")
    found = _NOT_FEMININE.match(placed.before)
    if not (found and is_last and placed.term.endswith(FEMININE_ENDINGS)) or "prung" in placed.term:
        return placed
    is_oblique = found["ending"] in ("em", "es")
    ending = "er" if is_oblique else "ie" if found["stem"] in "Dd" else "e"
    before = placed.before[: found.end("stem")] + ending + placed.before[found.end("ending") :]
    return placed._replace(before=before)


def is_infinitive(term: str) -> bool:
    return bool(_INFINITIVE.fullmatch(term))


def has_verb_at(text: str, at: int, source: str) -> bool:
    found = _VERB.match(text, at)
    return bool(found and found[0].strip() not in source.lower())


def conjugated(placed: Placed, use: Use, source: str) -> list[Placed]:
    """The forms that a verb may need where it stands. None, if the infinitive will do."""
    verb, (before, _, after) = use.translations[0], placed
    if not is_infinitive(verb) or before[-1:].isalpha() or after[:1].isalpha():
        return []
    particle = particle_of(verb)
    rest = verb.removeprefix(particle)
    own = source[use.start : use.end]
    if own.endswith("ed") and not use.term.endswith("ed"):
        endings = ("e", "en", "er", "es") if _is_noun(_WORD_AFTER.match(after)) else ("",)
        return [Placed(before, form + x, after) for form in _participles(verb) for x in endings]
    if not use.is_plural and (nominal := _BEFORE_A_NOUN.match(before)):
        return [
            Placed(
                before[: nominal.start()] + _NEUTER.get(nominal[0], nominal[0]), verb.title(), after
            )
        ]
    if particle and f" {before}".endswith(" zu "):
        return [Placed(before.removesuffix("zu "), f"{particle}zu{rest}", after)]
    is_polite = bool(_SIE.match(after))
    if use.is_plural and not is_polite:  # as in "creates"
        finite = _with_t(rest)
        last = [Placed(before, particle + finite, after)] * (not _clause_end(after))
        return [*last, _parted(before, finite, after, particle)]
    if not is_polite and (before or not _OBJECT.match(after)):
        return []
    after = after.removeprefix(" Sie")
    if particle and not before and not _SIE.search(after) and (end := _clause_end(after)):
        return [Placed(f"{after[1:end]} ", verb, after[end:])]  # as in "Eine Datei anlegen"
    return [_parted(before, rest, f" Sie{after}", particle)]


def _with_t(verb: str) -> str:
    stem = regex.sub("e?n$", "", verb)
    return stem + ("et" if _NEEDS_AN_E.search(stem) else "t")


def _participles(verb: str) -> list[str]:
    """The weak one, and what a strong one may be."""
    rest = verb.removeprefix(particle := particle_of(verb))
    start = particle + "ge" * (not _WITHOUT_GE.search(rest))
    strong = (_STEM_VOWEL.sub(vowel, rest) for vowel in (r"\g<0>", "ie", "i", "o", "u", "a"))
    return [start + form for form in (_with_t(rest), *strong)]


def _parted(before: str, verb: str, after: str, particle: str) -> Placed:
    end = _clause_end(after)
    return Placed(before, verb, f"{after[:end]} {particle}".rstrip() + after[end:])


def _clause_end(text: str) -> int:
    return next(_CLAUSE_END.finditer(text)).start()


def _links(first: str) -> tuple[str, ...]:
    if first.endswith(FEMININE_ENDINGS):
        return ("s",)
    return "", "n" if first[-1] == "e" else "s"


def _is_noun(word: regex.Match | None) -> bool:
    return bool(word and word[1][0].isupper() and not _POLITE.fullmatch(word[1]))


def _is_major(word: regex.Match | None) -> bool:
    return bool(word and not is_minor(word[1]))
