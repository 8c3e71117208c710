"""BLEU, chrF and TER from sacreBLEU, with their signatures, intervals and paired tests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from itertools import chain
from typing import Any

import numpy as np
from sacrebleu.metrics import BLEU, CHRF, TER
from sacrebleu.metrics.base import Metric

from mtrans.errors import UserError
from mtrans.languages import Language

Texts = Sequence[Sequence[str]]  # each has a line for each source
Counts = Sequence[Sequence[int]]  # for each line, the lengths and matches that a score sums

RESAMPLES = 1000
_SEED = 12345
# sacreBLEU's Japanese and Korean tokenizers need MeCab, so those are scored by character.
_TOKENIZERS = {"zh": "zh"} | dict.fromkeys(("ja", "ko", "th", "lo", "km", "my"), "char")
_NAMES = ("bleu", "chrf", "bleu_lc_tok", "chrf++", "ter")
_MOSES = "lowercased+moses"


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

    @property
    def is_as_in_papers(self) -> bool:
        return self.signature.startswith(_MOSES)

    @property
    def is_by_character(self) -> bool:
        return "|tok:char|" in self.signature


@dataclass(frozen=True)
class Scores:
    bleu: Score
    chrf: Score
    bleu_lc_tok: Score  # lowercased and tokenised, as in papers on Multi30k
    engine: str | None = None  # what translated, if that is known
    notice: str | None = None  # that a model was run through code other than its own
    extra: Mapping[str, Score] = field(default_factory=dict)  # those that were asked for

    def by_name(self) -> dict[str, Score]:
        return {"bleu": self.bleu, "chrf": self.chrf, "bleu_lc_tok": self.bleu_lc_tok, **self.extra}

    def as_dict(self) -> dict[str, Any]:
        flat: dict[str, Any] = {}
        for name, score in self.by_name().items():
            for part, value in vars(score).items():
                if value is not None:
                    flat[name if part == "value" else f"{name}_{part}"] = value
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


class Scorer:
    """It is made before the work that it will score, so that a wrong name is found at once."""

    def __init__(
        self, language: str, metrics: str | Sequence[str] = (), tokenize: str | None = None
    ) -> None:
        names = [name.lower() for name in ([metrics] if isinstance(metrics, str) else metrics)]
        if unknown := [name for name in names if name not in _NAMES]:
            raise UserError(f"Unknown metric {unknown[0]!r}. Choose from {', '.join(_NAMES)}.")
        self._language, self._tokenize = language, tokenize
        self._bleu = _bleu_metric(language, tokenize)
        # Or TER would take a whole sentence for one word.
        asian = Language.of(language).code in ("zh", "ja") and tokenize != "none"
        extra = {"chrf++": CHRF(word_order=2), "ter": TER(normalized=asian, asian_support=asian)}
        self._extra = {name: extra[name] for name in names if name in extra}

    def __call__(self, systems: Texts, references: Texts) -> Scores:
        """Of the first system, against any second."""
        texts = systems, references
        if not references[0] or len(set(map(len, chain(*texts)))) > 1:  # sacreBLEU does not check
            raise ValueError("There must be one translation for each reference, and at least one.")
        usual = _score(self._bleu, *texts), _score(CHRF(), *texts), self._lowercased(*texts)
        extra = {name: _score(metric, *texts) for name, metric in self._extra.items()}
        return Scores(*usual, extra=extra)

    def _lowercased(self, *texts: Texts) -> Score:
        if not uses_moses(self._language):
            metric = _bleu_metric(self._language, self._tokenize, lowercase=True)
            return _score(metric, texts[0], texts[1])
        tokenised = [[as_in_papers(lines, self._language) for lines in group] for group in texts]
        metric = BLEU(tokenize="none", lowercase=True, force=True)
        return _score(metric, tokenised[0], tokenised[1], f"{_MOSES}-{version('sacremoses')}|")


def all_scores(
    hypotheses: Sequence[str],
    references: Sequence[str],
    language: str,
    against: Sequence[str] | None = None,
) -> Scores:
    return Scorer(language)([hypotheses, *([against] if against else [])], [references])


def uses_moses(language: str) -> bool:
    """Its tokenizer goes by spaces, so in some languages it finds no words."""
    return Language.of(language).code not in _TOKENIZERS


def as_in_papers(lines: Sequence[str], language: str) -> list[str]:
    """The form of Multi30k's own .lc.norm.tok files."""
    from sacremoses import MosesPunctNormalizer, MosesTokenizer  # slow to import

    normalizer = MosesPunctNormalizer(Language.of(language).code)
    tokenizer = MosesTokenizer(Language.of(language).code)
    # Moses's Perl sees each line's line feed, and its rule for a final ." depends on that.
    normalised = (normalizer.normalize(line.lower() + "\n") for line in lines)
    return [tokenizer.tokenize(line, return_str=True) for line in normalised]


def _bleu_metric(language: str, tokenize: str | None = None, lowercase: bool = False) -> BLEU:
    name = _TOKENIZERS.get(Language.of(language).code, "13a") if tokenize is None else tokenize
    if name not in BLEU.TOKENIZERS:
        raise UserError(f"Unknown tokenizer {name!r}. Choose from {', '.join(BLEU.TOKENIZERS)}.")
    try:
        return BLEU(tokenize=name, lowercase=lowercase, force=True)
    except (RuntimeError, OSError) as error:
        if name.endswith("-mecab"):
            advice = f'Install it with: pip install "sacrebleu[{name.removesuffix("-mecab")}]"'
            raise UserError(f"The tokenizer {name} needs MeCab. {advice}") from None
        raise UserError(
            f"sacreBLEU could not load the tokenizer {name}, which it downloads on first use "
            f"({error}). Try again with a connection, or leave out --tokenize."
        ) from None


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
