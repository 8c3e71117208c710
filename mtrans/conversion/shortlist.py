"""The target pieces worth scoring for each source piece, as CTranslate2's vocabulary map.

In a small model, most of a search goes on the output layer. With this map, a batch scores only
the frequent pieces and the likely translations of its own sources.
"""

from pathlib import Path

import numpy as np

from mtrans.data.arrays import Corpus
from mtrans.data.lexicon import learn_lexicon, sample_pairs
from mtrans.text.tokenizer import Tokenizers, reserved_ids

_MOST_LINKS = 8_000_000
_FREQUENT = 300
_TRANSLATIONS = 25  # of a source piece


def write_shortlist(corpus: Corpus, tokenizers: Tokenizers, path: Path) -> None:
    lexicon = learn_lexicon(corpus, sample_pairs(corpus, _MOST_LINKS))
    counts = np.bincount(corpus.target.ids)
    unsampled = np.setdiff1d(np.flatnonzero(counts), lexicon.targets)
    always = reserved_ids(tokenizers.target)
    always |= {*np.argsort(-counts)[:_FREQUENT].tolist(), *unsampled.tolist()}

    listed: dict[str, list[int]] = {"": sorted(always)}
    order = np.argsort(-lexicon.counts)
    for source, target in np.stack(lexicon[:2], axis=1)[order].tolist():
        found = listed.setdefault(tokenizers.source.pieces[source], [])
        if len(found) < _TRANSLATIONS and target not in always:
            found.append(target)
    pieces = tokenizers.target.pieces
    lines = (f"{key}\t{' '.join(pieces[i] for i in ids)}\n" for key, ids in listed.items() if ids)
    path.write_text("".join(lines), encoding="utf-8", newline="\n")
