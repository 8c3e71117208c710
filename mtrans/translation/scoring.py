"""Translating a held-out set for its BLEU, as validation, distilling and the report do."""

from typing import Any

from mtrans import metrics
from mtrans.translation.translator import Translator

GREEDY: dict[str, Any] = {"beam": 1, "sample": False}


def scored(
    translator: Translator, sources: list[str], references: list[str], **decoding: Any
) -> tuple[list[str], metrics.Counts]:
    translations = [result.text for result in translator.results(sources, **decoding)]
    return translations, metrics.bleu_counts(translations, references, translator.target)
