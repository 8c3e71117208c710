"""Languages by their codes and names, as Babel knows them."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache
from itertools import compress
from typing import NamedTuple

import regex
from babel import Locale, UnknownLocaleError, localedata
from babel.core import get_global

# A regular-expression class of the scripts that put no spaces between words, and their stops.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\u3001-\u303f\uff01-\uff60ー"
SPACED_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]"  # needs regex.V1

_LABEL = regex.compile(
    r"""(?P<language>[\w ]+?)
        (?:[-_](?P<tag>[a-z0-9]{2,4}))*
        (?:(?:[-@]|(?<=[-_]\w\w)_)(?P<tag>[a-z0-9]{1,8}))*  # de-DE-x-formal, sr@latin
        (?:\.utf-?8)?
        (?:\ ?\((?P<tag>.*)\))?""",
    regex.VERBOSE,
)
_ALSO_CALLED = {"nb": "no", "mandarin": "zh", "汉语": "zh", "英文": "en"}
_ALSO_WORDS = (
    "aka arg asm ava ave bak bam bcc che cld cls cor cos cwd ewe fry her iii ike lat lim lin lug "
    "mar nav oss pan prp san snd spy src sun tat tel vol"
)
_MIXED_SCRIPTS = {"hans": "Han", "hant": "Han", "jpan": "Han Hiragana Katakana", "kore": "Hangul"}
_RIGHT_TO_LEFT = ("adlm", "arab", "aran", "hebr", "mand", "nkoo", "rohg", "samr", "syrc", "thaa")
_LONGEST_LABEL = 60


class Language(NamedTuple):
    code: str  # "zh" for "zh-CN", "cmn" or "Chinese (Simplified)"
    script: str = ""  # if the label states one, or implies it by its region
    variety: frozenset[str] = frozenset()  # all that narrows it down: script, region and manner

    @staticmethod
    @lru_cache(maxsize=1024)
    def of(label: str, *named_in: str) -> "Language":
        """From a code or a name, in English or in one of the languages `named_in`."""
        if len(label) > _LONGEST_LABEL or not (found := _LABEL.fullmatch(label.strip().casefold())):
            return Language(label.casefold())
        code = found["language"]
        for naming in ("en", *named_in) if len(code) > 2 or not code.isascii() else ():
            code = _codes(naming, "languages").get(code, code)
        alias = _alias(code)
        code, *tags = alias.casefold().split("_") if alias else [code]
        tags += [_tag(given) for given in found.captures("tag")]
        scripts = [tag for tag in tags if tag in _codes("en", "scripts").values()]
        script = next(iter(scripts or (_usual_script(code, tag) for tag in tags)), "")
        return Language(_ALSO_CALLED.get(code, code), script, frozenset([*tags, script]) - {""})

    def is_same(self, other: "Language") -> bool:
        """Regions may differ, but not scripts: zh-CN is no zh-TW."""
        return self.code == other.code and len({self.script, other.script} - {""}) < 2

    @property
    def usual_script(self) -> str:
        return self.script or _usual_script(self.code)

    def share_of(self, text: str) -> float:
        """How much of a text is in its script. With an unknown language, none."""
        names = _MIXED_SCRIPTS.get(self.usual_script, self.usual_script).split()
        found = 0
        for name in names:
            with suppress(regex.error):  # CLDR also has scripts that Unicode does not, as Fraktur
                found += len(regex.findall(rf"\p{{Script={name}}}", text))
        return found / max(1, sum(map(str.isalpha, text)))


class Direction(NamedTuple):
    source: str
    target: str
    source_prefix: Sequence[int] = ()  # ids that ask a model for it, such as that of >>deu<<

    def __str__(self) -> str:
        return f"{self.source} to {self.target}"

    @property
    def name(self) -> str:
        """As it stands in the names of files and sets."""
        return f"{self.source}-{self.target}"

    def is_same(self, other: "Direction") -> bool:
        return is_same(self.source, other.source) and is_same(self.target, other.target)

    def reversed(self) -> "Direction":
        return Direction(self.target, self.source)


def codes_for(wanted: str, codes: Sequence[str]) -> list[str]:
    """`pt` finds `pt-BR` only for lack of `pt`."""
    exact = [code for code in codes if Language.of(code) == Language.of(wanted)]
    return exact or [codes[place] for place in matching(wanted, codes)]


def fitting(
    offered: Sequence[Direction], source: str | None, target: str | None
) -> list[Direction]:
    """Those with these languages, if any are given. Commas part several."""
    found = list(offered)
    for side, asked in enumerate((source, target)):
        codes = list(dict.fromkeys(str(direction[side]) for direction in found))
        chosen = set()
        for wanted in filter(None, map(str.strip, (asked or "").split(","))):
            if not (own := codes_for(wanted, codes)):
                return []
            chosen.update(own)
        found = [direction for direction in found if direction[side] in chosen or not asked]
    return found


def sides_of(directions: Sequence[Direction]) -> tuple[list[str], list[str]]:
    """Their sources and their targets, once each."""
    sources = dict.fromkeys(direction.source for direction in directions)
    return list(sources), list(dict.fromkeys(direction.target for direction in directions))


def listed(directions: Sequence[Direction]) -> str:
    """en to de, fr; de to en"""
    targets: dict[str, list[str]] = {}
    for source, target, _ in directions:
        targets.setdefault(source, []).append(target)
    sources: dict[str, list[str]] = {}
    for source, own in targets.items():
        sources.setdefault(", ".join(own), []).append(source)
    return "; ".join(f"{', '.join(own)} to {target}" for target, own in sources.items())


def is_same(label: str, other: str) -> bool:
    return Language.of(label).is_same(Language.of(other))


def is_language(label: str) -> bool:
    """For a guess at a name or a cell, where a small language's code is more often a word."""
    is_word = label.casefold() in _ALSO_WORDS.split()
    return not is_word and Language.of(label).code in _codes("en", "languages").values()


def is_code(label: str) -> bool:
    """For what is stated to be a language: any of thousands, but no group such as `mul`."""
    code = Language.of(label).code
    return code != "und" and (code in get_global("likely_subtags") or is_language(code))


def usual_code(label: str) -> str:
    """As clients and catalogues name it: de for deu, zh-Hant for cmn_Hant, pt-BR for pob."""
    first, *rest = regex.split("[-_]", label)
    if len(first) == 2 or not is_code(label):
        return label
    code, *implied = (_alias(first.casefold()) or Language.of(first).code).split("_")
    return "-".join([code, *(rest or implied)])


@cache
def locale_of(label: str) -> Locale | None:
    for code in (label.replace("-", "_"), Language.of(label).code):
        with suppress(ValueError, UnknownLocaleError):
            return Locale.parse(code)
    return None


def is_right_to_left(label: str) -> bool:
    language = Language.of(label)
    return (language.script or _usual_script(language.code)) in _RIGHT_TO_LEFT


def english_name(label: str) -> str:
    names = Locale("en").languages
    return names.get(label.replace("-", "_")) or names.get(Language.of(label).code, label)


def matching(wanted: str, offered: Sequence[Language | str], or_nearest: bool = False) -> list[int]:
    """The places of those that are the wanted language, best first.

    `de` and `de-AT` match each other. `zh-CN` does not match `zh-TW`, except as the nearest.
    """
    code, _, own = Language.of(wanted)
    parsed = (Language.of(each) if isinstance(each, str) else each for each in offered)
    found = {place: each.variety for place, each in enumerate(parsed) if each.code == code}
    places = [place for place, variety in found.items() if variety <= own or own <= variety]
    if not places and found and or_nearest:
        most = max(len(variety & own) for variety in found.values())
        places = [place for place, variety in found.items() if len(variety & own) == most]
    return sorted(places, key=lambda place: (-len(found[place] & own), len(found[place] - own)))


@cache
def _codes(naming: str, kind: str) -> dict[str, str]:
    """Of languages, scripts or territories, by their names in one language."""
    names = getattr(locale_of(naming), kind, {}).items()
    in_use = {*localedata.locale_identifiers()}
    is_wanted = (kind != "languages" or len(code) == 2 or code in in_use for code, _ in names)
    return {name.casefold(): code.casefold() for code, name in compress(names, is_wanted)}


def _tag(given: str) -> str:
    """The code of a script or a region, if that is what it names."""
    named = _codes("en", "scripts").get(given) or _codes("en", "territories").get(given)
    return named or get_global("territory_aliases").get(given.upper(), [given])[0].casefold()


def _usual_script(code: str, region: str = "") -> str:
    likely = get_global("likely_subtags")
    whole = likely.get(f"{code}_{region.upper()}") or likely.get(code, "_")
    return whole.split("_")[1].casefold()


def _alias(code: str) -> str | None:
    """As sr_Latn is for sh. OPUS has a code of its own for Brazil's Portuguese."""
    return "pt_BR" if code == "pob" else get_global("language_aliases").get(code)
