"""Attention maps, as SVG: the source along the top, and the translation down the side."""

from collections.abc import Sequence
from unicodedata import east_asian_width
from xml.etree.ElementTree import Element

from mtrans.pages.markup import svg, tag
from mtrans.translation.attention_maps import AttentionMap

_CELL, _GAP = 17, 14
_LONGEST_LABEL = 20
_FAINTEST = 0.01


def heat_maps(maps: Sequence[AttentionMap]) -> Element:
    """A row for each sentence, with a grid for each layer of the decoder."""
    rows, width, height = [], 0.0, 0.0
    for found in maps:
        row, row_width, row_height = _row(found)
        rows.append(tag("g", *row, transform=f"translate(0 {height:g})"))
        width, height = max(width, row_width), height + row_height
    return svg(width, height, *rows)


def _row(found: AttentionMap) -> tuple[list[Element], float, float]:
    source, target = ([_shortened(label) for label in side] for side in found[:2])
    left, top = (max(map(_width, side)) + _GAP for side in (target, source))
    width, height = _CELL * len(source), _CELL * len(target)
    parts = [
        tag("text", label, x=left - 5, y=top + _CELL * row + 13, text_anchor="end")
        for row, label in enumerate(target)
    ]
    for layer, weights in enumerate(found.weights):
        grid = [tag("rect", width=width, height=height, fill="#f3f6fb")]
        grid += [_column_label(label, _CELL * (i + 0.5)) for i, label in enumerate(source)]
        grid += [
            _cell(row, column, weight, f"{target[row]} ← {source[column]}: {weight:.2f}")
            for row, shares in enumerate(weights)
            for column, weight in enumerate(shares)
            if weight >= _FAINTEST
        ]
        caption = f"layer {layer + 1}"
        grid.append(tag("text", caption, x=width / 2, y=height + 16, text_anchor="middle"))
        place = f"translate({left + layer * (width + _GAP):g} {top:g})"
        parts.append(tag("g", *grid, transform=place))
    return parts, left + len(found.weights) * (width + _GAP), top + height + 2 * _GAP


def _cell(row: int, column: int, weight: float, tip: str) -> Element:
    place = {"x": _CELL * column, "y": _CELL * row, "width": _CELL, "height": _CELL}
    return tag("rect", tag("title", tip), **place, fill="#0b3d91", opacity=round(weight, 2))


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
