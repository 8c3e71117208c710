"""The variables of a message, which its program fills in, and whether two texts agree on them."""

from functools import cache

import regex

from mtrans.segments.grammar import VARIABLE

# Where a catalogue's flag names the program's own syntax, that is the judge.
_PER_CENT = r"""%% | %(?:\d+\$|\([^()]*\))? [-+\#0'\ ]* (?:[1-9]\d*|\*(?:\d+\$)?)?
    (?:\.(?:\*(?:\d+\$)?|\d*))? (?:\[\d+\])? (?:hh|ll|[hlLqjzt])? (?:[a-zA-Z@]|<PRI\w+>)
    | %\d+%? | %\{\w+\} | %<\w+>\w | %[<>']?"""
_BRACES = r"\{\{ | \}\} | \{ (?:[^{}]|\{[^{}]*\})* \} | [{}]"
# Java's and Apple's, where no flag says whether a text is a format. `% s` is "100% sure".
_DIRECTIVE = r"""%(?:\d{1,2}\$)? \#@\w{1,100}@ | %arg
    | %(?:\d{1,2}\$|<)? [-+\#0,(]{0,6} \d{0,9} (?:\.\d{1,9})? (?:hh|ll|[hlLqjztT])? [a-zA-Z@]"""
_BY_FLAG = {
    flag: pattern
    for flags, pattern in {
        "python-brace perl-brace csharp java c++ rust": _BRACES,
        "qt qt-plural kde kde-kuit": r"%L?(?:\d\d?|n)",
        "sh": r"\$\{\w+\} | \$\w*",
        "lisp scheme": r"~[\d,:@\#+-]*.",
    }.items()
    for flag in flags.split()
}
_FORMAT_FLAG = regex.compile(r"(?!no-|impossible-)(?:possible-)?(.+)-format")
_NUMBERED = regex.compile(r"%(\d+)\$")
_IN_TURN = regex.compile(r"%(?![({]|<\w+>\w|L?\d+%?$|[\w.]{3,}%$)|~|\{[:!}]")
_LOOKS = regex.compile(r"[-+#' .\d]")  # a translator may change a column's width


def for_flags(flags: list[str]) -> regex.Pattern:
    """For all of an entry's flags, such as c-format. Most languages have followed C."""
    names = (found[1] for found in map(_FORMAT_FLAG.fullmatch, flags) if found)
    patterns = sorted({_BY_FLAG.get(name, _PER_CENT) for name in names})
    return _compiled("|".join(patterns)) if patterns else VARIABLE


def for_printf(text: str) -> regex.Pattern:
    """In a format, a `%` of the translation's own would stop the program."""
    is_format = _compiled(rf"(?<!\d) (?:{_DIRECTIVE}) | %%").search(text)
    return _compiled(f"%% | {_DIRECTIVE} | %") if is_format else VARIABLE


@cache
def _compiled(pattern: str) -> regex.Pattern:
    return regex.compile(pattern, regex.VERBOSE)


def arguments(text: str, pattern: regex.Pattern = VARIABLE) -> set[tuple[int, str]]:
    """Each with its turn, or with 0 if it has a name. `%2$s %1$d` takes the same as `%d %s`."""
    found, turn = set(), 0
    for match in pattern.finditer(text):
        directive = match[0].removesuffix(match.groupdict().get("unit") or "").replace(" ", "")
        if numbered := _NUMBERED.match(directive):
            found.add((int(numbered[1]), _LOOKS.sub("", "%" + directive[numbered.end() :])))
        elif directive in ("%%", "{{", "}}"):
            continue
        elif _IN_TURN.match(directive):
            turn += 1
            found.add((turn, _LOOKS.sub("", directive)))
        else:
            found.add((0, directive))
    return found


def agree(source: str, translation: str, pattern: regex.Pattern = VARIABLE) -> bool:
    """Laravel's `:name` is known by the space before it, which Chinese does not have."""
    wanted = arguments(source, pattern)
    for name in (name for _, name in wanted if name.startswith(":")):
        translation = translation.replace(name, f" {name}")
    return arguments(translation, pattern) == wanted
