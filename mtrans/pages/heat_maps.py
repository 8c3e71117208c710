"""Attention maps, as SVG: what is looked at along the top, and the translation down the side."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple
from unicodedata import east_asian_width
from xml.etree.ElementTree import Element

from mtrans.pages.markup import svg, tag
from mtrans.translation.attention_maps import CONTINUES, AttentionMap

_CELL, _GAP = 17, 14
_LONGEST_LABEL = 20
_FAINTEST = 0.01
_LAYERS_IN_A_ROW = 4
_KEY = (
    "A row shows where the heads looked, on average, as the model wrote that token.",
    f"A token with {CONTINUES} before it continues a word.",
)
_KEY_WIDTH = 560


class Drawing(NamedTuple):
    width: float
    height: float
    parts: list[Element]


def heat_maps(maps: Sequence[AttentionMap]) -> Element:
    """One picture, with its key, and a grid for each sentence and layer."""
    parts = [tag("text", line, x=_GAP, y=20 + 18 * i) for i, line in enumerate(_KEY)]
    parts.append(tag("g", *_scale().parts, transform=f"translate({_GAP} 46)"))
    width, height = float(_KEY_WIDTH), 46 + _scale().height + _GAP
    for found in maps:
        for layer, grid in enumerate(_grids(found)):
            row, column = divmod(layer, _LAYERS_IN_A_ROW)
            x, y = column * grid.width, height + row * grid.height
            parts.append(tag("g", *grid.parts, transform=f"translate({x:g} {y:g})", class_="map"))
            width = max(width, x + grid.width)
        height = y + grid.height
    return svg(width, height, *parts)


def heat_maps_for_page(maps: Sequence[AttentionMap]) -> Iterator[Element]:
    """With a picture for each grid, so that the page can wrap them."""
    for found in maps:
        grids = (svg(grid.width, grid.height, *grid.parts) for grid in _grids(found))
        yield tag("div", *grids, class_="wide maps")


def key_to_maps() -> Element:
    width, height, parts = _scale()
    return tag("div", tag("p", " ".join(_KEY)), svg(width, height, *parts))


def _scale() -> Drawing:
    parts = [tag("text", "Share of a row", y=13), _ground(11, 1)]
    parts += [_cell(0, step, step / 10, f"{step / 10}") for step in range(11)]
    for step in (0, 5, 10):
        x = _CELL * (step + 0.5)
        parts.append(tag("text", f"{step / 10:g}", x=x, y=_CELL + 14, text_anchor="middle"))
    return Drawing(300, 36, [parts[0], tag("g", *parts[1:], transform="translate(100 0)")])


def _grids(found: AttentionMap) -> Iterator[Drawing]:
    source, target = ([_shortened(label) for label in side] for side in found[:2])
    left, top = (max(map(_width, side)) + _GAP for side in (target, source))
    width, height = _CELL * len(source), _CELL * len(target)
    for layer, weights in enumerate(found.weights, 1):
        grid = [
            tag("text", f"layer {layer}", y=-top, font_weight=600),
            _ground(len(source), len(target)),
            *(_column_label(label, _CELL * (i + 0.5)) for i, label in enumerate(source)),
        ]
        for row, (label, shares) in enumerate(zip(target, weights, strict=True)):
            grid.append(tag("text", label, x=-5, y=_CELL * row + 13, text_anchor="end"))
            grid += [
                _cell(row, column, weight, f"{label} ← {source[column]}: {weight:.2f}")
                for column, weight in enumerate(shares)
                if weight >= _FAINTEST
            ]
        placed = tag("g", *grid, transform=f"translate({left:g} {top + _GAP:g})")
        yield Drawing(left + max(width, 60) + _GAP, top + height + 3 * _GAP, [placed])


def _ground(columns: int, rows: int) -> Element:
    return tag("rect", width=_CELL * columns, height=_CELL * rows, fill="#f3f6fb", class_="ground")


def _cell(row: int, column: int, weight: float, tip: str) -> Element:
    place = {"x": _CELL * column, "y": _CELL * row, "width": _CELL, "height": _CELL}
    colour = {"fill": "#0b3d91", "class_": "heat"}
    return tag("rect", tag("title", tip), **place, **colour, opacity=round(weight, 2))


def _column_label(label: str, x: float) -> Element:
    if any(map(_is_wide, label)):  # Chinese and Japanese run downwards, with upright characters
        return tag("text", label, x=x, y=-5, writing_mode="tb", text_anchor="end")
    return tag("text", label, transform=f"translate({x + 4:g} -5) rotate(-90)")


def _shortened(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…"


def _width(label: str) -> float:
    return sum(12.5 if _is_wide(character) else 8 for character in label)


def _is_wide(character: str) -> bool:
    return east_asian_width(character) in "WF"
