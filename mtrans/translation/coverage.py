"""A search's hypotheses, ranked again by how much of the source each accounts for.

A model's own score favours what is fluent and short, so it would rather leave a hard word out.
"""

from collections.abc import Iterator, Sequence

from mtrans.config.schema import DecodingConfig
from mtrans.data.lexical_table import LexicalTable
from mtrans.errors import UserError
from mtrans.translation.engines.engine import Engine, Hypothesis


class WithCoverage:
    def __init__(self, engine: Engine, table: LexicalTable | None) -> None:
        self.name, self.engine, self._table = engine.name, engine, table

    def complete(
        self, sources: Sequence[list[int]], starts: Sequence[list[int]]
    ) -> list[list[int]]:
        return self.engine.complete(sources, starts)

    def score(
        self, sources: Sequence[list[int]], targets: Sequence[list[int]]
    ) -> list[list[float]]:
        return self.engine.score(sources, targets)

    def search(
        self, sources: Sequence[list[int]], config: DecodingConfig, seeds: Sequence[Sequence[int]]
    ) -> list[list[Hypothesis]]:
        if not config.coverage or config.sample or config.beam == 1:
            return self.engine.search(sources, config, seeds)
        if not (table := self._table):
            raise UserError(
                "decoding.coverage needs links.npz, which this model lacks. Set it to 0, or train "
                "with it."
            )
        results = zip(sources, self.engine.search(sources, config, seeds), strict=True)
        return [
            sorted(_penalised(table, *result, config), key=lambda hypothesis: -hypothesis.score)
            for result in results
        ]


def _penalised(
    table: LexicalTable, source: list[int], hypotheses: list[Hypothesis], config: DecodingConfig
) -> Iterator[Hypothesis]:
    """The one that covers most keeps its score, which so stays near a log-probability."""
    covered = table.coverage(source, [ids for ids, _ in hypotheses]).tolist()
    for (ids, score), own in zip(hypotheses, covered, strict=True):
        lost = config.coverage * (max(covered) - own)
        yield Hypothesis(ids, score - lost / (len(ids) + 1) ** config.length_penalty)
