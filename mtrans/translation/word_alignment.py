"""Which words translate which, read from the decoder's attention.

No one layer serves every model. Some look at a word's source as they predict the word, and others
a step later, as they read it (Chen et al. 2020). So each layer gives two views, and those that
agree best with the mean of the first kind decide.
"""

from collections.abc import Sequence
from difflib import SequenceMatcher

import numpy as np

from mtrans.lines import tidy
from mtrans.tokenizers.tokenizer import Tokenizer

_SHARE_OF_VIEWS = 1 / 3
_ROUNDS = 5
_UNLISTED = 0.05  # the chance of two words that the lexical table does not link
_STRONG = 0.4  # of a word's weight; so much is a link, even to a word that has a better one


def word_of_each(ids: Sequence[int], text: str, tokenizer: Tokenizer) -> list[int]:
    """For each of the text's `ids`, the number of its word in `text.split()`.

    Placeholders stand for some of the text, so the ids are compared with those of the bare words.
    """
    words = [tidy(word) for word in text.split()]
    encoded = tokenizer.encode(words)
    bare = [token for word in encoded for token in word]
    owners = [number for number, word in enumerate(encoded) for _ in word] or [0]
    found: list[int] = []
    for kind, start, end, first, last in SequenceMatcher(None, bare, ids, False).get_opcodes():
        if kind == "equal":
            found += owners[start:end]
            continue
        own = sorted(set(owners[start:end])) or [owners[max(0, start - 1)]]
        # Spread evenly over the words whose place they took, unless their letters tell.
        places = np.linspace(own[0], own[-1], last - first)
        for token, at in zip(ids[first:last], places, strict=True):
            letters = tokenizer.decode([token])
            found.append(min((letters not in words[n], abs(n - at), n) for n in own)[-1])
    return found


def aligned(
    attention: np.ndarray,
    source_words: Sequence[int],
    target_words: Sequence[int],
    chances: np.ndarray | None = None,
) -> list[tuple[int, int]]:
    """From weights (layers, T + 1, S) and each token's word, to pairs of words, source first.

    A lexical table's `chances` (T, S) correct a briefly trained model, which goes by word order.
    """
    if not (source_words and target_words):
        return []
    sources, targets = np.unique(source_words), np.unique(target_words)
    # Summed over the tokens of each word: (layers, T, S) -> (layers, J, I).
    rows, columns = np.equal.outer(targets, target_words), np.equal.outer(source_words, sources)
    predicting, reading = (rows @ attention[:, at] @ columns for at in (np.s_[:-1], np.s_[1:]))
    views = _balanced(np.concatenate([predicting, reading]))
    agreement = (views * _balanced(predicting.mean(axis=0))).sum(axis=(1, 2))
    best = np.argsort(-agreement)[: max(1, round(_SHARE_OF_VIEWS * len(views)))]
    weights = views[best].mean(axis=0)  # (J, I)
    if chances is not None:
        weights *= rows @ chances @ columns + _UNLISTED
    weights = _balanced(weights)

    is_mutual = (weights == weights.max(axis=0)) & (weights == weights.max(axis=1, keepdims=True))
    is_strong = np.maximum(weights, weights / weights.sum(axis=0)) > _STRONG
    return [(int(sources[i]), int(targets[j])) for i, j in np.argwhere((is_mutual | is_strong).T)]


def _balanced(weights: np.ndarray) -> np.ndarray:
    """Every word gets about the same weight in all (Sinkhorn), or a few would draw every link."""
    weights = weights + 1e-9
    for _ in range(_ROUNDS):
        weights = weights / weights.sum(axis=-2, keepdims=True)
        weights = weights / weights.sum(axis=-1, keepdims=True)
    return weights
