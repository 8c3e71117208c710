"""The part of a report on how the models were trained."""

from collections.abc import Iterator, Sequence
from statistics import mean
from xml.etree.ElementTree import Element

from mtrans.config.showing import shown
from mtrans.pages.charts import Line, line_chart
from mtrans.pages.markup import table, tag
from mtrans.pages.run import Run, Setting

_AXES = ("minutes", "seconds", 1 / 60), ("steps", "step", 1)
_FIRST_DROP = 0.1  # of a run, whose loss would flatten the rest of the curve


def training_sections(settings: Sequence[Setting]) -> Iterator[Element]:
    yield tag("h2", "Training")
    head = ["", "Seeds", "Parameters", "Steps", "Minutes", "Target tokens/s"]
    yield table(head, map(_totals, settings))
    yield from _curves(settings)
    if len(settings) > 1:
        yield tag("h2", "Settings that differ")
        yield _differences(settings)


def _totals(setting: Setting) -> list[Element | str]:
    runs = setting.runs
    steps, seconds = (mean(run.last(key) for run in runs) for key in ("step", "seconds"))
    rates = [rate for run in runs if (rate := _rate(run))]
    figures = [f"{steps:,.0f}", f"{seconds / 60:.1f}"] if steps else ["", ""]
    speed = f"{mean(rates):,.0f}" if rates else ""
    return [setting.label(), str(len(runs)), f"{setting.first.parameters:,}", *figures, speed]


def _rate(run: Run) -> float:
    if len(steps := [line for line in run.log if "target_tokens" in line]) < 2:
        return 0
    first, *_, last = steps
    seconds = max(last["seconds"] - first["seconds"], 1e-3)
    return (last["target_tokens"] - first["target_tokens"]) / seconds


def _curves(settings: Sequence[Setting]) -> Iterator[Element]:
    """Each against minutes and steps. All charts share their x axes, and the losses their y."""
    runs = [(setting, run) for setting in settings for run in setting.runs if run.log]
    if not runs:
        return
    # A sample has more points, but can be compared only with the same sample.
    is_sampled = all(any("sample_bleu" in line for line in run.log) for _, run in runs)
    val, name = ("sample", "Validation sample") if is_sampled else ("val", "Validation")
    losses = [
        line[key]
        for _, run in runs
        for line in run.log
        for key in ("loss", f"{val}_loss")
        if line.get(key) is not None and line["step"] >= _FIRST_DROP * run.last("step")
    ]
    for y, title, span in (
        (f"{val}_bleu", f"{name}: greedy BLEU", []),
        (f"{val}_loss", f"{name}: loss, in nats a token", losses),
        ("loss", "Training: smoothed loss, in nats a token", losses),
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
    first, *others = values = [
        setting.first.settings | {"training.seed": [run.seed for run in setting.runs]}
        for setting in settings
    ]
    shared = [key for key in first if all(key in other for other in others)]
    keys = [key for key in shared if any(other[key] != first[key] for other in others)]
    if not keys:
        return tag("p", "None.")
    rows: list[list[Element | str]] = [
        [key, *(tag("span" if own[key] == first[key] else "b", shown(own[key])) for own in values)]
        for key in keys
    ]
    return table(["", *(setting.label() for setting in settings)], rows)
