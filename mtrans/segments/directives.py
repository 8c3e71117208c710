"""The parts of a message that its program fills in, such as %s, and whether two texts agree."""

import re

_PRINTF = r"""%% | %(?:\d+\$|\([^()]*\))? [FLAGS]* (?:[1-9]\d*|\*(?:\d+\$)?)?
    (?:\.(?:\*(?:\d+\$)?|\d*))? (?:hh|ll|[hlLqjzt])? (?:[a-zA-Z@]|<PRI\w+>)"""
_PER_CENT = _PRINTF.replace("FLAGS", r"-+\#0'\ ") + r"| %\d+%? | %\{\w+\} | %<\w+>\w | %[<>']?"
_BRACES = r"\{\{ | \}\} | \{ (?:[^{}]|\{[^{}]*\})* \} | [{}]"
_BY_FLAG = {
    flag: re.compile(pattern, re.VERBOSE)
    for flags, pattern in {
        "c": _PER_CENT,
        "python-brace perl-brace csharp java c++ rust": _BRACES,
        "sh": r"\$\{\w+\} | \$\w*",
        "lisp scheme": r"~[\d,:@\#+-]*.",
    }.items()
    for flag in flags.split()
}
# With no flag to go by, only what could hardly be anything else.
LIKELY = re.compile(_PRINTF.replace("FLAGS", r"-+\#0'") + r"| \{[^{}\s]*\}", re.VERBOSE)
_NUMBERED = re.compile(r"%(\d+)\$")
_IN_TURN = re.compile(r"%(?![({]|<\w+>\w|\d+%?$)|~|\{[:!}]")
_LOOKS = re.compile(r"[-+#' .\d]")  # a translator may change a column's width


def for_flags(flags: list[str]) -> re.Pattern[str]:
    """For gettext's flags, such as c-format. Most languages have followed C."""
    for flag in flags:
        if flag.endswith("-format") and not flag.startswith("no-"):
            return _BY_FLAG.get(flag.removesuffix("-format"), _BY_FLAG["c"])
    return LIKELY


def arguments(text: str, pattern: re.Pattern[str] = LIKELY) -> set[tuple[int, str]]:
    """Each with its turn, or with 0 if it has a name. `%2$s %1$d` takes the same as `%d %s`."""
    found, turn = set(), 0
    for directive in pattern.findall(text):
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
