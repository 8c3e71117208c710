"""Text pairs to id arrays, a chunk at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from random import Random

import numpy as np

from mtrans.config.schema import DataConfig
from mtrans.data.arrays import Corpus, IdPair
from mtrans.data.cleaning import Dropped, length_fault, ratio_slack
from mtrans.data.inline_examples import InlineExamples
from mtrans.data.readers import Pair
from mtrans.data.spool import Chunk
from mtrans.languages import Direction
from mtrans.tokenizers.masking import masked_pair
from mtrans.tokenizers.tokenizer import Tokenizers
from mtrans.workers import Workers


def encode_pairs(pairs: Iterable[Sequence[str] | Pair], tokenizers: Tokenizers) -> list[IdPair]:
    random = Random(0)
    masked = [(pair[0], pair[1]) for pair in pairs]
    if not tokenizers.habits.raw:
        masked = [masked_pair(source, target, tokenizers, random) for source, target in masked]
    sources = tokenizers.source.encode([source for source, _ in masked])
    targets = tokenizers.target.encode([target for _, target in masked])
    return list(zip(sources, targets, strict=True))


def prefixed(pairs: Iterable[IdPair], direction: Direction) -> list[IdPair]:
    return [([*direction.source_prefix, *source], target) for source, target in pairs]


def write_training_set(
    chunks: Iterator[Chunk],
    sample: Sequence[Pair],
    tokenizers: Tokenizers,
    direction: Direction,
    data: DataConfig,
    dropped: Dropped,
    folder: Path,
    workers: Workers,
) -> Counter[str]:
    """Returns how many pairs were `kept`, and how many examples of inlines were `added`.

    Those are learnt from the `sample`. A corpus of one chunk needs none.
    """
    random, counts, learnt = Random(data.split_seed), Counter[str](), None
    learning = workers.submit(_encode, tokenizers, sample) if sample else None
    for chunk, encoded in workers.map(partial(_encode, tokenizers), chunks):
        learnt = learnt or _learn(learning.result() if learning else encoded, tokenizers, data)
        slack, examples = learnt
        kept = []
        for index, lengths in enumerate(zip(*(s.lengths.tolist() for s in encoded), strict=True)):
            if fault := length_fault(lengths, data, slack):
                dropped.add(chunk[index], fault)
            else:
                kept.append(index)
        chosen = random.sample(kept, round(data.verbatim_share * len(kept)))
        made = (examples.make(encoded.pair(i), random) for i in chosen) if examples else ()
        added = [ids for ids in made if ids and not length_fault(map(len, ids), data, slack)]
        source, target = Corpus.joined([encoded.select(np.array(kept, int)), Corpus.of(added)])
        Corpus(source.after(direction.source_prefix), target).append_to(folder)
        counts.update(kept=len(kept), added=len(added))
    return counts


def _encode(tokenizers: Tokenizers, pairs: Chunk | Sequence[Pair]) -> Corpus:
    texts = zip(*pairs.sides(), strict=True) if isinstance(pairs, Chunk) else pairs
    return Corpus.of(encode_pairs(texts, tokenizers))


def _learn(
    sample: Corpus, tokenizers: Tokenizers, data: DataConfig
) -> tuple[int, InlineExamples | None]:
    pairs = list(map(sample.pair, range(len(sample.source))))
    slack = ratio_slack(pairs)
    usable = [ids for ids in pairs if not length_fault(map(len, ids), data, slack)]
    has_examples = data.verbatim_share and usable and not data.raw
    return slack, InlineExamples(usable, tokenizers) if has_examples else None
