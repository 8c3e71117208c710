"""BLEU's counts for each line of the validation that chose a model's weights.

They are notes in the weights' own file, under its checksum, so no other weights can have them.
"""

import hashlib
import json
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from mtrans import files
from mtrans.metrics import Counts
from mtrans.store.saved import SavedModel
from mtrans.store.tensors import Damaged, load_tensors


def digest_of_set(sources: Sequence[str], references: Sequence[str]) -> str:
    return hashlib.sha256(json.dumps([sources, references]).encode()).hexdigest()


def as_notes(counts: Counts, sources: Sequence[str], references: Sequence[str]) -> dict[str, Any]:
    return {"greedy_bleu_counts": {digest_of_set(sources, references): counts}}


def merged_notes(each: Iterable[dict[str, Any]]) -> dict[str, Any]:
    counts = (notes["greedy_bleu_counts"].items() for notes in each)
    return {"greedy_bleu_counts": dict(chain(*counts))}


def stored_counts(
    saved: SavedModel, sources: Sequence[str], references: Sequence[str]
) -> Counts | None:
    if saved.manifest.parent_sha256 == files.sha256(saved.folder.weights):
        return None  # a copy of the parent has the parent's notes, perhaps from other code
    try:
        notes = load_tensors(saved.folder.weights)[1] or {}
    except Damaged as error:
        saved.folder.damaged(str(error))
    return notes.get("greedy_bleu_counts", {}).get(digest_of_set(sources, references))
