"""The code of template languages: where it is, and what it is to the sentence around it.

The languages differ in their words, but few in their delimiters, so the delimiters are what is
read. Each pattern takes linear time: it gives up at the next opener like its own, or too deep down.
"""

from collections.abc import Callable, Iterable
from functools import reduce

import regex

from mtrans.segments.fragment import Inline, Kind

TEMPLATE_CODE = r"\$?\{\{[^{}]{0,500}\}\} | \{%[^{}]{0,500}%\}"  # as it may stand in any text

FLAGS = regex.V1 | regex.VERBOSE | regex.DOTALL | regex.MULTILINE
_DEEPEST = 8
_STRING = r"""(?<!\w) (?: "(?:[^"\\\n]|\\.)*+" | '(?:[^'\\\n]|\\.)*+' ) | `(?:[^`\\]|\\.)*+`"""


def between(opener: str, closer: str) -> str:
    return rf"(?:{opener}) (?!</) (?:(?!{opener}|{closer}).)*+ (?:{closer})"


_IN_STARS = between(r"/\*", r"\*/")


def balanced(opener: str, closer: str) -> str:
    """Those in strings and comments do not count."""
    other = rf"{_STRING} | {_IN_STARS} | [^{opener}{closer}]"
    return reduce(
        lambda inner, _: rf"{opener} (?:{other} | {inner})*+ {closer}", range(_DEEPEST), "(?!)"
    )


BRACES, BRACKETS = balanced(r"\{", r"\}"), balanced(r"\(", r"\)")
_STATEMENT = between(r"\{%", r"%\}")
# A pair of tags with such a name holds code, as {% highlight %} does.
HOLDS_CODE = r"""(?: (?:[a-z]{1,20}[-_]|no|java|live)?
    (?:highlight|code(?![-_]?(?:tab|group))|syntax|terminal|console|shell|command|output|funcsig
      |script|stylesheet|schema|comment|mermaid|plantuml|graphviz|chart|math|katex|latex|kbd
      |(?:style|s?css|js|json)(?![\w-]))
    [\w-]{0,20} )"""
NAMED_FOR_CODE = r"(?=[^%]{0,9}%[^%]{1,50}?(?:class|type|style|css|js|url|attr|lang|[\ _]id\b))"
# With no capital and no markup, it is as likely to be a list of classes as a phrase.
CAPTURED = rf"""(?=\{{%-?\s*(?P<name>capture|set(?![^%=]{{0,99}}=))\b) {_STATEMENT}
    (?: (?!\{{%-?\s*(?:end)?(?P=name)\b) (?:{TEMPLATE_CODE}|[[\s!-~]--[A-Z<{{]]) ){{1,500}}+
    (?=\{{%-?\s*end) {_STATEMENT}"""
_BODY_OF_CODE = rf"""
      \{{%-?\s* (?P<name>{HOLDS_CODE}) (?![\w-])
      (?:(?!\{{%-?\s*(?:end)?(?P=name)\b).){{1,50000}}+ (?=\{{%-?\s*end) {_STATEMENT}
    | \{{%-?\s*raw\s*-?%\}} (?:[`{{]|<code) [^\n]{{0,300}}? \{{%-?\s*endraw\s*-?%\}}
    | <%=\s*javascript_tag\b (?:(?!<%-?\s*(?:end\b|=\s*javascript_tag)).){{1,50000}}+ (?=<%-?\s*end)
    # A block may hold a class or an address.
    | (?=\{{%-?\s*(?:block|capture|set)\b)
      (?: {NAMED_FOR_CODE} {_STATEMENT} (?:(?!\{{%)[^<]){{1,500}}+
        | {_STATEMENT} [\p{{Ll}}\d/._:-]++ ) (?=\{{%-?\s*end) {_STATEMENT}
    | {CAPTURED}"""
# An icon's name, which its font draws as a picture.
ICON = r"""(?<=>) \s{0,99}+ [a-z0-9][a-z0-9_-]{1,60}+ \s{0,99}+ (?=</)
    (?<= < (?: (?:[\w-]{1,20}-icon|Icon) (?:\s[^<>]{0,300})?
             | \w{1,20}\s [^<>]{0,300} (?:material-icons|(?:material|google)-symbols) [^<>]{0,300}
             | (?:i|span)\s [^<>]{0,300} class(?:Name)?=["'] (?:[^<>"']{0,200}[\s_-])?
               (?<!(?:has|with|no)-) icons? [\s"'] [^<>]{0,300} ) > [^<>]{2,260} )"""
_PHP = rf"""<\?(?:php\b|=) (?: '(?:[^'\\]|\\.)*+' | "(?:[^"\\]|\\.)*+" | {_IN_STARS}
    | (?://|\#) (?:(?!\?>)[^\n])*+ | <<<["']?(?P<name>\w++) (?:(?!<<<).)*? ^[\ \t]*+(?P=name)\b
    | (?!\?>|<\?[p=]). )*+"""
_DELIMITED = "|".join(
    between(*pair.split())
    for pair in (
        r"\{\{~?!-- --~?\}\}",
        r"\{\{-- --\}\}",
        r"\{\{-?\s?/\* \*/\s?-?\}\}",
        r"\{\{~?! \}\}",
        r"\{\#(?=[\s-]|[^{}]{0,500}\#\}) \#\}",
        r"\{!! !!\}",
        r"\{% %\}",
        r"\[%[\s-] %\]",
        r"<%-- --%>",
        r"<% %>",
    )
)
# Words and plain punctuation in one pair of braces are prose, and so are tags.
_SHORT = r"""(?= \{ [^\n<]{0,500}? \} ) (?! \{ \s* (?!(?:if|else|elseif|for|foreach)\b)
    \p{L}++ (?:[,.;!?]?\ \p{L}++(?:['’-]\p{L}++)?)++ [.!?]? \s* \} )"""
IN_PAGES = rf"""
      (?=[{{<\[]) (?: {_BODY_OF_CODE} | {_DELIMITED} | {_PHP}\?> )
    | [$\#]? (?:(?=\{{\{{(?!</))|{_SHORT}) {BRACES}"""
_KEYWORDS = """if else elsif elseif elif unless for foreach forelse each while switch case when
    default empty break continue end[a-z]*"""
_KEYWORD = f"(?:{'|'.join(_KEYWORDS.split())})"
# A sign in one script, such as `{%`, must not be taken to pair with one in the next.
_NO_TEXT = r"""(?: <(?P<name>(?i:script|style))\b[^<>]*+> (?:(?!</(?P=name)).)*+
    | <!-- (?:(?!-->).)*+ )"""
# Blade, Razor, Angular, Velocity and FreeMarker. In Markdown, these would be names and headings.
IN_HTML = rf"""{ICON} | (?=[{{<\[$\#@}}]) (?: {_NO_TEXT} (*SKIP)(*FAIL)
    | {IN_PAGES} | {between("@php(?![ ]?[(])", "@endphp")}
    | {_PHP} | <\?\s (?:(?!<\?|\?>).)*+ \?>
    | </?[\#@][a-z] (?:{BRACKETS}|[^<>]){{0,500}}+ > | {between("<[#]--", "-->")}
    | (?<![\w@&]) (?: (?:[@\#]|\}}\s{{0,9}}@?(?=else)) {_KEYWORD} \b (?:\ if)? (?:\ ?{BRACKETS})?
                      (?:\s{{0,40}}\{{(?![{{%]))?
                    | (?:@[a-zA-Z][\w.]{{0,50}}+|\#(?:set|parse|include|macro)) {BRACKETS}
                    | (?<=^[\ \t]{{0,40}}) @[a-z]\w{{0,30}} (?:\ [\w.<>]{{1,99}})? (?=\r?$) ) )"""

_COMMENT = regex.compile(
    r"""\{\{[~-]?\ ?(?:!|--|/\*) | \{\#.*\#\}\Z | <[%\#]-- | <%\# | \{\s*/\* | \{%-?\s*comment
    | \{["']\ ["']\}""",
    FLAGS,
)
_VALUE = regex.compile(
    rf"""\{{%-?\s* (?: url|link|post_url|static|now|cycle|echo|raw(?=.*endraw)
                   | trans(?:late)?(?=\s+(?!trimmed|\w+\s*=)[\w"']) ) \b
    | (?:<%=|<\?=|<\?php\s+(?:echo|print|_e|esc_\w+|the_\w+)\b)
      (?!.*(?:\bdo\b[^"'\n]*%>|\{{\s*[%?]>))
    | \{{!! | @(?:lang|choice)\b | @\p{{Lu}}
    | [$\#]?\{{++ (?!%) [~-]?+\s*+
      (?! [\#/^:>] | (?:{_KEYWORD}|range|with|define|block)\b(?![.(|]|\ \|) | [$\w]+\s*:?=[^=] )""",
    FLAGS,
)


def is_comment(code: str) -> bool:
    return bool(_COMMENT.match(code))


def kind_of(code: str) -> Kind:
    """A value is a word. Any other statement may be a branch, and so is a break."""
    if is_comment(code) or code[0].isalnum() or code[0].isspace():  # the latter is an icon
        return Kind.STANDALONE
    return Kind.WORD if _VALUE.match(code) else Kind.BREAK


def inlines_of(markup: object, kind: Kind) -> list[Inline]:
    """A sentence may run on over one break, but never over two."""
    return [Inline(kind, markup), *[Inline(kind, "")] * (kind is Kind.BREAK)]


def masked(text: str, codes: Iterable[regex.Match], mask: Callable[[regex.Match], str]) -> str:
    """For a parser that knows no templates. A mask is as long as its code, so places stay."""
    parts, done = [], 0
    for code in codes:
        parts += [text[done : code.start()], mask(code)]
        done = code.end()
    return "".join([*parts, text[done:]])
