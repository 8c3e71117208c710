"""BLEU and chrF from sacreBLEU, with their signatures, intervals and paired tests."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from itertools import chain
from typing import Any

import numpy as np
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.metrics.base import Metric

from mtrans.languages import Language

Texts = Sequence[Sequence[str]]  # each has a line for each source
Counts = Sequence[Sequence[int]]  # for each line, the lengths and matches that a score sums

RESAMPLES = 1000
_SEED = 12345
# sacreBLEU's Japanese and Korean tokenizers need MeCab, so those are scored by character.
_TOKENIZERS = {"zh": "zh"} | dict.fromkeys(("ja", "ko", "th", "lo", "km", "my"), "char")


@dataclass(frozen=True)
class Score:
    value: float
    signature: str
    interval: tuple[float, float]  # 95%, from resampling the sentences
    against: float | None = None  # the other system's score
    p_value: float | None = None  # of so large a difference if the systems were equally good

    @property
    def verdict(self) -> str:
        return "a significant difference" if (self.p_value or 1) < 0.05 else "within chance"


@dataclass(frozen=True)
class Scores:
    bleu: Score
    chrf: Score
    bleu_lc_tok: Score  # lowercased and tokenised, as in papers on Multi30k
    engine: str | None = None  # what translated, if that is known
    notice: str | None = None  # that a model was run through code other than its own

    def as_dict(self) -> dict[str, Any]:
        flat: dict[str, Any] = {}
        for name in ("bleu", "chrf", "bleu_lc_tok"):
            for field, value in vars(getattr(self, name)).items():
                if value is not None:
                    flat[name if field == "value" else f"{name}_{field}"] = value
        return flat | {key: told for key in ("engine", "notice") if (told := getattr(self, key))}


def bleu(hypotheses: Sequence[str], references: Sequence[str], language: str) -> float:
    return _bleu_metric(language).corpus_score(hypotheses, [references]).score


def bleu_counts(hypotheses: Sequence[str], references: Sequence[str], language: str) -> Counts:
    return _bleu_metric(language)._extract_corpus_statistics(hypotheses, [references])


def bleu_of_counts(counts: Counts) -> float:
    return BLEU()._aggregate_and_compute(list(map(list, counts))).score


def bleu_score(counts: Counts, language: str, against: Counts | None = None) -> Score:
    metric = _bleu_metric(language)
    metric.num_refs = 1  # for the signature
    return _resampled(metric, [counts, *([against] if against else [])])


def line_chrf(hypotheses: Sequence[str], references: Sequence[str]) -> list[float]:
    metric, pairs = CHRF(), zip(hypotheses, references, strict=True)
    return [metric.sentence_score(found, [wanted]).score for found, wanted in pairs]


def all_scores(
    hypotheses: Sequence[str],
    references: Sequence[str],
    language: str,
    against: Sequence[str] | None = None,
    more_references: Texts = (),
) -> Scores:
    systems = [hypotheses, *([against] if against is not None else [])]
    texts = systems, [references, *more_references]
    if not references or len(set(map(len, chain(*texts)))) > 1:  # sacreBLEU does not check
        raise ValueError("There must be one translation for each reference, and at least one.")
    if Language.of(language).code in _TOKENIZERS:
        lc_tok = _score(_bleu_metric(language, lowercase=True), *texts)
    else:
        tokenised = [[as_in_papers(lines, language) for lines in group] for group in texts]
        steps = f"lowercased+moses-{version('sacremoses')}|"
        lc_tok = _score(
            BLEU(tokenize="none", lowercase=True, force=True), tokenised[0], tokenised[1], steps
        )
    return Scores(_score(_bleu_metric(language), *texts), _score(CHRF(), *texts), lc_tok)


def as_in_papers(lines: Sequence[str], language: str) -> list[str]:
    """The form of Multi30k's own .lc.norm.tok files."""
    from sacremoses import MosesPunctNormalizer, MosesTokenizer  # slow to import

    normalizer = MosesPunctNormalizer(Language.of(language).code)
    tokenizer = MosesTokenizer(Language.of(language).code)
    # Moses's Perl sees each line's line feed, and its rule for a final ." depends on that.
    normalised = (normalizer.normalize(line.lower() + "\n") for line in lines)
    return [tokenizer.tokenize(line, return_str=True) for line in normalised]


def _bleu_metric(language: str, lowercase: bool = False) -> BLEU:
    tokenizer = _TOKENIZERS.get(Language.of(language).code, "13a")
    return BLEU(tokenize=tokenizer, lowercase=lowercase, force=True)


def _score(metric: Metric, systems: Texts, references: Texts, steps: str = "") -> Score:
    counts = [metric._extract_corpus_statistics(lines, references) for lines in systems]
    return _resampled(metric, counts, steps)


def _resampled(metric: Metric, systems: Sequence[Counts], steps: str = "") -> Score:
    own, *other = systems
    value, resampled = _bootstrap(metric, np.array(own))
    low, high = np.percentile(resampled, [2.5, 97.5]).tolist()
    signature = steps + metric.get_signature().format()
    if not other:
        return Score(value, signature, (low, high))
    other_value, other_resampled = _bootstrap(metric, np.array(other[0]))
    # Centred on the observed difference, the resampled ones show what chance alone would give.
    observed = value - other_value
    as_large = np.abs(resampled - other_resampled - observed) >= abs(observed)
    return Score(
        value, signature, (low, high), other_value, (1 + int(as_large.sum())) / (1 + RESAMPLES)
    )


def _bootstrap(metric: Metric, counts: np.ndarray) -> tuple[float, np.ndarray]:
    """The score, and the scores of resampled test sets, which are the same for every system."""
    random = np.random.default_rng(_SEED)
    draws = (random.integers(len(counts), size=len(counts)) for _ in range(RESAMPLES))
    totals = [counts.sum(0), *(counts[draw].sum(0) for draw in draws)]
    value, *resampled = (metric._compute_score_from_stats(t.tolist()).score for t in totals)
    return value, np.array(resampled)
