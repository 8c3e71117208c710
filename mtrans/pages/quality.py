"""The parts of a report on how well the models translate one held-out set."""

from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

import numpy as np

from mtrans import metrics
from mtrans.pages.charts import Line, line_chart
from mtrans.pages.heat_maps import heat_maps_for_page, key_to_maps
from mtrans.pages.markup import Content, table, tag
from mtrans.pages.run import Run, Setting

_LENGTH_GROUPS = 5
_EXAMPLES = 5


def score_sections(settings: Sequence[Setting], split: str) -> Iterator[Element]:
    """Here and below, all have the same sources and references."""
    first = settings[0].first
    yield tag("h2", f"{split}, {first.saved.config.data.direction}: {len(first.sources):,} lines")
    rows = (row for setting in settings for row in _score_rows(setting))
    uses_moses = metrics.uses_moses(first.saved.config.data.target)
    second = "BLEU as in papers" if uses_moses else "BLEU, lowercased"
    yield table(["", "sacreBLEU", second, "chrF", "Beam"], rows)
    yield tag(
        "p",
        "A model's range is a 95% interval, from resampling the sentences. It leaves out the luck "
        "of the seed, which ± gives as a standard deviation. ",
        tag("small", first.bleu.signature),
    )
    yield tag("h3", "BLEU by sentence length")
    yield _by_length(settings)


def example_sections(settings: Sequence[Setting]) -> Iterator[Element]:
    if not (settings := [setting for setting in settings if setting.first.translations]):
        return
    yield tag("h2", f"Translations, {settings[0].first.saved.config.data.direction}")
    if any(len(setting.runs) > 1 for setting in settings):
        yield tag("p", "Each setting is shown by its first seed.")
    yield _examples(settings)
    yield tag("h3", "Attention")
    yield key_to_maps()
    for setting in settings:
        shown = {"open": ""} if setting in settings[:2] else {}
        maps = heat_maps_for_page(setting.first.maps)
        yield tag("details", tag("summary", setting.label()), *maps, **shown)


def _score_rows(setting: Setting) -> Iterator[list[Content]]:
    def figure(value: float, doubt: str) -> Element:
        return tag("span", f"{value:.2f} ", tag("small", doubt))

    is_whole = all(run.translations for run in setting.runs)  # a run stores BLEU alone
    scores = [
        (run.bleu, run.scores.bleu_lc_tok, run.scores.chrf) if is_whole else (run.bleu,)
        for run in setting.runs
    ]
    cells = [[figure(s.value, "{:.1f} to {:.1f}".format(*s.interval)) for s in o] for o in scores]
    blank, beam = [] if is_whole else ["–", "–"], str(setting.first.beam)
    if len(scores) == 1:
        yield [setting.label(), *cells[0], *blank, beam]
        return
    columns = np.array([[score.value for score in own] for own in scores]).T
    means = (figure(column.mean(), f"± {column.std(ddof=1):.2f}") for column in columns)
    yield [setting.label(), *means, *blank, beam]
    for run, own in zip(setting.runs, cells, strict=True):
        yield [tag("span", f"seed {run.seed}", class_="seed"), *own, *blank, ""]


def _by_length(settings: Sequence[Setting]) -> Element:
    lengths = np.array(settings[0].first.source_lengths)
    edges = np.quantile(lengths, np.arange(1, _LENGTH_GROUPS) / _LENGTH_GROUPS)
    numbers = np.searchsorted(edges, lengths)
    groups = [np.flatnonzero(numbers == number) for number in np.unique(numbers)]

    def bleu(run: Run, group: np.ndarray) -> float:
        return min(100, metrics.bleu_of_counts([run.counts[i] for i in group]))  # or 100.00000004

    lines = []
    rows: list[list[Content]] = [["Lines", *(f"{len(group):,}" for group in groups)]]
    for setting in settings:
        means = [float(np.mean([bleu(run, group) for run in setting.runs])) for group in groups]
        points = [(lengths[group].mean(), mean) for group, mean in zip(groups, means, strict=True)]
        lines.append(Line(setting.name, setting.number, points))
        rows.append([setting.label(), *(f"{mean:.1f}" for mean in means)])
    head = ["Source tokens", *(f"{lengths[g].min()}–{lengths[g].max()}" for g in groups)]
    chart = line_chart("sacreBLEU", "source tokens", lines)
    return tag("div", chart, table(head, rows), class_="pair")


def _examples(settings: Sequence[Setting]) -> Element:
    first, *_ = runs = [setting.first for setting in settings]
    scores = np.array([metrics.line_chrf(run.translations, run.references) for run in runs])
    means = scores.mean(axis=0)
    # Of equally good lines, the longer says more.
    best = sorted(range(len(means)), key=lambda i: (-means[i], -first.source_lengths[i]))

    def example(i: int) -> Element:
        rows = [("Source", [first.sources[i]]), ("Reference", [first.references[i]])]
        cells = [(tag("dt", name), tag("dd", *text, dir="auto")) for name, text in rows]
        for setting, run, score in zip(settings, runs, scores[:, i], strict=True):
            text = tag("dd", run.translations[i], tag("small", f" {score:.0f}"), dir="auto")
            cells.append((tag("dt", setting.name), text))
        return tag("dl", *(cell for pair in cells for cell in pair))

    columns = (
        tag("section", tag("h3", f"The {kind}, with their chrF"), *map(example, lines[:_EXAMPLES]))
        for kind, lines in (("best", best), ("worst", best[::-1]))
    )
    return tag("div", *columns, class_="pair")
