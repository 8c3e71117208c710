"""What XLIFF and DOCX share: XML that is read whole, with no entity followed or expanded."""

from typing import TypeAlias

from lxml import etree

from mtrans.errors import UserError

Element: TypeAlias = etree._Element


def parse(content: bytes, name: str) -> Element:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, strip_cdata=False)
    try:
        root = etree.fromstring(content, parser)
    except etree.XMLSyntaxError as error:
        raise UserError(f"{name}:{error.lineno}: not valid XML ({error.msg}).") from None
    refuse_entities(root, name)
    return root


def refuse_entities(element: Element, name: str) -> None:
    for entity in element.iter(etree.Entity):
        raise UserError(
            f"{name}:{entity.getparent().sourceline}: the entity {entity.text} is not expanded. "
            "Write its text in its place."
        )


def serialised(root: Element) -> bytes:
    tree = root.getroottree()
    standalone = ' standalone="yes"' if tree.docinfo.standalone else ""
    declaration = f'<?xml version="1.0" encoding="UTF-8"{standalone}?>\n'
    return declaration.encode() + etree.tostring(tree, encoding="utf-8") + b"\n"


def name_of(element: Element) -> str:
    """Without its namespace. A comment has none."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""
