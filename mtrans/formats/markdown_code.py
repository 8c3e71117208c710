"""What site generators add to Markdown that is code. It is masked before any parser sees it.

So a link's address may be a template, and a formula may hold a table's bar or a blank line.
"""

from collections.abc import Iterable, Iterator
from functools import cache

import regex

from mtrans.formats.html_tags import CODE
from mtrans.segments.fragment import Kind
from mtrans.segments.template_code import (
    BRACES,
    BRACKETS,
    FLAGS,
    HOLDS_CODE,
    ICON,
    IN_PAGES,
    between,
    kind_of,
    masked,
)

APART = r"\{[%+]*\}"  # the mask of what is no part of a sentence, if it has a line to itself
OPENS = "+}"  # how that of a shortcode with content ends
_INDENT = r"(?<=^[\ \t>]{0,99})"
_LINE_END = r"(?=[\ \t]*\r?$)"
_IN_PARAGRAPH = r"(?!\n[\ \t>]*\r?\n)"
_PASSED_OVER = rf"""
      (?<=^[\ \t>]{{0,99}}(?:[-*+]\ {{1,4}}|\d{{1,9}}[.)]\ {{1,4}})?)
      (?P<fence>`{{3,}}+(?![^\n]*`)|~{{3,}}+) .*? (?:^[\ \t>]*+(?P=fence)[`~]*{_LINE_END}|\Z)
    | \\[^\w\s]"""
_CODE_SPAN = rf"""(?:\{{[\w:-]{{1,30}}\}})?  # MyST's role
    (?<!`)(?P<ticks>`++) (?:{_IN_PARAGRAPH}(?:[^`]|(?!(?P=ticks)(?!`))`++)){{1,2000}}+ (?P=ticks)"""
_MATH = rf"""
      {_INDENT} (?: \$\$ (?:(?!\$\$).){{1,5000}}+ \$\$
                  | \\\[ (?=\s|[^\n\]]{{0,200}}(?:[\^_=]|\\\w)) (?:\\\\|(?!\\[\[\]]).)*+ \\\]
                  | \\begin(?P<name>\{{[\w*]{{1,30}}\}}) .{{0,5000}}? \\end(?P=name) )"""
_WORD = rf"""
      \$\$ (?:{_IN_PARAGRAPH}[^$`]){{1,2000}}+ \$\$ | \$(?![\s{{])[^$\n`]{{1,300}}+(?<!\s)\$(?!\w)
    | \\\( (?:(?!\\[()])[^\n]){{1,300}}+ \\\)
    | \[\[[^\[\]\n]{{1,200}}\]\](?![(\[])
    | (?<![\w+])\+\+(?:[\w+-]|"[^"\n]{{1,50}}"){{1,50}}?\+\+(?![\w+])"""
_SNIPPET = r"-{1,9}8<-{1,9}"
_STATEMENT = rf"""{_INDENT} (?: {_SNIPPET}{_LINE_END} .{{1,2000}}? {_SNIPPET} | ;?{_SNIPPET}[^\r\n]*
    | (?:\[TOC\]|\([\w-]{{1,99}}\)=) {_LINE_END} | \{{[*!][^\r\n]{{1,300}}[*!]\}} )
    | \A(?=\{{\s*"){BRACES}  # front matter in JSON
    | \{{::(?P<name>comment|nomarkdown)\}} .{{0,5000}}? \{{:/(?P=name)?\}}"""
_LANGUAGES = "bash|sh|shell|yaml|json|toml|xml|html|css|js|javascript|go|python|java|sql|text"
_SHORTCODE = r"""\{\{(?=[<%]) (?:"(?:[^"\\\n]|\\.)*+"|`[^`]*+`|(?!\{\{[<%]|[>%]\}\}).)*+
    [>%]\}\}"""
_BODY_OF_CODE = rf"""
    \{{\{{[<%]\s*+ (?: (?P<name>{HOLDS_CODE})(?![\w-])
                     | (?P<name>[\w.-]++) (?= \s++(?:{_LANGUAGES})\b(?!=)
                                            | [^{{}}]{{0,200}}lang=["']?(?:{_LANGUAGES})\b
                                            | (?<=\.inline) ) )
    (?:(?!\{{\{{[<%]\s*/?\s*(?P=name)[\s>%]).){{1,50000}}+ (?=\{{\{{[<%]\s*/) {_SHORTCODE}
    # Older Hugo lets one of these close another.
    | \{{\{{<\s*+{HOLDS_CODE} (?:(?!\{{\{{[<%]).)++ (?=\{{\{{<\s*/{HOLDS_CODE}) {_SHORTCODE}"""
_ATTRIBUTE = r"""(?:[\#.][\w:.-]++|[\w:-]++=(?:"[^"\n]*+"|'[^'\n]*+'|[^\s{}"']++))"""
_ATTRIBUTES = rf"""\\?\{{ (?: :[^{{}}\n]{{0,300}}+
    | \ *+ {_ATTRIBUTE} (?:[\ ,]++(?:{_ATTRIBUTE}|[\w-]++)){{0,30}}+ \ *+ ) \}}"""
_CHANGE = r"\{(?:\+\+|--|==|~~|>>) | (?:\+\+|--|==|~~|<<)\}"  # CriticMarkup

_SCRIPT = rf"(?:{BRACES}|{BRACKETS}|`[^`]*+`|\[[^\[\]]{{0,5000}}\]|(?!\n[\ \t]*\r?\n).)*+"
MODULE = r"""^import\s++(?:(?:[\w*,\ ]{0,99}(?:\{[^{}]{0,2000}\}\s*)?)from\s*)?["'][^\s"']++["']
    | (?<=\A\s{0,999}|\n[\ \t\r]{0,9}\n) export\s++(?: [{*]
        | (?:const|let|var)\s++[\w${\[][^\n=]{0,99}=
        | (?:default\s++)?(?:async\s++)?(?:function|class)\b | default\s++(?:[({]|\w++;?\r?$) )"""
_IN_TAG = rf"""(?:{BRACES}|"[^"]*+"|'[^']*+'|[^<>{{}}"'])*+"""
_SHOWS_CODE = r"(?:Inline)?Code(?:Block|Snippet)?|SyntaxHighlighter|Terminal|Mermaid|\w{0,9}Math"
_NO_TAG_OF_NAME = r"(?:(?!</?(?P=name)[\s>]).){0,50000}+"
_ELEMENT = rf"""
    <(?: (?P<name>(?i:{"|".join(sorted(CODE))})|select|{_SHOWS_CODE})(?=[\s>])
       | (?P<name>\w++)(?=[^<>]{{0,200}}(?:translate\s*=\s*["']?no\b|\bnotranslate\b)) )
    {_IN_TAG} (?<!/)> {_NO_TAG_OF_NAME}
    (?:<(?P=name){_NO_TAG_OF_NAME}</(?P=name)>{_NO_TAG_OF_NAME}){{0,20}}+ </(?P=name)>"""
_JSX = rf"""
      (?P<statement>(?={MODULE}){_SCRIPT}) | (?P<comment>{between("<!--", "-->")})
    | (?P<tag></?(?:[a-zA-Z][\w.-]*+(?:(?=[\s/]){_IN_TAG})?)?>)"""


@cache
def _pattern(is_mdx: bool) -> regex.Pattern:
    return regex.compile(
        rf"""(?P<comment>{ICON}) | (?=[-`~\\$\[({{<+;=\#]|^[ie]) (?:
          (?P<statement>{_MATH}|{_STATEMENT}) | (?P<word>{_WORD}) | (?P<attributes>{_ATTRIBUTES})
        | (?P<other>{_PASSED_OVER}) | (?P<span>{_CODE_SPAN}) | (?P<other>`++)
        | (?P<word>{_BODY_OF_CODE}|{_ELEMENT})
        | (?P<shortcode>{_SHORTCODE}) | (?P<comment>{_CHANGE})
        | (?P<template>{IN_PAGES}{f"|{BRACES}" * is_mdx}) {f"|{_JSX}" * is_mdx} )""",
        FLAGS,
    )


SHORTCODE_NAME = regex.compile(r"\{\{[<%]\s*+(?P<closes>/?)\s*+(?P<name>[\w./-]*)")


def codes_in(text: str, is_mdx: bool) -> Iterator[regex.Match]:
    """The name of each one's last group says what it is."""
    return (code for code in _pattern(is_mdx).finditer(text) if code.lastgroup != "other")


def closed_names(codes: Iterable[regex.Match]) -> set[str]:
    """Those of the shortcodes that come in pairs."""
    names = (SHORTCODE_NAME.match(code[0]) for code in codes if code.lastgroup == "shortcode")
    return {name["name"] for name in names if name["closes"]}


def without_code(text: str, codes: Iterable[regex.Match]) -> str:
    """For the parser of blocks. A mask is in one line, however many its code has."""
    codes = list(codes)
    closed = closed_names(codes)

    def mask(code: regex.Match) -> str:
        match code.lastgroup:
            case "span" if "\n" in code[0] or "\r" in code[0]:
                return code[0]  # a backtick may be astray, and the next line a list's item
            case "shortcode":
                closes, name = SHORTCODE_NAME.match(code[0]).groups()
                return mask_of(code, "%" if closes else "+" if name in closed else "x")
            case "template":
                is_apart = kind_of(code[0]) is not Kind.WORD
            case "span" | "word":
                is_apart = "\n" in code[0]
            case _:
                is_apart = True
        return mask_of(code, "%" if is_apart else "x")

    return masked(text, codes, mask)


def mask_of(code: regex.Match, filler: str = "x") -> str:
    return "{" + filler * (len(code[0]) - 2) + "}"
