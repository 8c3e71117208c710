"""What a report knows of one model, and of the models that differ only in their seed."""

import statistics
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any
from xml.etree.ElementTree import Element

from mtrans import metrics
from mtrans.pages.charts import swatch
from mtrans.pages.markup import tag
from mtrans.store.saved import SavedModel
from mtrans.translation.attention_maps import AttentionMap


@dataclass(frozen=True, eq=False)
class Run:
    saved: SavedModel
    settings: dict[str, Any]  # by keys such as model.width
    parameters: int
    log: list[dict[str, Any]]  # the lines of metrics.jsonl
    sources: list[str]
    source_lengths: list[int]  # in tokens
    references: list[str]
    validation_set: str  # a digest of the text that its curves were scored on
    beam: int
    counts: metrics.Counts  # BLEU's
    translations: list[str]  # none if the counts are those that the run stored
    maps: list[AttentionMap]
    notice: str | None  # if the code at hand is not its own

    @property
    def seed(self) -> int | None:
        return self.settings.get("training.seed")

    @property
    def language(self) -> str:
        return self.saved.config.data.target

    @cached_property
    def bleu(self) -> metrics.Score:
        return metrics.bleu_score(self.counts, self.language)

    @cached_property
    def scores(self) -> metrics.Scores:
        """Only of a run with translations."""
        return metrics.all_scores(self.translations, self.references, self.language)

    @property
    def tokens_per_second(self) -> int | None:
        """The median between its reports, so that validations and a short stall do not count."""
        lines = [line for line in self.log if "target_tokens" in line]
        rates = [
            (after["target_tokens"] - before["target_tokens"]) / seconds
            for before, after in pairwise(lines)
            if (seconds := after["seconds"] - before["seconds"]) > 0
        ]
        return round(statistics.median(rates)) if rates else None

    def last(self, key: str) -> float:
        return self.log[-1][key] if self.log else 0


@dataclass(frozen=True, eq=False)
class Setting:
    name: str
    number: int  # its place in the report
    runs: list[Run]  # one for each seed

    @property
    def first(self) -> Run:
        return self.runs[0]

    @property
    def bleus(self) -> list[float]:
        return [run.bleu.value for run in self.runs]

    @property
    def mean(self) -> float:
        return statistics.mean(self.bleus)

    @property
    def spread(self) -> float | None:
        """The standard deviation over the seeds."""
        return statistics.stdev(self.bleus) if len(self.runs) > 1 else None

    def label(self) -> Element:
        return tag("span", swatch(self.number), self.name, class_="name")
