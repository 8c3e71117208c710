"""East Asian text has second forms of digits, Latin letters and kana. The model sees the usual."""

import unicodedata

import regex

_OTHER_WIDTH = regex.compile(r"[０-９Ａ-Ｚａ-ｚ％｡-ﾟ]++|(?<=[０-９])[．，](?=[０-９])")


def narrowed(text: str) -> str:
    """`１４６７年` is `1467年`, and `ｶﾀｶﾅ` is `カタカナ`. Punctuation keeps its width."""
    if text.isascii():
        return text
    return _OTHER_WIDTH.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
