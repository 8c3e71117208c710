"""The part of a report on how the models were trained."""

from collections import ChainMap
from collections.abc import Iterator, Sequence
from statistics import mean
from typing import Any
from xml.etree.ElementTree import Element

from mtrans.config.showing import shown
from mtrans.pages.charts import Line, line_chart
from mtrans.pages.markup import table, tag
from mtrans.pages.run import Setting

_AXES = ("minutes", "seconds", 1 / 60), ("steps", "step", 1)
_FIRST_DROP = 0.1  # of a run, whose loss would flatten the rest of the curve


def training_sections(settings: Sequence[Setting]) -> Iterator[Element]:
    yield tag("h2", "Training")
    head = ["", "Seeds", "Parameters", "Steps", "Minutes", "Target tokens/s"]
    yield table(head, map(_totals, settings))
    groups: dict[str, list[Setting]] = {}
    for setting in settings:
        if any(run.log for run in setting.runs):
            groups.setdefault(setting.first.validation_set, []).append(setting)
    for number, group in enumerate(groups.values(), 1):
        if len(groups) > 1:
            saved = group[0].first.saved
            way = "the mean of its directions" if saved.manifest.directions else saved.direction
            yield tag("h3", f"Validation set {number} of {len(groups)}, {way}")
        yield from _curves(group)
    if len(settings) > 1:
        yield tag("h2", "Settings that differ")
        yield _differences(settings)


def _totals(setting: Setting) -> list[Element | str]:
    runs = setting.runs
    steps, seconds = (mean(run.last(key) for run in runs) for key in ("step", "seconds"))
    rates = [rate for run in runs if (rate := run.tokens_per_second)]
    figures = [f"{steps:,.0f}", f"{seconds / 60:.1f}"] if steps else ["", ""]
    speed = f"{mean(rates):,.0f}" if rates else ""
    return [setting.label(), str(len(runs)), f"{setting.first.parameters:,}", *figures, speed]


def _curves(settings: Sequence[Setting]) -> Iterator[Element]:
    """Each against minutes and steps. All charts share their x axes."""
    runs = [(setting, run) for setting in settings for run in setting.runs if run.log]
    # A sample has more points, but can be compared only with the same sample.
    is_sampled = all(any("sample_bleu" in line for line in run.log) for _, run in runs)
    val, name = ("sample", "Validation sample") if is_sampled else ("val", "Validation")

    def later(key: str) -> list[float]:
        lines = (p for _, r in runs for p in r.log if p["step"] >= _FIRST_DROP * r.last("step"))
        return [line[key] for line in lines if line.get(key) is not None]

    for y, title, span in (
        (f"{val}_bleu", f"{name}: greedy BLEU", []),
        (f"{val}_loss", f"{name}: loss, in nats a token", later(f"{val}_loss")),
        ("loss", "Training: smoothed loss, in nats a token", later("loss")),
        ("lr", "Adam's learning rate", []),
    ):
        charts = []
        for axis, x, scale in _AXES:
            lines = [
                Line(
                    s.name, s.number, [(p[x] * scale, p[y]) for p in r.log if p.get(y) is not None]
                )
                for s, r in runs
            ]
            longest = scale * max(run.last(x) for _, run in runs)
            charts.append(line_chart(title, axis, lines, right=longest, y_span=span))
        legend = tag("figcaption", *(setting.label() for setting in settings))
        yield tag("figure", legend, tag("div", *charts, class_="pair"))


def _differences(settings: Sequence[Setting]) -> Element:
    """A row for each setting, so that any number of them fit the page."""
    values = list(map(_described, settings))
    first = ChainMap(*values)  # of those that have the key: an imported model has no recipe
    keys = [k for k in first if any(k in own and own[k] != first[k] for own in values)]
    if not keys:
        return tag("p", "None.")

    def entries(own: dict[str, Any]) -> Iterator[Element]:
        for key in (key for key in keys if key in own):
            value = tag("span" if own[key] == first[key] else "b", shown(own[key]))
            yield tag("li", tag("small", key), " ", value)

    rows = (
        (tag("dt", setting.label()), tag("dd", tag("ul", *entries(own))))
        for setting, own in zip(settings, values, strict=True)
    )
    return tag("dl", *(cell for row in rows for cell in row), class_="differences")


def _described(setting: Setting) -> dict[str, Any]:
    saved = setting.first.saved
    made, parent = saved.manifest, saved.manifest.parent_sha256
    start = f"from the weights {parent[:8]}" if parent else "from scratch"
    return {
        "code": ", ".join(made.edits + made.training_edits) or "stock",
        "trained": start if saved.config.training else "elsewhere, and imported",
        **setting.first.settings,
        "training.seed": [run.seed for run in setting.runs if run.seed is not None],
    }
