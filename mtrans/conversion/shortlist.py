"""The target subwords worth scoring for each source subword, as CTranslate2's vocabulary map.

In a small model, most of a search goes on the output layer. With this map, a batch scores only
the frequent subwords and the likely translations of its own sources.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mtrans.data.lexical_table import LexicalTable
from mtrans.tokenizers.tokenizer import Tokenizers, reserved_ids
from mtrans.translation.engines.engine import USES_SHORTLIST

_FREQUENT = 1000
_TRANSLATIONS = 40  # of a source subword


def write_shortlist(tables: Sequence[LexicalTable], tokenizers: Tokenizers, export: Path) -> None:
    """There is a table for each direction, and one list for them all."""
    always = reserved_ids(tokenizers.target)
    for table in tables:
        unsampled = np.flatnonzero((table.counts > 0) & (table.chances[:, 0] == 0))
        always |= {*np.argsort(-table.counts)[:_FREQUENT].tolist(), *unsampled.tolist()}

    is_joint = tokenizers.source is tokenizers.target  # a name is then copied subword by subword
    listed = [[i] * is_joint for i in range(tokenizers.sizes[0])]
    for number, table in enumerate(tables, 1):
        targets, ranks = np.nonzero(table.chances)
        order = np.argsort(-table.chances[targets, ranks] * table.counts[targets])
        links = np.stack([table.sources[targets, ranks], targets], 1)[order].tolist()
        for source, target in links:
            if len(listed[source]) < number * _TRANSLATIONS and target not in always:
                listed[source].append(target)
    subwords = tokenizers.target.subwords
    entries = zip(["", *tokenizers.source.subwords], [sorted(always), *listed], strict=True)
    lines = (f"{key}\t{' '.join(subwords[i] for i in ids)}\n" for key, ids in entries if ids)
    (export / "vmap.txt").write_text("".join(lines), encoding="utf-8", newline="\n")
    (export / USES_SHORTLIST).touch()
