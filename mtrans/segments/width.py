"""East Asian text has second forms of digits, Latin letters and kana. The model sees the usual."""

import unicodedata

import regex

_WIDE = "０-９Ａ-Ｚａ-ｚ"
_OTHER_WIDTH = regex.compile(
    rf"""[{_WIDE}％｡-ﾟ]++ | (?<=[{_WIDE}])[．：／－＠＿]{{1,3}}(?=[{_WIDE}])
       | (?<=[０-９])，(?=[０-９]) | (?<=\d)：(?=\d) | (?<=\p{{Hiragana}})－(?=\d)""",
    regex.VERBOSE,
)
_MAY_DIFFER = regex.compile(rf"[{_WIDE}％｡-ﾟ：－]")  # a far quicker look


def narrowed(text: str) -> str:
    """`１４６７年` is `1467年`, and `ｶﾀｶﾅ` is `カタカナ`. A sentence's stops keep their width."""
    if text.isascii() or not _MAY_DIFFER.search(text):
        return text
    return _OTHER_WIDTH.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
