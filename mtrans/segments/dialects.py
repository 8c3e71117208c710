"""What each tool adds to the syntax of messages. The grammar is made of these rows, and of its own.

Each pattern is a verbose regular expression, and must take linear time.
"""

from typing import NamedTuple

from mtrans.languages import SPACED_LETTER


class Pair(NamedTuple):
    """Markup around words, which are translated. `words` has a bounded length."""

    opening: str
    words: str
    closing: str


class Dialect(NamedTuple):
    variable: str = ""  # its program fills it in, by name
    in_turn: str = ""  # the same, by its order
    word: str = ""  # it stands for words, and keeps its bytes
    ordered: str = ""  # a word that may not pass another such
    pairs: tuple[Pair, ...] = ()
    stands_apart: bool = False  # its tool would not know it if it touched a letter
    in_messages: str = ""  # a word there, though elsewhere it may be prose


_START, _END = rf"(?<![{SPACED_LETTER}\\])", rf"(?!{SPACED_LETTER})"
_ROLE = rf"{_START} :[a-zA-Z][\w.+:-]{{0,40}}:"
_OF_PROSE = r":(?:std:)?(?:ref|doc|term|numref|download|any):"
_OF_CODE = r":(?:math|code|samp|file|kbd|literal|regexp|command|program):"
_TITLE = r"[^\s`<][^`<]{0,200}?"
_TARGET = r"\s<[^`<>]{1,300}>`"


def _emphasis(sign: str, times: int = 1) -> Pair:
    inside = rf"(?!(?<=_)\W)[^\s{sign}] (?:[^{sign}\n]{{0,300}} [^\s{sign}])?"
    mark = f"[{sign}]" * times
    return Pair(
        rf"{_START} (?<![{sign}/%]) {mark} (?![./])", inside, rf"{mark} (?![{sign}]) {_END}"
    )


DATE_FIELD = r"(?>y{2,4}|Y{2,4}|M{2,5}|d{2,4}|D{2,4}|E{2,5}|L{2,4}|HH|hh|mm|ss|SSS?|z{2,4})"

_OF_LABELS, _LABEL = r":(?:dfn|guilabel|menuselection|emphasis|strong):", r"[^\s`][^`]{0,200}"
_ROLES = (
    Pair(rf"{_START} {_OF_PROSE} `", _TITLE, _TARGET),
    Pair(rf"(?!{_OF_CODE}) {_ROLE} ` (?=[\p{{L}}-]{{1,50}}\s[^\s<])", _TITLE, _TARGET),
    Pair(f"{_OF_LABELS}`", _LABEL, "`"),
)
MYST_ROLES = (
    Pair(rf"\{{{_OF_PROSE[1:-1]}\}}`", _TITLE, _TARGET),
    Pair(rf"\{{{_OF_LABELS[1:-1]}\}}`", _LABEL, "`"),
)
_NO_PAIR = f"(?!{'|'.join(' '.join(pair) for pair in (*_ROLES, *MYST_ROLES))})"

DIALECTS = {
    "Sphinx": Dialect(
        pairs=(
            *_ROLES,
            Pair(r"(?<![`:]) `", _TITLE, rf"{_TARGET} (?<!_>`) __?"),
            _emphasis("*"),
            _emphasis("*", 2),
        ),
        word=rf"""(?=:) {_NO_PAIR} {_ROLE} `[^`\0]{{1,500}}`
            | (?<!`) ``(?!\s) [^\0]{{1,500}}? (?<!\s)`` (?!`)
            | {_START} _`[^`\0]{{1,200}}`
            | (?<![^\s(*]) \| (?!\s) [^|\0]{{1,50}} (?<!\s) \| _{{0,2}} (?![\w|])""",
        # A reference by name is also its link's words, and Sphinx warns if it changes or moves.
        ordered=rf"""(?<!`) `(?!\s) [^`\0]{{1,300}} `__? {_END} | \[[\w\#*.-]{{1,50}}\]_ {_END}
            | (?<![{SPACED_LETTER}_%$./\\-]) [a-zA-Z] (?:[._-]?[a-zA-Z0-9]){{1,50}}+ __? {_END}
              (?![_%{{<$*\[\0]) (?<!{_START} _\w [^_\n]{{0,300}} _)  # that ends an emphasis""",
        stands_apart=True,
    ),
    "MyST": Dialect(
        pairs=MYST_ROLES, word=rf"(?=\{{) {_NO_PAIR} \{{[\w:-]{{1,30}}\}} `[^`\0]{{1,500}}`"
    ),
    "menus": Dialect(ordered=r"--> (?<=menuselection[:}]`[^`]{1,200})"),
    "Markdown": Dialect(
        pairs=(
            Pair(r"[!^]?\[", r"[^\[\]\n]{1,200}", r"\]\((?:[^()\s]{1,500}|inflect:\ true)\)"),
            _emphasis("_"),
        ),
        word=r"(?<!\S) :[a-z][a-z0-9_+-]{1,40}: (?![\w`:])",  # an emoji
    ),
    "Laravel": Dialect(
        variable=r"""(?<=^|[\s\0(\[>/\#$|*=~-]|(?:^|[\s(\[=])["'“„«‘]) :[a-zA-Z][a-zA-Z0-9_]{1,50}+
            (?!:[\w:.-]{0,40}`)"""
    ),
    "Symfony": Dialect(variable=r"%[a-zA-Z][a-zA-Z0-9_.]{1,50}+% (?![\w%])"),
    "Ruby": Dialect(variable=r"%<\w{1,50}> [-+\#0]{0,4} \d{0,9} (?:\.\d{1,9})? [a-zA-Z]"),
    "Drupal": Dialect(in_messages=r"(?<![^\s(>\"']) %[a-z][a-z_]{4,50}+ (?!%)"),
    "vue-i18n": Dialect(
        variable=r"""@(?:\.\w{1,20})?: (?:[\w.-]{0,200}\w | \([\w.-]{1,200}\) | \{[^{}]{1,200}\})
            | \{\ {1,3} [$-]?[\w.-]{1,50} \ {0,3}\}""",
        word=r"""(?:(?<![\w.+-]) [a-zA-Z0-9_.+-]{1,64}+ (?=\{'@'\}))?
            (?<!') \{'(?:[^'\\\n]|\\.){0,100}'\} (?:(?<=@'\}) [a-zA-Z0-9_.-]{0,100}[a-zA-Z0-9])?""",
    ),
    "i18next": Dialect(variable=r"\$t\([^()]{0,200}\)"),
    "Apple": Dialect(in_turn=r"%(?:\d{1,2}\$)?\#@\w{1,100}@"),
    "Android": Dialect(in_messages=r"(?<![\w)\]]) \^[1-9] (?!\d)"),
    "Qt": Dialect(variable=r"%L\d{1,2}"),
    "Chrome": Dialect(
        variable=r"\$\w{1,100}+\$",
        word=r"(?<![\w$]) \${2,9}+ (?:\w{1,100}+\$ | \d{1,9}(?:[.,]\d{1,9}){0,4})?",
        in_messages=r"(?<![\w$]) \$[1-9] (?![.,]?\d|\w)",
    ),
    "dates": Dialect(
        in_messages=rf"""(?<![\w%]) {DATE_FIELD} (?:[-/.:T\ ]?{DATE_FIELD} | [-/.][dDM]\b){{1,9}}+
            (?!\w)"""
    ),
}


# How each of the above starts. A look at that saves most of the time.
MAY_START = r"(?=[!-/:-@\[-`{|] | \s< | (?<![a-zA-Z0-9.+-]) [a-zA-Z0-9.+-]++ [_{])"


def any_of(column: str, only_apart: bool = False) -> str:
    """One pattern for all dialects. `opening` and `closing` match only in a whole pair."""
    rows = [row for row in DIALECTS.values() if row.stands_apart or not only_apart]
    pairs = [pair for row in rows for pair in row.pairs]
    if column == "opening":
        patterns = [f"{opening} (?={words} {closing})" for opening, words, closing in pairs]
    elif column == "closing":
        patterns = [f"(?={end}) (?<={opening} {words}) {end}" for opening, words, end in pairs]
    elif column == "pairs":
        patterns = [" ".join(pair) for pair in pairs]
    else:
        patterns = [getattr(row, column) for row in rows]
    return "(?:" + "\n|".join(filter(None, patterns)) + "\n)"
