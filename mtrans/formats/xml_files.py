"""What XLIFF, TMX and DOCX share: XML, whole or as a stream, with no entity expanded."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from lxml import etree

from mtrans.errors import UserError
from mtrans.files import open_bytes

Element: TypeAlias = etree._Element
_MOST_DEPTH = 256  # the parser's own limit
XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


def parse(content: bytes, name: str) -> Element:
    # Trados embeds the original, in a text that may pass the parser's limit of 10 MB.
    is_huge = b"<internal-file" in content and b"<!DOCTYPE" not in content
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, strip_cdata=False, huge_tree=is_huge
    )
    with _naming_faults(name):
        root = etree.fromstring(content, parser)
    if is_huge and root.xpath("/*" * _MOST_DEPTH):
        raise UserError(f"{name}: it is nested too deeply.")
    return _without_entities(root, name)


def elements(path: Path, *names: str) -> Iterator[Element]:
    """Each element with one of the names, once it is whole."""
    with open_bytes(path) as file, _naming_faults(str(path)):
        tags = [f"{{*}}{name}" for name in names]
        for _, element in etree.iterparse(file, tag=tags, resolve_entities=False):
            yield _without_entities(element, str(path))
            element.clear()  # so that memory does not grow with the file
            while (done := element.getprevious()) is not None and done.tag == element.tag:
                element.getparent().remove(done)


@contextmanager
def _naming_faults(name: str) -> Iterator[None]:
    try:
        yield
    except etree.XMLSyntaxError as error:
        problem = re.sub(r"(?<=Char value )\d+", lambda code: f"U+{int(code[0]):04X}", error.msg)
        problem = problem.replace("\n", "")
        raise UserError(f"{name}:{error.lineno or 1}: not valid XML ({problem}).") from None


def _without_entities(element: Element, name: str) -> Element:
    for entity in element.iter(etree.Entity):
        raise UserError(
            f"{name}:{entity.getparent().sourceline}: the entity {entity.text} is not expanded. "
            "Write its text in its place."
        )
    return element


def serialised(root: Element) -> bytes:
    tree = root.getroottree()
    standalone = ' standalone="yes"' if tree.docinfo.standalone else ""
    declaration = f'<?xml version="1.0" encoding="UTF-8"{standalone}?>\n'
    return declaration.encode() + etree.tostring(tree, encoding="utf-8") + b"\n"


def name_of(element: Element) -> str:
    """Without its namespace. A comment has none."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""
