"""Line charts, as SVG."""

import math
from collections.abc import Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from mtrans.pages.markup import svg, tag

Point = tuple[float, float]

WIDTH, HEIGHT = 480, 290
_LEFT, _RIGHT, _TOP, _BOTTOM = 54, 462, 34, 246
_COLOURS = "#0072b2 #d55e00 #009e73 #cc79a7 #e69f00 #56b4e9 #80868f #7b52ab".split()  # noqa: SIM905
_DASHES = "none", "6 3", "2 3"
_MOST_POINTS, _MOST_DOTS = 200, 25


class Line(NamedTuple):
    name: str
    number: int  # which picks its colour and dashes
    points: Sequence[Point]


def stroke(number: int) -> dict[str, str | float]:
    dashes, colour = divmod(number, len(_COLOURS))
    style = {"stroke": _COLOURS[colour], "stroke_dasharray": _DASHES[dashes % len(_DASHES)]}
    return {**style, "stroke_width": 2, "fill": "none"}


def swatch(number: int) -> Element:
    return tag("svg", tag("path", d="M0 5H22", **stroke(number)), width=22, height=10)


def line_chart(
    title: str,
    x_label: str,
    lines: Sequence[Line],
    right: float = 0,
    y_span: Sequence[float] = (),
) -> Element:
    """Charts share their axes by `right` and `y_span`. Points above the span are left out."""
    lines = [line._replace(points=_thinned(line.points)) for line in lines]
    points = [point for line in lines for point in line.points] or [(0, 0)]
    xs = ticks(0, right or max(x for x, _ in points))
    y_span = y_span or [y for _, y in points]
    ys = ticks(min(y_span), max(y_span))
    lines = [line._replace(points=[p for p in line.points if p[1] <= ys[-1]]) for line in lines]

    def place(x: float, y: float) -> Point:
        across, up = (x - xs[0]) / (xs[-1] - xs[0]), (y - ys[0]) / (ys[-1] - ys[0])
        x, y = _LEFT + across * (_RIGHT - _LEFT), _BOTTOM - up * (_BOTTOM - _TOP)
        return round(x, 1), round(y, 1)

    parts = [
        tag("text", title, x=_LEFT, y=19, font_size=14, font_weight=600),
        tag("text", x_label, x=(_LEFT + _RIGHT) / 2, y=HEIGHT - 8, text_anchor="middle"),
    ]
    for value in ys:
        y = place(0, value)[1]
        parts.append(tag("path", d=f"M{_LEFT} {y}H{_RIGHT}", stroke="#e4e6ea", class_="rule"))
        parts.append(tag("text", f"{value:,g}", x=_LEFT - 6, y=y + 4, text_anchor="end"))
    for value in xs:
        x = place(value, 0)[0]
        parts.append(tag("text", f"{value:,g}", x=x, y=_BOTTOM + 17, text_anchor="middle"))
    for name, number, own in lines:
        style, placed = stroke(number), [place(*point) for point in own]
        path = " ".join(f"{x},{y}" for x, y in placed)
        parts.append(tag("polyline", tag("title", name), points=path, **style))
        for (x, y), (_, value) in zip(placed, own if len(own) <= _MOST_DOTS else [], strict=False):
            tip = tag("title", f"{name}: {value:.4g}")
            parts.append(tag("circle", tip, cx=x, cy=y, r=3, fill=style["stroke"]))
    return svg(WIDTH, HEIGHT, *parts)


def ticks(low: float, high: float) -> list[float]:
    """About five round numbers that cover the range."""
    rough = (high - low) / 5 or abs(high) / 5 or 1
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * size for size in (1, 2, 5, 10, 20) if power * size >= rough)
    first = math.floor(low / step)
    return [n * step for n in range(first, max(first + 1, math.ceil(high / step)) + 1)]


def _thinned(points: Sequence[Point]) -> list[Point]:
    """The means of runs of points, which also smooths them."""
    size = max(1, math.ceil(len(points) / _MOST_POINTS))
    runs = [points[start : start + size] for start in range(0, len(points), size)]
    return [(sum(x for x, _ in run) / len(run), sum(y for _, y in run) / len(run)) for run in runs]
