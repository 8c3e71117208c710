"""The grammar of inlines: what must come through translation unchanged, as regular expressions.

Each must take linear time: a repeat that can fail is bounded, or starts only where its run starts.
A NUL stands for an inline that is known already, and is part of no address or name.
"""

import regex

from mtrans.languages import SPACED_LETTER, UNSPACED
from mtrans.segments.dialects import MAY_START, any_of
from mtrans.segments.fragment import Kind
from mtrans.segments.template_code import TEMPLATE_CODE

FLAGS = regex.V1 | regex.VERBOSE

_IN_URL = rf"[^\s\0<>()`\"“”„«»{UNSPACED}]"
_URL_CHARACTER = rf"(?:{_IN_URL}|\({_IN_URL}{{0,100}}\))"  # brackets only in pairs
_URL_END = r"(?<![.,;:!?'’\]])"  # that is the sentence's own punctuation
_ADDRESS = rf"""
      (?<![a-z]) (?:[a-z]{{2,10}}://|www\.) {_URL_CHARACTER}+ {_URL_END}
    | (?<!{SPACED_LETTER}) {SPACED_LETTER}[{SPACED_LETTER}_.+\-]{{0,63}}+
      @[{SPACED_LETTER}\-]++ (?:\.[{SPACED_LETTER}\-]++)+
    | (?<![a-zA-Z0-9.-]) (?:[a-zA-Z0-9-]{{1,63}}\.){{1,5}} (?:com|org|net|edu|gov|io)(?![a-z])
      (?:/{_URL_CHARACTER}*{_URL_END})?
    | (?<!\S) [@\#][a-zA-Z][a-zA-Z0-9_]*"""

TAG = r"""
      </?[a-zA-Z][\w:.-]{0,40} (?:\s[^<>]{0,1000})? /?> | <!--.{0,1000}?--> | </?\d{1,2}/?>
    | \{\\[^{}]{1,100}\}  # {\an8}, in subtitles
    | \\[nt] | \*\* | ~~"""

_WIDTH = r"(?:\d{1,9}|\*(?:\d{1,2}\$)?)"
_CONVERSION = rf"""[-+\#0'_^]{{0,4}} {_WIDTH}? (?:\.{_WIDTH}?)?
    (?:(?:hh?|ll?|[Lqjzt])?[a-zA-Z@] | <PRI\w{{2,10}}>)
    (?P<unit>[a-zA-Z]{{1,3}}(?![a-zA-Z]))?  # as in %dms
"""
_ORDERED = rf"""
      %% | {any_of("in_turn")} | %[A-Z][A-Z_]{{1,50}}%(?![a-zA-Z])
    | (?!(?<=\d)%[a-z]{{3}}) %{_CONVERSION}
    | (?<!\d\s?) %\ [\d.]{{0,9}}l{{0,2}}[dif](?![a-zA-Z])
    | \{{ (?:[:!](?:[^{{}}]|\{{\w{{0,50}}\}}){{0,20}})? \}}"""
_NAMED = rf"""
      {TEMPLATE_CODE} | {any_of("variable")} | \$\{{[^{{}}]{{1,100}}\}}
    | [%\#]?\{{ [^{{}}\s]{{1,100}}+
      (?:(?<=:)\ [^{{}}\s]{{1,20}}|\{{\w{{0,50}}\}}[^{{}}\s]{{0,9}})? \}}
    | \$[a-zA-Z_][a-zA-Z0-9_]* | \$\([^()]{{1,100}}\)
    | %(?:\([^()]{{1,50}}\)|\d{{1,2}}\$){_CONVERSION} | %\d{{1,2}}(?!\w)"""
_VARIABLE = rf"(?=%) {any_of('variable')} | {_ORDERED} | {_NAMED}"
ENTITY = r"&(?:[a-zA-Z]{2,8}|\#\d{1,7}|\#x[0-9a-fA-F]{1,6});"

CODE_SPAN = r"(?<!`) (?:``[^\0]{1,300}?`` | `(?!\s)[^`\0]{1,300}(?<!\s)`(?![a-zA-Z%]))"
# The character just read begins a word, perhaps inside quotation marks or tags.
_AT_START = rf"""(?<=(?:^|[\s(\[{{|/,={UNSPACED}])
    (?:[\0`'"‘“„«»‚]|<\w{{1,9}}>|\*\*){{0,3}} .)"""
_VALUE = rf"""(?: [^\s\0()\[\]'"`‘’“”„«»{UNSPACED}]
    | \[[^\s\0\[\]]{{0,100}}\] | \([^\s\0()]{{0,100}}\)
    | (?<==)"[^"\0]{{0,100}}" | (?<==)'[^'\0]{{0,100}}' )* (?<![^.][.]|[,;:!?])"""
_OPTION = rf"""
    -{_AT_START} (?!(?<=^-) (?:\p{{Lu}}\p{{Ll}}|[IA][ '’]\p{{Ll}}))  # that is a speaker's dash
    (?:-(?:\[no-\])?[a-zA-Z0-9]|[a-zA-Z]) (?:[a-zA-Z0-9_-]|\.(?=[a-z0-9]))*+
    (?: (?=[=\[<]){_VALUE} | \ [A-Z][A-Z0-9_-]*+(?=,\ -|\t|\ \ |$) )?  # its argument
    | -{_AT_START} [?@\#](?![\w?])"""
_NAME = r"[a-zA-Z0-9_]"
_IN_PATH = rf"[{SPACED_LETTER}_.+~*@$/\\\-]"
_PATH = rf"""
      (?: [~./]{_AT_START} (?:(?<=/)|\.?/) (?=[.$]?[\w*])
        | (?<!{_NAME})[a-zA-Z]:[\\/] | \\\\(?=\w) ) {_IN_PATH}*(?<![^./]\.)
    | [*.]{_AT_START} (?<![,/)].) (?:(?<=\*)\.|(?<=\.)(?=[a-z]))
      [a-zA-Z0-9]{_IN_PATH}*(?<!\.)  # *.c, .git
    | (?<![a-zA-Z0-9_/\\.-]) [a-zA-Z0-9_-]{{1,100}}+ (?=[./\\])
      (?: (?:[/\\][a-zA-Z0-9_-]{{1,100}}+){{0,20}}+ (?:(?<={_NAME}{{2}})|(?=\.{_NAME}{{2}}))
          (?: (?:\.[a-z_]{_NAME}*+)++ (?:\(\))?  # docs/a.txt and os.path.join, but not e.g.
            | (?<=[A-Z])\.[A-Z]{{3}}(?!{_NAME}|\ [A-Z]{{2}}) )  # README.TXT
        | (?:/[a-zA-Z0-9_.-]{{1,100}}+){{1,20}}+ /(?![\w%{{<]) )"""
_IDENTIFIER = rf"""
    (?<![{SPACED_LETTER}_])
    (?: _{{0,2}}[a-zA-Z0-9]++ (?:(?:_++|::|->)[a-zA-Z0-9]++)++ _* (?:\(\d?\))? | __[a-z]++__
      | [A-Z]*+[a-z]++[A-Z]{_NAME}*+ (?:\(\))? | {_NAME}++\(\d?\) | [a-zA-Z](?:\+\+|\#(?!\w))
      | (?=[a-zA-Z]++=) ) (?:[a-zA-Z]*+={_VALUE})? (?![{SPACED_LETTER}])"""

_AUTHOR = r"\p{Lu}[\p{L}'’-]{1,30}+,\ \p{Lu}\.(?:[\ -]?\p{Lu}\.){0,3}+"
_AUTHORS = rf"(?<!\S) {_AUTHOR} (?:,\ (?:&\ |and\ )?{_AUTHOR})++"  # as a bibliography has them

_PICTURE = r"[[\p{Extended_Pictographic}\p{So}\p{Co}]--°]"  # flags and skin tones among them
_SYMBOL = rf"""(?:{_PICTURE}|[\d\#*]\ufe0f?\u20e3)
    [{_PICTURE}\p{{M}}\p{{Emoji_Modifier}}\u200d\U000e0020-\U000e007f]*"""

_RULES = {  # the first that matches wins
    "opening": (rf"(?=[:`*_\[!^{{]) {any_of('opening')}", Kind.OPEN),
    "closing": (rf"(?=[`*_\]]|\s<) {any_of('closing')}", Kind.CLOSE),
    "reference": (f"{MAY_START} {any_of('ordered')}", Kind.POSITIONAL),
    "dialect": (f"{MAY_START} (?:(?=%) {any_of('variable')} | {any_of('word')})", Kind.WORD),
    "address": (_ADDRESS, Kind.WORD),
    "authors": (_AUTHORS, Kind.WORD),
    "code": ("\n|".join([CODE_SPAN, _OPTION, _PATH, _IDENTIFIER, "&&"]), Kind.WORD),
    "tag": (TAG, Kind.STANDALONE),
    "ordered": (_ORDERED, Kind.POSITIONAL),
    "named": (f"{_NAMED} | {ENTITY}", Kind.WORD),
    "brace": (r"[{}]", Kind.STANDALONE),
    "symbol": (_SYMBOL, Kind.SYMBOL),
}
KINDS = {name: kind for name, (_, kind) in _RULES.items()}
FIXED = regex.compile("|".join(f"(?P<{name}>{rule[0]}\n)" for name, rule in _RULES.items()), FLAGS)
_VOID = "area base br col embed frame hr img input link meta param source track wbr"
VOID_TAGS = frozenset(_VOID.split())

# What a program fills in. A look at the first character saves most of the time.
VARIABLE = regex.compile(rf"(?=[%{{$@\#:]) (?:{_VARIABLE})", FLAGS)
LIKE_VARIABLE = regex.compile(rf"{VARIABLE.pattern} | {ENTITY} | [{{}}]", FLAGS)
NUMBER = regex.compile(
    r"""(?:(?<![^\s\p{Hiragana}])[-+−])? [\p{Sc}\#]? (?:(?<!\p{Latin})\p{Latin}++|(?<!\S)\.)?
        (?:\d{1,3} (?:['’\p{Zs}]\d{3}(?!\d))++ | \d++)
        (?:(?:[.,:/–-]|\p{Latin}++)\d++)* (?:\p{Lu}++(?!\p{Latin})|[%\p{Sc}])?""",
    FLAGS,
)
# Words, numbers and plain punctuation, in which nothing FIXED can occur.
PLAIN = regex.compile(
    rf"""(?: [a-z0-9\ ,;!?'")]++ | (?<![a-z])[A-Z] | (?<=[a-zA-Z0-9])- | -(?![a-zA-Z?-])
          | \((?!\d?\)) | :(?![a-zA-Z:]) | \.(?<!www.)(?![a-z]|(?<=\p{{Lu}}.)(?:,|[A-Z]{{3}}))
          | [^\0-\x7f\u20e3{_PICTURE}]++ )*+""",
    FLAGS,
)


def blanked(text: str) -> str:
    """At its own length, with only the words that are prose."""
    return FIXED.sub(lambda found: "\0" * len(found[0]), text)
