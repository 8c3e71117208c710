"""What a message's tool reads in it, beside its variables: markup, and the bars between forms."""

import html
from collections import Counter
from functools import cache, partial
from itertools import pairwise

import regex

from mtrans.segments import grammar
from mtrans.segments.dialects import DATE_FIELD, MAY_START, any_of

_compiled = cache(partial(regex.compile, flags=grammar.FLAGS))  # late, as most runs need none
_MARKUP = f"{MAY_START} (?:{'|'.join(map(any_of, ['opening', 'closing', 'word', 'ordered']))})"
_APART = "|".join(any_of(column, only_apart=True) for column in ("pairs", "word", "ordered"))
_HAS_MARKUP = regex.compile(r"[`*_|\[{$%:]")
_SIGNS = "|*`@"  # of which a translation may not have more
_LINK = regex.compile(r"@(?:\.\w{1,20})?:(?>[\w.-]{0,200}\w)(?=[^\s|])")
_CODE = rf"{_MARKUP} | {grammar.TAG} | {grammar.CODE_SPAN}"

_RANGE = r"""(?:\{[\d,\ *-]{1,30}\} | [\[\]] -?(?:[\d.]{1,12}|\*|Inf) ,\ ? \+?(?:[\d.]{1,12}|\*|Inf)
    [\[\]])"""
_CHOICE = r"(?:[a-z0-9-][\w-]{0,40}+|[A-Z][A-Z_-]{1,40}+\b)"
_BARS = rf"""(?:^ | \|(?:\|\|\|)? \s*) (?P<range>{_RANGE})
    | (?: {_CODE} | {grammar.VARIABLE.pattern} | ['"`‘“]\|++['"’”] | \|\|(?!\|\|)
        | \[[^\[\]]{{0,200}}\] | \([^()]{{0,200}}\) | \{{[^{{}}]{{0,200}}\}} | <[^<>]{{0,200}}> )
      (*SKIP)(*FAIL)
    | \|(?:\|\|\|)?"""
_CHOICES = regex.compile(rf"(?<![\w|-]) {_CHOICE} (?:\|{_CHOICE})++", grammar.FLAGS)
_STEM = regex.compile(r"\b\w{3}")
_IN_MESSAGES = regex.compile(any_of("in_messages"), grammar.FLAGS)

# As Unicode, Moment and PHP write them: `dd MMMM yyyy`, `MMM Do [at] h:mm a`, `F j, Y`.
DATE = regex.compile(
    rf"""(?=.{{0,50}}?(?:[YyMHhjFgGm]|dd|EE|LL)) (?=[a-zA-Z].)
    (?: (?:{DATE_FIELD}++[aA]?|Ymd|[jd]S|Do|i[aA]|[dDjlNSFMmnyYaAgGhHisTPEeLzZ]) (?![a-zA-Z])
      | (?<=\w)T | [-\ ,.:/@()] | '[^']{{1,9}}' | (?<=.)\[[^\]]{{1,9}}\] | \\. ){{1,50}}+""",
    grammar.FLAGS,
)
_ENTITY = rf"(?:{_CODE}) (*SKIP)(*FAIL) | {grammar.ENTITY}"
_LETTER = regex.compile(r"[\p{L}\p{M}'’]")
_APOSTROPHE = rf"(?:{_CODE}) (*SKIP)(*FAIL) | '"
_ESCAPED_APOSTROPHE = regex.compile(r"&(?:rsquo|apos|#0?39|#8217|#x27|#x2019);")


def with_gaps(text: str) -> str:
    """At its own length, for the layout: a bar between forms is a gap, and none is in code."""
    if "|" not in text and "`" not in text:
        return text
    bars = list(_compiled(_BARS).finditer(text)) if "|" in text else []
    choices = {at for start, end in _choices(text) for at in range(start, end)}
    # Where each form starts with the same {0}, that is a variable.
    has_ranges = any("|" in bar[0] and bar["range"] not in (None, "{0}") for bar in bars)
    is_led = text.startswith(("{0} ", "{1} ")) and text.count(text[:3]) == 1
    has_ranges = has_ranges or ("|" in text and is_led)
    shadow = list(_compiled(_MARKUP).sub(lambda found: found[0].replace(" ", "_"), text))
    for bar in (bar for bar in bars if bar.start() not in choices):
        start, end = bar.start(), bar.start("range") if bar["range"] else bar.end()
        end = bar.end() if has_ranges else end
        shadow[start:end] = "\t" * (end - start)
    return "".join(shadow)


def _choices(text: str) -> list[tuple[int, int]]:
    """As in `Set it to on|off`. But the forms of a plural are alike: `one key|many keys`."""
    if "|" not in text or " " not in text.strip():
        return []
    stems = (set(_STEM.findall(form.lower())) for form in text.split("|"))
    are_alike = any(one & other for one, other in pairwise(stems))
    return [] if are_alike else [found.span() for found in _CHOICES.finditer(text)]


def words_in(line: str) -> list[tuple[int, int]]:
    """Where it has code that the grammar would take for prose."""
    return sorted([*(found.span() for found in _IN_MESSAGES.finditer(line)), *_choices(line)])


def is_kept(source: str, translation: str) -> bool:
    if any(translation.count(sign) > source.count(sign) for sign in _SIGNS):
        return False
    if not _HAS_MARKUP.search(source):
        return True
    own, its = (
        Counter(m[0] for m in _compiled(_MARKUP).finditer(text)) for text in (source, translation)
    )
    return own <= its and source.count("|") == translation.count("|")


def set_apart(translation: str, source: str) -> str:
    """With a space where markup touches a word, as it may in Chinese, if it did not before."""

    def spaced(found: regex.Match) -> str:
        text, (start, end) = found.string, found.span()
        before = start and regex.match(r"[\w\p{Pe}]", text[start - 1])
        after = regex.match(r"[\w\p{Ps}]", text[end : end + 1])
        return " " * bool(before) + found[0] + " " * bool(after)

    if "@" in source and not _LINK.search(source):  # vue-i18n reads a link's key up to a space
        translation = _LINK.sub(r"\g<0> ", translation)
    is_apart = _HAS_MARKUP.search(source) and _compiled(_APART).sub(spaced, source) == source
    return _compiled(_APART).sub(spaced, translation) if is_apart else translation


def with_letters(text: str) -> str:
    """For entities that are a part of a word, as in `can&rsquo;t` and `caf&eacute;`."""

    def read(found: regex.Match) -> str:
        return letter if _LETTER.fullmatch(letter := html.unescape(found[0])) else found[0]

    return _compiled(_ENTITY).sub(read, text) if "&" in text else text


def with_apostrophes_of(source: str, translation: str) -> str:
    """Where the source has only escaped ones, a plain one may end its attribute."""
    found = _ESCAPED_APOSTROPHE.search(source) if "'" not in source else None
    return _compiled(_APOSTROPHE).sub(found[0], translation) if found else translation
