"""The letters that a pretrained model's vocabulary lacks, told from the letters around them.

T5 has no Ä, so it learnt to write its unknown token in the place of one. Few letters are missing,
and a language's spelling nearly always leaves just one of them for a given gap.
"""

from collections.abc import Sequence
from functools import cached_property

import regex

from mtrans.languages import Language

GAP = "\N{REPLACEMENT CHARACTER}"
_WORD = regex.compile(rf"[\p{{L}}{GAP}]{{1,60}}")
_SIGNS = str.maketrans({"_": GAP, "^": rf"(?<![\p{{L}}{GAP}])", "$": rf"(?![\p{{L}}{GAP}])"})
_FEWEST_AROUND = 4  # letters of a subword that is to tell a capital

# Where each letter stands: _ is the gap, and ^ and $ are the word's ends. Case is ignored, and the
# first letter that fits is taken. A foreign name, such as Garc_a or Espa_a, must fit none.
_PLACES = {
    "de": {
        "Ä": "^_(bt|ch[tz]|cke|ff(ch|in)|g[äiy]|h(m|n|r(?!c)|$)|lt(er|est|l)|mt|n[dg]|on|pf|qu|x"
        "|r(a$|en$|[gmsz])|s(ch|th|ten?$|tch|tua)|t[hin]|tz(e|m|n|t$|u)|u[gsß])",
        "Ö": "^_(d|f[eft]|hr|k[ou]|l|rt|s[eiot]|tz|z|(amtc|bb|fb|gb|pnv|sv|vp?)$)",
        "§": r"(?<!\w)_(?=_? \d)",
    },
    "fr": {
        "À": r"(?<!\d)^_$(?! \d)|(?<!\w ?)_ ",
        "Â": "^_(cre|g[eé]|mes?$|ne|pre)",
        "Ç": "^_[aà]$",
        "È": "^_(res?|s|ve)$",
        "Ê": "^_t(es|res?)$",
        "Ô": "^_t(a|ant|e[rsz]?|ée?s?|ons)$",
        "Ù": "(?<=^(?-i:O))_$",
        "Û": "(?<=^(?-i:AO|CO|GO))_t|(?<=^(?-i:D))_$",
        "Œ": r"(?<=\A\W{0,3}|[.!?] )_(cu|d[èi]|il|no|s[ot]|u[fv])",
        "œ": "^_(cu|d[èi]|il|no|s[ot]|u[fv])|(?<=[bchmsv]|^n|man)_u|(?<=^f)_t[au]|(?<=^c)_l"
        "|(?<=ph)_n",
        "ë": "(?<=^((de)?no|jo|ga|isra|ma|mi(ch|c?k)a|nathana|ra(f|ph)a|sta|ya))_l(s|le)?$"
        "|(?<=^(ga|la|mo))_t|(?<=[ai]gu|cano)_s?$|(?<=citro)_n|(?<=^(bront|chlo|zo))_$",
        "ï": "(?<=[aeo]|ou|igu)(?<!^[acgp]o)_([bcdfgmnqrtvwz]|k[aiou]|s(?!k))|(?<=^co)_n"
        "|(?<=^(a|fa|ha|pa)|wa|ou)_e|(?<=parano)_a|(?<=^ba)_o|(?<=ha|^o|^le)_l"
        "|(?<=^(alexe|andre|bonsa|dala|duba|ha|hano|hawa|inou|ou|samoura|sergue|sina|tha))_",
    },
    "ro": {
        "Ă": "^_(i|l|st|[şș]ti)a$",
        "Ț": "^_(a(p$|r($|[aăiu]))|[ăâ]|e([lpv]|a[pv]|s[aătu])|i([egimpţț]|n(?![aă]$|el))|ui)",
        "Ș": "^_([acehilmnopt]|u[bnrt])",
    },
}


class MissingLetters:
    def __init__(self, language: str, subwords: Sequence[str]) -> None:
        """`subwords` are those that the model was pretrained with."""
        self._subwords = subwords
        places = _PLACES.get(Language.of(language).code, {})
        self._places = {
            letter: regex.compile(place.translate(_SIGNS), regex.IGNORECASE)
            for letter, place in places.items()
            if letter not in subwords
        }
        self._to_gaps = str.maketrans(dict.fromkeys(self._places, GAP))

    def gapped(self, text: str) -> str:
        """For training: with a gap for each letter that its place tells."""
        if (bare := text.translate(self._to_gaps)) == text:
            return text
        return "".join(
            GAP if bare[at] == GAP and self._told(bare, at) == letter else letter
            for at, letter in enumerate(text)
        )

    def filled(self, text: str) -> str:
        """The place also overrules a letter from fine-tuning, which is slow to tell Ä from Ö."""
        if not self._places or GAP not in (bare := text.translate(self._to_gaps)):
            return text

        def filled(word: regex.Match) -> str:
            letters = list(text[slice(*word.span())])
            for i in (i for i, letter in enumerate(word[0]) if letter == GAP):
                letters[i] = self._told(bare, word.start() + i) or letters[i]
                if letters[i] == GAP and word[0].isupper():
                    letters[i] = self._capital("".join(letters[:i]), "".join(letters[i + 1 :]))
            return "".join(letters).upper() if word[0].isupper() else "".join(letters)

        return _WORD.sub(filled, bare)

    def _told(self, text: str, at: int) -> str | None:
        return next((each for each, place in self._places.items() if place.match(text, at)), None)

    def _capital(self, before: str, after: str) -> str:
        """For K_NNEN, the Ö of the longest subword that fits over the gap, if no other does."""
        before, after = f"▁{before.lower()}", after.lower()
        fitting = {
            (len(start + end), letter)
            for letter, start, end in self._around_small_letters
            if before.endswith(start) and after.startswith(end)
        }
        most = max([_FEWEST_AROUND, *(length for length, _ in fitting)])
        letters = [letter for length, letter in fitting if length == most]
        return letters[0] if len(letters) == 1 else GAP

    @cached_property
    def _around_small_letters(self) -> list[tuple[str, str, str]]:
        """Each whose capital is missing, with what stands before and after it in a subword."""
        small = {each.lower() for each in self._places}
        return [
            (letter, subword[:at], subword[at + 1 :])
            for subword in (each.casefold() for each in self._subwords if not each.isascii())
            for at, letter in enumerate(subword)
            if letter in small
        ]
