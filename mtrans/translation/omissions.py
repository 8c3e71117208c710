"""Words that a translation has left out, by contrastive conditioning (Vamvas and Sennrich 2022).

A translation that is as likely for the source without one of its words says nothing of that word.
"""

from collections.abc import Iterator, Sequence

import regex

from mtrans.languages import Language
from mtrans.segments.word_forms import is_minor
from mtrans.tokenizers.chunker import Chunker
from mtrans.translation import extent
from mtrans.translation.candidates import Attempt
from mtrans.translation.engines.engine import Engine, in_groups

_WORD = regex.compile(r"(?<![^\s(])[\p{Lu}\p{Ll}]\p{Ll}{2,}+(?=[\s.,;:!?)]|$)")
_LONG_ENOUGH = 1.1  # times the source's letters; trying each word of every text would take long
_SHORTEST_UNLISTED = 6  # letters, in a language whose minor words are not known
_LIGHT_VERBS = ("get", "got", "make")  # the next word has the meaning, as in `make sure`
_LEAST_WORTH = 1.0  # in nats, of a word that is translated


def lost_words(
    lines: Sequence[Sequence[Attempt]], engine: Engine, chunker: Chunker
) -> list[list[str]]:
    tried = [
        (number, attempt, word)
        for number, line in enumerate(lines)
        for attempt in line
        for word in _suspects(attempt, chunker.direction.source)
    ]
    asked = []
    for _, attempt, word in tried:
        chunk, ids = attempt.chunk, list(attempt.best.ids)
        without = chunk.text[: word.start()] + chunk.text[word.end() :]
        asked.append([(chunker.ids_of(chunk, text), ids) for text in (chunk.text, without)])
    lost: list[list[str]] = [[] for _ in lines]
    scores = in_groups(engine.score, asked) if asked else []
    for (number, _, word), (whole, rest) in zip(tried, scores, strict=True):
        lost[number] += [word[0]] * (sum(whole) - sum(rest) < _LEAST_WORTH)
    return lost


def _suspects(attempt: Attempt, language: str) -> Iterator[regex.Match]:
    source, text = attempt.chunk.source.restored(), attempt.best.text
    if not attempt.best.ids or extent.letters(text) > _LONG_ENOUGH * extent.letters(source):
        return
    is_english = Language.of(language).code == "en"
    for word in _WORD.finditer(attempt.chunk.text):
        is_major = not is_minor(word[0]) if is_english else len(word[0]) >= _SHORTEST_UNLISTED
        if is_major and (own := word[0].lower()) not in _LIGHT_VERBS and own not in text.lower():
            yield word
