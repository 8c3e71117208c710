"""Building HTML and SVG elements, and writing them out."""

import re
from collections.abc import Iterable, Sequence
from importlib.resources import files
from typing import Literal
from xml.etree.ElementTree import Element, tostring

Content = Element | str

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def tag(name: str, /, *children: Content, **attributes: str | float) -> Element:
    """An attribute's underscores become hyphens, and class_ becomes class."""
    element = Element(name)
    for key, value in attributes.items():
        text = value if isinstance(value, str) else f"{value:.6g}"
        element.set(key.rstrip("_").replace("_", "-"), text)
    for child in children:
        if not isinstance(child, str):
            element.append(child)
        elif len(element):
            element[-1].tail = (element[-1].tail or "") + child
        else:
            element.text = (element.text or "") + child
    return element


def svg(width: float, height: float, *children: Content) -> Element:
    """With its own colours and font, so that it can also be a file by itself."""
    return tag(
        "svg",
        tag("rect", width="100%", height="100%", fill="white", class_="paper"),
        *children,
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {width:g} {height:g}",
        width=width,
        height=height,
        font_family="system-ui, sans-serif",
        font_size=12,
        fill="#30343b",
    )


def table(head: Sequence[Content], rows: Iterable[Sequence[Content]]) -> Element:
    body = (tag("tr", tag("th", first), *(tag("td", c) for c in rest)) for first, *rest in rows)
    heading = tag("thead", tag("tr", *(tag("th", cell) for cell in head)))
    whole = tag("table", heading, tag("tbody", *body), style=f"--figures: {len(head) - 1}")
    return tag("div", whole, class_="table")


def as_page(title: str, *body: Content) -> str:
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("link", rel="icon", href="data:,"),
        tag("title", title),
        tag("style", files(__package__).joinpath("page.css").read_text("utf-8")),
    )
    page = tag("html", head, tag("body", tag("h1", title), *body), lang="en")
    return f"<!doctype html>\n{_written(page, 'html')}\n"


def as_picture(picture: Element) -> str:
    return _written(picture, "xml") + "\n"


def _written(element: Element, method: Literal["html", "xml"]) -> str:
    return _NOT_IN_XML.sub("\ufffd", tostring(element, "unicode", method=method))
