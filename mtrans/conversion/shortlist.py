"""The target subwords worth scoring for each source subword, as CTranslate2's vocabulary map.

In a small model, most of a search goes on the output layer. With this map, a batch scores only
the frequent subwords and the likely translations of its own sources.
"""

from pathlib import Path

import numpy as np

from mtrans.data.lexical_table import LexicalTable
from mtrans.tokenizers.tokenizer import Tokenizers, reserved_ids
from mtrans.translation.engines.engine import USES_SHORTLIST

_FREQUENT = 1000
_TRANSLATIONS = 40  # of a source subword


def write_shortlist(table: LexicalTable, tokenizers: Tokenizers, export: Path) -> None:
    unsampled = np.flatnonzero((table.counts > 0) & (table.chances[:, 0] == 0))
    always = reserved_ids(tokenizers.target)
    always |= {*np.argsort(-table.counts)[:_FREQUENT].tolist(), *unsampled.tolist()}

    is_joint = tokenizers.source is tokenizers.target  # a name is then copied subword by subword
    listed = [[i] * is_joint for i in range(tokenizers.sizes[0])]
    targets, ranks = np.nonzero(table.chances)
    order = np.argsort(-table.chances[targets, ranks] * table.counts[targets])
    for source, target in np.stack([table.sources[targets, ranks], targets], 1)[order].tolist():
        if len(listed[source]) < _TRANSLATIONS and target not in always:
            listed[source].append(target)
    subwords = tokenizers.target.subwords
    entries = zip(["", *tokenizers.source.subwords], [sorted(always), *listed], strict=True)
    lines = (f"{key}\t{' '.join(subwords[i] for i in ids)}\n" for key, ids in entries if ids)
    (export / "vmap.txt").write_text("".join(lines), encoding="utf-8", newline="\n")
    (export / USES_SHORTLIST).touch()
