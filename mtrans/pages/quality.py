"""The part of a report on how well the models translate one held-out set."""

from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

import numpy as np

from mtrans import metrics
from mtrans.pages.charts import Line, line_chart
from mtrans.pages.heat_maps import heat_maps
from mtrans.pages.markup import table, tag
from mtrans.pages.run import Run

_LENGTH_GROUPS = 5
_EXAMPLES = 5


def quality_sections(runs: Sequence[Run], split: str) -> Iterator[Element]:
    """The runs have the same sources and references. Each is tested against the first."""
    first = runs[0]
    yield tag("h2", f"{split}, {first.config.data.direction}: {len(first.sources):,} lines")
    yield from _scores(runs)
    yield tag("h3", "BLEU by sentence length")
    yield _by_length(runs)
    yield _examples(runs)
    yield tag("h3", "Cross-attention")
    yield tag("p", "Each row shows where in the source the heads looked, on average, for a token.")
    for run in runs:
        maps = tag("div", heat_maps(run.maps), class_="wide")
        shown = {"open": ""} if run in runs[:2] else {}
        yield tag("details", tag("summary", run.label()), maps, **shown)


def _scores(runs: Sequence[Run]) -> Iterator[Element]:
    first = runs[0]
    rows: list[list[Element | str]] = []
    for run in runs:
        against = None if run is first else first.translations
        found = metrics.all_scores(
            run.translations, run.references, run.config.data.target, against
        )
        cells = [_with_interval(score) for score in (found.bleu, found.bleu_lc_tok, found.chrf)]
        rows.append([run.label(), str(run.config.decoding.beam), *cells, _verdict(found.bleu)])
    paired = f"sacreBLEU against {first.name}" if len(runs) > 1 else ""
    yield table(["", "Beam", "sacreBLEU", "BLEU as in papers", "chrF", paired], rows)
    yield tag(
        "p",
        "The 95% intervals and the paired test resample the sentences. They leave out the luck of "
        "the seed, so train several seeds before you trust a small difference. ",
        tag("small", found.bleu.signature),
    )


def _with_interval(score: metrics.Score) -> Element:
    low, high = score.interval
    return tag("span", f"{score.value:.2f} ", tag("small", f"{low:.1f} to {high:.1f}"))


def _verdict(score: metrics.Score) -> str:
    if score.against is None:
        return ""
    return f"{score.value - score.against:+.2f}, p = {score.p_value:.3f}, {score.verdict}"


def _by_length(runs: Sequence[Run]) -> Element:
    lengths = np.array(runs[0].source_lengths)
    edges = np.quantile(lengths, np.arange(1, _LENGTH_GROUPS) / _LENGTH_GROUPS)
    numbers = np.searchsorted(edges, lengths)
    groups = [np.flatnonzero(numbers == number) for number in np.unique(numbers)]

    def bleu(run: Run, group: np.ndarray) -> float:
        found, wanted = ([side[i] for i in group] for side in (run.translations, run.references))
        return metrics.bleu(found, wanted, run.config.data.target)

    lines = [
        Line(run.name, run.number, [(lengths[group].mean(), bleu(run, group)) for group in groups])
        for run in runs
    ]
    rows: list[list[Element | str]] = [["Lines", *(f"{len(group):,}" for group in groups)]]
    for run, line in zip(runs, lines, strict=True):
        rows.append([run.label(), *(f"{score:.1f}" for _, score in line.points)])
    head = ["Source tokens", *(f"{lengths[g].min()}–{lengths[g].max()}" for g in groups)]
    chart = line_chart("sacreBLEU", "source tokens", lines)
    return tag("div", chart, table(head, rows), class_="pair")


def _examples(runs: Sequence[Run]) -> Element:
    first = runs[0]
    scores = np.array([metrics.line_chrf(run.translations, run.references) for run in runs])
    means = scores.mean(axis=0)
    # Of equally good lines, the longer says more.
    best = sorted(range(len(means)), key=lambda i: (-means[i], -first.source_lengths[i]))

    def example(i: int) -> Element:
        rows = [("Source", [first.sources[i]]), ("Reference", [first.references[i]])]
        cells = [(tag("dt", name), tag("dd", *text, dir="auto")) for name, text in rows]
        for run, score in zip(runs, scores[:, i], strict=True):
            text = tag("dd", run.translations[i], tag("small", f" {score:.0f}"), dir="auto")
            cells.append((tag("dt", run.name), text))
        return tag("dl", *(cell for pair in cells for cell in pair))

    pairs = zip(best[:_EXAMPLES], reversed(best), strict=False)
    titles = (tag("h3", f"The {kind} translations, with their chrF") for kind in ("best", "worst"))
    return tag("div", *titles, *(example(i) for pair in pairs for i in pair), class_="pair")
