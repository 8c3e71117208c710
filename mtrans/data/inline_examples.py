"""Extra training pairs that teach the model to copy placeholders, even with no numbers at hand.

A word and its translation are replaced by one placeholder, or have tags put around them:

    A black dog runs.           Ein schwarzer Hund rennt.
    A ⟨⟩ black ⟨⟩ ⟨5⟩ runs.     Ein ⟨⟩ schwarzer ⟨⟩ ⟨5⟩ rennt.
"""

from collections.abc import Sequence
from random import Random

import numpy as np

from mtrans.data.arrays import IdPair
from mtrans.tokenizers.tokenizer import (
    PLACEHOLDERS,
    Tokenizer,
    Tokenizers,
    ids_of_placeholders,
    reserved_ids,
)

_MIN_DICE = 0.3
_MIN_COUNT = 3
_MAX_SHARE_OF_SENTENCES = 0.15  # more frequent words are grammar, and no number stands for them
_MAX_WORDS = 4


class InlineExamples:
    def __init__(self, sample: Sequence[IdPair], tokenizers: Tokenizers) -> None:
        self._placeholders = (
            ids_of_placeholders(tokenizers.source),
            ids_of_placeholders(tokenizers.target),
        )
        self._finders = _WordFinder(tokenizers.source), _WordFinder(tokenizers.target)
        self._translations = self._link_words(sample, len(tokenizers.target.subwords))

    def make(self, pair: IdPair, random: Random) -> IdPair | None:
        source_words, target_words = self._words(pair)
        links = [
            (place, target_words[self._translations[word]])
            for word, place in source_words.items()
            if self._translations.get(word) in target_words
        ]
        if not links:
            return None
        placeholders = random.sample(range(len(PLACEHOLDERS) - 1), _MAX_WORDS)
        sides = [[[token] for token in side] for side in pair]
        for places in random.sample(links, random.randint(1, min(len(links), _MAX_WORDS))):
            placeholder = placeholders.pop()
            form = random.choices(("word", "around", "before"), weights=(7, 2, 1))[0]
            for side, place, ids in zip(sides, places, self._placeholders, strict=True):
                word, tag = side[place], ids[-1]
                forms = {"word": ids[placeholder], "around": tag + word + tag, "before": tag + word}
                side[place] = forms[form]
        source, target = ([token for part in side for token in part] for side in sides)
        return source, target

    def _words(self, pair: IdPair) -> tuple[dict[int, int], dict[int, int]]:
        return self._finders[0].places(pair[0]), self._finders[1].places(pair[1])

    def _link_words(self, sample: Sequence[IdPair], stride: int) -> dict[int, int]:
        """Words that are each other's best match by the Dice score of their co-occurrence."""
        words = [[np.fromiter(side, np.int64) for side in self._words(pair)] for pair in sample]
        in_source, in_target = (
            np.bincount(np.concatenate(side)) for side in zip(*words, strict=True)
        )
        met = np.concatenate([np.add.outer(s * stride, t).ravel() for s, t in words])
        keys, together = np.unique(met, return_counts=True)
        sources, targets = np.divmod(keys, stride)
        dice = 2 * together / (in_source[sources] + in_target[targets])
        common = max(_MAX_SHARE_OF_SENTENCES * len(sample), _MIN_COUNT)
        usable = np.flatnonzero((dice >= _MIN_DICE) & (together >= _MIN_COUNT))
        links: dict[int, int] = {}
        taken = set()
        for i in usable[np.argsort(-dice[usable], kind="stable")]:
            if sources[i] not in links and targets[i] not in taken:
                links[int(sources[i])] = int(targets[i])
                taken.add(targets[i])
        return {word: other for word, other in links.items() if in_source[word] <= common}


class _WordFinder:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._starts = [tokenizer.starts_word(subword) for subword in tokenizer.subwords]
        reserved = reserved_ids(tokenizer)
        self._is_word = [
            i not in reserved and self._starts[i] and subword[-1].isalpha()
            for i, subword in enumerate(tokenizer.subwords)
        ]

    def places(self, ids: Sequence[int]) -> dict[int, int]:
        """The place of each token that is a whole word and occurs once."""
        return {
            token: place
            for place, token in enumerate(ids)
            if self._is_word[token]
            and (place + 1 == len(ids) or self._starts[ids[place + 1]])
            and ids.count(token) == 1
        }
