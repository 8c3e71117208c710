"""A translation as a row of words, and ways to make one translation out of two."""

from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import chain, groupby, islice
from typing import NamedTuple

import regex

from mtrans.languages import SPACED_LETTER
from mtrans.tokenizers.tokenizer import Tokenizer

_LETTER = regex.compile(SPACED_LETTER, regex.V1)


class Word(NamedTuple):
    """Or a mark of punctuation; or, where there are no spaces, a subword."""

    ids: Sequence[int]
    text: str  # in lower case
    is_changed: bool = False  # it translates what only one of two sources says


END = Word((), "")  # of every row, so that <eos> is a word too


def words_of(ids: Sequence[int], tokenizer: Tokenizer) -> list[Word]:
    groups, before = list[list[int]](), ""
    for token in ids:
        subword, text = tokenizer.subwords[token], tokenizer.decode([token])
        is_joined = not before or (_LETTER.match(before[-1]) and _LETTER.match(text))
        if not groups or tokenizer.starts_word(subword) or not is_joined:
            groups.append([])
        groups[-1].append(token)
        before = text
    return [*(Word(group, tokenizer.decode(group).casefold()) for group in groups), END]


def ids_of(words: Sequence[Word]) -> list[int]:
    return list(chain.from_iterable(word.ids for word in words))


def by_word(words: Sequence[Word], values: Sequence[float]) -> list[float]:
    """The sums of their tokens' values."""
    each = iter(values)
    return [sum(islice(each, len(word.ids) or 1)) for word in words]


def in_common(one: Sequence[Word], other: Sequence[Word]) -> dict[int, int]:
    """For each of the one's words that the other has too, its place there."""
    blocks = _matcher(one, other).get_matching_blocks()
    return {a + n: b + n for a, b, size in blocks for n in range(size)}


def merged(old: Sequence[Word], new: Sequence[Word]) -> list[Word]:
    """The old words, but wherever the two differ in a changed word, the new ones."""
    words: list[Word] = []
    for kind, a, b, c, d in _matcher(old, new).get_opcodes():
        if kind == "equal":
            is_new = (a == 0) != (c == 0)  # a first word has a case of its own
            is_new = is_new and bool(words) == bool(c)
        else:  # where words are missing, it is the next that surprises the model
            is_new = any(word.is_changed for word in (*old[a : max(b, a + 1)], *new[c:d]))
        words += new[c:d] if is_new else old[a:b]
    return words


def exchanged(old: Sequence[Word], new: Sequence[Word]) -> list[Word]:
    """For rows in another order: the new changed words take the places of the old ones, in turn."""
    gone, come = (list(_changes(*both)) for both in ((old, new), (new, old)))
    if come and len(come) != len(gone):
        return []
    words = list(old)
    for place, its in zip(gone[::-1], come[::-1] or [slice(0)] * len(gone), strict=True):
        words[place] = new[its]
    return words


def patched(old: Sequence[Word], place: int, new: Sequence[Word]) -> Iterator[list[Word]]:
    """The new changed words in place of one old word, and in front of it."""
    come = [word for run in _changes(new, old) for word in new[run] if word.ids]
    for rest in (place + 1, place) if come else ():
        yield [*old[:place], *come, *old[rest:]]


def letters(words: Iterable[Word]) -> int:
    return sum(len(word.text) for word in words if word.text.isalpha())


def _changes(words: Sequence[Word], others: Sequence[Word]) -> Iterator[slice]:
    """The runs of changed words that the others lack."""
    theirs, start = {word.text for word in others}, 0
    for is_changed, run in groupby(word.is_changed and word.text not in theirs for word in words):
        end = start + len(list(run))
        if is_changed:
            yield slice(start, end)
        start = end


def _matcher(one: Sequence[Word], other: Sequence[Word]) -> SequenceMatcher[str]:
    return SequenceMatcher(None, [w.text for w in one], [w.text for w in other], autojunk=False)
