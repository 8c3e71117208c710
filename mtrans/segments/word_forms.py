"""The little that a glossary must know of a language: plurals, stems, compounds and verbs."""

from functools import cache, lru_cache

import regex

from mtrans.languages import SPACED_LETTER, UNSPACED, Language

# A singular's ending, if it changes, and the plural's.
_PLURALS = {
    "en": "s s>ses x>xes z>zes ch>ches sh>shes o>oes y>ies f>ves fe>ves ex>ices ix>ices sis>ses "
    "man>men child>children person>people mouse>mice foot>feet tooth>teeth ium>ia rion>ria",
    "de": "e n s en er ern in>innen s>sse s>ssen o>en um>en a>en us>en",
    "nl": "s n en eren f>ven s>zen heid>heden",
    "fr": "s u>ux al>aux ail>aux",
    "es ca gl": "s es z>ces ón>ones a>es",
    "pt": "s es ão>ões ão>ães m>ns l>is il>eis",
    "it": "o>i e>i a>i io>i a>e co>chi go>ghi ca>che ga>ghe",
    "ro": "i e uri ă>e ă>i e>i u>i",
    "sv da no nn": "e r n ar er a>or e>ar",
    "fi": "t",
    "hu": "k ak ek ok ök a>ák e>ék",
    "tr az": "lar ler",
    "ru uk bg be": "ы и і а а>ы а>и о>а е>я я>и й>и ь>и ь>і я>і",
    "pl cs sk sl hr sr bs": "y i e a>y a>i a>e o>a e>a ek>ki",
}
_NO_PLURALS = ("news", "means", "goods")
_NOUN_FIRST = "fr es ca gl pt it ro"  # of a term's words
_WITH_COMPOUNDS = "de nl af lb sv da no nn is fi et hu"
_WITH_PREFIXES = "ar he fa id ms sw ko"
_WITH_MANY_SUFFIXES = "tr az kk uz eu ta te ml kn ko"
_WITH_CAPITAL_NOUNS = ("de", "lb")
_INFINITIVES = {
    "de nl": r"^(?!(?:offen|eigen|grün|klein|(?:in|ex)tern|allgemein)$)\P{Lu}.*n$|^\S+ \p{Ll}+n$",
    "fr": r"^(?:se )?\S+(?:[eiï]r|re)\b",
    "es pt ca gl": r"^\S+(?:[aeiíô]r|re)(?:se)?\b",
    "it": r"^\S+(?:[aeir]re|rsi)\b",
    "ru uk be": r"^\S+(?:ть|ти|чь|ць)(?:ся)?\b",
    "pl": r"^\S+[ćc]\b",
    "cs sk": r"^\S+[tť]\b",
    "tr": r"m[ae]k$",
}
_SHORTEST_STEM, _LONGEST_ENDING = 3, 4
_ENDING = regex.compile(r"(?i)(?:[aeiouyáéíýąęаеиоуыэюяіїьйαεηοω]{1,2}|ão|ón|al|[οηα]ς)$")
_INFINITIVE_ENDING = regex.compile(r"(?:e?n|[aeií]r|[aei]?re|[аеиія]?т[ьи]|[aeiy]?[ćtť]|m[ae]k)$")
_GERMAN_PARTICLE = regex.compile(
    "(?:ab|an|auf|aus|bei|bereit|dar|durch|ein|fest|fort|frei|herunter|her|hinzu|hin|hoch|mit|nach"
    "|um|vor|weiter|wiederher|zurück|zusammen|zu)(?=.{5})(?<!^an(?=twort|aly|ony|im|not|ker))"
)
_LAST_VOWELS = regex.compile(r"(?i)(au|ei|ie|[aeiouäöü])(?=[^aeiouäöü]+(?:e[lnr])?$)")
_ADJECTIVE_ENDING = regex.compile("(?<=...)e[rs]?$")
FEMININE_ENDINGS = ("ung", "tion", "sion", "heit", "keit", "schaft", "tät")
_FEMININE = regex.compile(f"(?!Ge)[^äöü ]+e|.+(?:{'|'.join(FEMININE_ENDINGS)})")
_GERMAN_ENDINGS = ("e", "n", "s", "en", "es", "er", "ern", "ns", "nen")
_UMLAUTS = {"a": "ä", "o": "ö", "u": "ü", "au": "äu"}
_ACCENTS = {"o": "[oó]", "ó": "[oó]", "e": "[eéè]", "é": "[eéè]", "a": "[aá]", "á": "[aá]"}
_PART = regex.compile(r"[^\s-]+")
_UNSPACED = regex.compile(f"[{UNSPACED}]")

_PARTICIPLE = regex.compile(r"(\p{L}{2,})(?:ing|ed)")
_OBJECT = r"(?:the|an?|my|your|his|her|its|our|their|this|these|those|it|them|me|us|all|any)\b"
_BEFORE_A_VERB = regex.compile(
    r"(?ir)(?:\b(?:cannot|(?<!\b(?:a|the) )(?:can|could|may|might|must|shall|should|will|would)"
    r"(?: not)?|(?:do|does|did) not|(?:ca|could|do|does|did|wo)n['’]t|please|(?-i:I)|we|they"
    r"|(?:able|unable|failed|how|need|needs|order|try|trying|want|wants|used) to)"
    r"|(?:^|\b(?:if|when|that|before|after|once) )you) "
)
_MAY_PRECEDE_A_VERB = regex.compile(r"(?ir)^\W*|(?:[,;:]|\b(?:to|and|or|then|you|not)) ")
_AFTER_A_NOUN = regex.compile(r" (?:is|was|has|does|did|cannot|can|could|must)(?:n?['’]t)?\b")
_BEFORE_A_NOUN = regex.compile(
    r"(?ir)\b(?:the|an?|my|your|its|our|their|no|each|of|in|on|for|from|with|by|as|at) "
)
_ARTICLE = regex.compile(r"(?ir)\b(?:the|an?|default) ")
_MINOR = frozenset(
    """a about after all also an and any are as at be because been before being between but by can
    could did do does each every for from had has have he her here his how i if in into is it its
    just may me might more must my no not now of off on once one only or other our out over per
    please s shall she should so some such t than that the their them then there these they this
    those through to too under up upon us very via was we were what when where whether which while
    who will with within would yet you your""".split()  # noqa: SIM905
)
_BEFORE_AN_OBJECT = regex.compile(f" {_OBJECT}")


def is_minor(word: str) -> bool:
    """An English word that carries grammar, and little meaning of its own."""
    return word.lower() in _MINOR


def _of(table: dict[str, str], code: str) -> str:
    return next((entry for codes, entry in table.items() if code in codes.split()), "")


class WordForms:
    def __init__(self, language: str) -> None:
        self._code = code = Language.of(language).code
        self.has_compounds = code in _WITH_COMPOUNDS.split()
        self.has_capital_nouns = code in _WITH_CAPITAL_NOUNS
        self._plurals = [rule.rpartition(">")[::2] for rule in _of(_PLURALS, code).split()]
        self._infinitive = regex.compile(_of(_INFINITIVES, code))
        self.singulars = lru_cache(10_000)(self._singulars)
        self.pattern = cache(self._pattern)

    def _singulars(self, word: str) -> list[str]:
        """What it would be, if it is a plural."""
        lower = "" if word.lower() in _NO_PLURALS else word.lower()
        found = [word[: -len(new)] + old for old, new in self._plurals if lower.endswith(new)]
        if self._code == "de":
            found += [each.translate(str.maketrans("äöüÄ", "aouA")) for each in (word, *found)]
        return [its for its in found if its != word and (its[2:] or its[1:].isupper())]

    def infinitives(self, word: str) -> list[str]:
        """What it would be, if it is an English participle."""
        if not (self._code == "en" and (found := _PARTICIPLE.fullmatch(word))):
            return []
        stem = found[1]
        return [stem, f"{stem}e", regex.sub(r"(.)\1$", r"\1", stem), regex.sub("i$", "y", stem)]

    def may_be_a_verb(self, term: str) -> bool:
        """By its infinitive's ending. Where that does not tell, any term may."""
        return bool(self._infinitive.search(term))

    def is_used_as_a_verb(self, text: str, start: int, end: int) -> bool:
        """English spells many verbs like their nouns. In doubt, it is no verb."""
        if self._code != "en":
            return False
        has_object = _BEFORE_AN_OBJECT.match(text, end)
        return bool(
            _BEFORE_A_VERB.match(text, 0, start)
            or (has_object and _MAY_PRECEDE_A_VERB.match(text, 0, start))
        )

    def may_stand_as_a_verb(self, text: str, start: int, end: int) -> bool:
        is_word = self._code == "en" and text[start:end].isalpha() and text.startswith(" ", end)
        is_noun = _BEFORE_A_NOUN.match(text, 0, start) or _AFTER_A_NOUN.match(text, end)
        return is_word and not is_noun

    def is_used_as_a_noun(self, text: str, start: int, end: int) -> bool:
        """As in "mount is busy" and "the mount point". In doubt, it is no noun."""
        own = text[start:end]
        if self._code != "en" or _PARTICIPLE.fullmatch(own):
            return False
        is_subject = not start and _AFTER_A_NOUN.match(text, end)
        return bool(is_subject or (own.islower() and _ARTICLE.match(text, 0, start)))

    def of(self, term: str, is_plural: bool) -> list[str]:
        """What its forms may be. Most are no words."""
        first, space, rest = term.partition(" ")
        if self._code == "de" and rest[:1].isupper() and _ADJECTIVE_ENDING.search(first):
            endings = ("e", "en") if is_plural else ("e", "en", "er", "es", "em")
            nouns = self.of(rest, is_plural)
            return [f"{_ADJECTIVE_ENDING.sub(x, first)} {noun}" for x in endings for noun in nouns]
        if not is_plural or (self.has_capital_nouns and term.islower()):
            return [term]
        if self._code == "de" and _FEMININE.fullmatch(term):
            return [term.removesuffix("e") + "en"]
        word, rest = (first, space + rest) if self._code in _NOUN_FIRST.split() else (term, "")
        found = [word.removesuffix(old) + new for old, new in self._plurals if word.endswith(old)]
        if self._code == "de":
            found += [_umlauted(word) + ending for ending in ("", "e", "en", "er", "ern")]
            found = [word + "n", word + "s"] if word.endswith("e") else found
        return [term, *(plural + rest for plural in found)]

    def may_end_in(self, term: str, letters: str, is_plural: bool) -> bool:
        if self._code != "de":
            return True
        has_endings = is_plural or not _FEMININE.fullmatch(term) or term.endswith("ame")
        return has_endings and letters in _GERMAN_ENDINGS

    def _pattern(self, term: str) -> regex.Pattern:
        """It finds the term in any form, and inside a compound."""
        if _UNSPACED.search(term):
            return regex.compile(regex.escape(term).replace(r"\ ", " ?"), regex.IGNORECASE)
        is_verb = bool(self._infinitive.pattern) and self.may_be_a_verb(term)
        words = [self._word(word, is_verb) for word in _PART.findall(term)]
        start = "" if self._code in _WITH_PREFIXES.split() else f"(?<!{SPACED_LETTER})"
        end = rf"(?!{SPACED_LETTER}{{{_LONGEST_ENDING + 1}}})"
        if self.has_compounds:  # Art is in Dokumentart, but not in Start
            start = rf"(?:{start}|(?<={SPACED_LETTER}{{{_SHORTEST_STEM}}}))"
        if self.has_compounds or self._code in _WITH_MANY_SUFFIXES.split():
            end = ""
        between = rf"\w{{0,{_LONGEST_ENDING}}}[ -]?"
        return regex.compile(f"(?V1i){start}{between.join(words)}{end}")

    def _word(self, word: str, is_verb: bool) -> str:
        forms = [regex.escape(word)]
        stem = (_INFINITIVE_ENDING if is_verb and word.islower() else _ENDING).sub("", word)
        if len(stem) < _SHORTEST_STEM:
            return forms[0]
        if self._code != "de":
            accented = "".join(_ACCENTS.get(each) or regex.escape(each) for each in stem)
            forms.append(accented + r"(?=\w)" * (stem != word and len(stem) == _SHORTEST_STEM))
        elif is_verb and word.islower():
            forms += _german_verb(stem)
        else:  # Sprachen and Sprachwahl; Konten, but not Kontakt
            forms.append(regex.escape(stem) + (r"(?=\w)" if word[-1] == "e" else "(?=en)"))
            forms.append(regex.escape(_umlauted(word)) + r"(?=e|n?\b)")
            forms += [regex.escape(word[:-2]) + "(?=en)"] * word.endswith(("um", "us"))
        return f"(?:{'|'.join(forms)})"


def _umlauted(word: str) -> str:
    """The stem of a plural such as Kanäle."""
    return _LAST_VOWELS.sub(lambda found: _UMLAUTS.get(found[0], found[0]), word)


def particle_of(verb: str) -> str:
    """What parts from a German infinitive, if anything."""
    return found[0] if (found := _GERMAN_PARTICLE.match(verb)) else ""


def _german_verb(stem: str) -> list[str]:
    """Also zugewiesen for zuweisen, and "fügen Sie es ein" for einfügen."""
    particle = particle_of(f"{stem}en")
    weak = regex.escape(stem.removeprefix(particle))
    strong = _LAST_VOWELS.sub("[aeiouäöü]{1,2}", weak)
    forms = [f"{particle}(?:ge|zu)?{weak}", rf"{particle}(?:ge)?{strong}(?=en|t\b)"]
    parted = rf"{strong}(?=\w{{0,3}} .{{0,300}}?\b{particle}\b(?! (?!und |oder )\w))"
    return forms + [parted] * bool(particle)
