"""The part of a report on how the models were trained."""

import json
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

from mtrans.pages.charts import Line, line_chart
from mtrans.pages.markup import table, tag
from mtrans.pages.run import Run

_CURVES = {
    "loss": "Training loss (label-smoothed)",
    "val_loss": "Validation loss",
    "val_bleu": "Validation BLEU (greedy)",
    "lr": "Learning rate (Adam's)",
}
_AXES = ("minutes", "seconds", 1 / 60), ("steps", "step", 1)


def training_sections(runs: Sequence[Run]) -> Iterator[Element]:
    yield tag("h2", "Training")
    yield table(["", "Parameters", "Steps", "Minutes", "Target tokens/s"], map(_totals, runs))
    charts = (
        line_chart(title, axis, [_curve(run, x, scale, y) for run in runs])
        for y, title in _CURVES.items()
        for axis, x, scale in _AXES
    )
    yield tag("p", *(run.label() for run in runs))
    yield tag("div", *charts, class_="pair")
    if len(runs) > 1:
        yield tag("h2", "Settings that differ")
        yield _differences(runs)


def _totals(run: Run) -> list[Element | str]:
    steps = [line for line in run.log if "target_tokens" in line]
    if len(steps) < 2:
        return [run.label(), f"{run.parameters:,}", "", "", ""]
    first, last = steps[0], steps[-1]
    seconds = max(last["seconds"] - first["seconds"], 1e-3)
    rate = (last["target_tokens"] - first["target_tokens"]) / seconds
    figures = f"{last['step']:,}", f"{run.log[-1]['seconds'] / 60:.1f}", f"{rate:,.0f}"
    return [run.label(), f"{run.parameters:,}", *figures]


def _curve(run: Run, x: str, scale: float, y: str) -> Line:
    points = [(line[x] * scale, line[y]) for line in run.log if line.get(y) is not None]
    return Line(run.name, run.number, points)


def _differences(runs: Sequence[Run]) -> Element:
    first, *others = settings = [run.config.flat() for run in runs]
    shared = [key for key in first if all(key in other for other in others)]
    keys = [key for key in shared if any(other[key] != first[key] for other in others)]
    if not keys:
        return tag("p", "None.")
    rows: list[list[Element | str]] = [
        [key, *(_setting(own[key], stands_out=own[key] != first[key]) for own in settings)]
        for key in keys
    ]
    return table(["", *(run.label() for run in runs)], rows)


def _setting(value: object, stands_out: bool) -> Element:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return tag("b" if stands_out else "span", text)
