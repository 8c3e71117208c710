"""Text pairs to id arrays, a chunk at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from random import Random

from mtrans.config.schema import DataConfig
from mtrans.data.arrays import IdPair, corpus_writer
from mtrans.data.cleaning import Dropped, length_fault
from mtrans.data.inline_examples import InlineExamples
from mtrans.data.readers import Pair
from mtrans.tokenizers.masking import masked_pair
from mtrans.tokenizers.tokenizer import Tokenizers

_CHUNK_PAIRS = 20_000


def encode_pairs(pairs: Iterable[Sequence[str] | Pair], tokenizers: Tokenizers) -> list[IdPair]:
    random = Random(0)
    masked = [masked_pair(pair[0], pair[1], random) for pair in pairs]
    sources = tokenizers.source.encode([source for source, _ in masked])
    targets = tokenizers.target.encode([target for _, target in masked])
    return list(zip(sources, targets, strict=True))


def prompted(pairs: Iterable[IdPair], tokenizers: Tokenizers) -> list[IdPair]:
    return [([*tokenizers.source.prompt, *source], target) for source, target in pairs]


def write_training_set(
    pairs: Iterator[Pair],
    sample: Sequence[Pair],
    tokenizers: Tokenizers,
    data: DataConfig,
    dropped: Dropped,
    folder: Path,
) -> Counter[str]:
    """Returns how many pairs were `kept`, and how many `lessons` were added to them."""
    random = Random(data.split_seed)
    usable = [ids for ids in encode_pairs(sample, tokenizers) if _fault(ids, data) is None]
    lessons = InlineExamples(usable, tokenizers) if data.verbatim_share and usable else None
    counts: Counter[str] = Counter()
    folder.mkdir()
    with corpus_writer(folder) as writer:
        while chunk := list(islice(pairs, _CHUNK_PAIRS)):
            kept = []
            for pair, ids in zip(chunk, encode_pairs(chunk, tokenizers), strict=True):
                if fault := _fault(ids, data):
                    dropped.add(pair, fault)
                else:
                    kept.append(ids)
            chosen = random.sample(kept, round(data.verbatim_share * len(kept)))
            made = (lessons.make(ids, random) for ids in chosen) if lessons else ()
            added = [ids for ids in made if ids and _fault(ids, data) is None]
            writer.write(prompted(kept + added, tokenizers))
            counts.update(kept=len(kept), lessons=len(added))
    return counts


def _fault(ids: IdPair, data: DataConfig) -> str | None:
    return length_fault(len(ids[0]), len(ids[1]), data)
