"""Text pairs to id arrays, a chunk at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from random import Random

from mtrans.config.schema import DataConfig
from mtrans.data.arrays import Corpus, IdPair
from mtrans.data.cleaning import Dropped, length_fault
from mtrans.data.inline_examples import InlineExamples
from mtrans.data.readers import Pair
from mtrans.languages import Direction
from mtrans.tokenizers.masking import masked_pair
from mtrans.tokenizers.tokenizer import Tokenizers

_CHUNK_PAIRS = 20_000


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
    pairs: Iterator[Pair],
    sample: Sequence[Pair],
    tokenizers: Tokenizers,
    direction: Direction,
    data: DataConfig,
    dropped: Dropped,
    folder: Path,
) -> Counter[str]:
    """Returns how many pairs were `kept`, and how many examples of inlines were `added`."""
    random = Random(data.split_seed)
    usable = [ids for ids in encode_pairs(sample, tokenizers) if not length_fault(ids, data)]
    has_examples = data.verbatim_share and usable and not data.raw
    examples = InlineExamples(usable, tokenizers) if has_examples else None
    counts: Counter[str] = Counter()
    while chunk := list(islice(pairs, _CHUNK_PAIRS)):
        kept = []
        for pair, ids in zip(chunk, encode_pairs(chunk, tokenizers), strict=True):
            if fault := length_fault(ids, data):
                dropped.add(pair, fault)
            else:
                kept.append(ids)
        chosen = random.sample(kept, round(data.verbatim_share * len(kept)))
        made = (examples.make(ids, random) for ids in chosen) if examples else ()
        added = [ids for ids in made if ids and not length_fault(ids, data)]
        Corpus.of(prefixed(kept + added, direction)).append_to(folder)
        counts.update(kept=len(kept), added=len(added))
    return counts
