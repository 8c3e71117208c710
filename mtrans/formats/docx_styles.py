"""What is code in a Word file: text in a style that is named for code, or a fixed-width font."""

import re

from mtrans.formats.xml_files import Element

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_FOR_CODE = re.compile(
    r"(?:\b|(?<=[a-z])(?=[A-Z]))(?i:code|verbatim|preformatted|source ?text|macro|teletype"
    r"|typewriter|html ?(?:keyboard|sample|variable)|quell(?:text|code))(?![a-z])(?! of )"
)
_FIXED_WIDTH = re.compile(
    r"(?i)courier|consol|mono\b|monospace|menlo|monaco|typewriter|\bcode\b|cascadia|terminal"
)
_NEARLY_ALL = 0.9


class Styles:
    def __init__(self, styles: Element, body: Element) -> None:
        self._by_id = {style.get(f"{W}styleId"): style for style in styles.iter(f"{W}style")}
        self._known: dict[str | None, tuple[bool, str | None]] = {None: (False, None)}
        # A screenplay is all in Courier, and is no code.
        self._reads_fonts = True
        lengths = [0, 0]
        for run in body.iter(f"{W}r"):
            lengths[self.is_code(run)] += len(run.findtext(f"{W}t") or "")
        self._reads_fonts = lengths[True] <= _NEARLY_ALL * sum(lengths)

    def is_code(self, run: Element) -> bool:
        paragraph = next(run.iterancestors(f"{W}p"), run)
        own = self._style(_value(run, f"{W}rPr/{W}rStyle"))
        around = self._style(_value(paragraph, f"{W}pPr/{W}pStyle"))
        font = _font(run) or own[1] or around[1] or ""
        return own[0] or around[0] or (self._reads_fonts and bool(_FIXED_WIDTH.search(font)))

    def _style(self, first: str | None) -> tuple[bool, str | None]:
        """Whether it or one that it is based on is named for code, and its font."""
        if first not in self._known:
            id, seen, names, font = first, set(), [], None
            while id and id not in seen:
                seen.add(id)
                if (style := self._by_id.get(id)) is None:
                    names.append(id)
                    break
                names.append(_value(style, f"{W}name") or id)
                id, font = _value(style, f"{W}basedOn"), font or _font(style)
            self._known[first] = any(map(_FOR_CODE.search, names)), font
        return self._known[first]


def _value(element: Element, path: str, name: str = "val") -> str | None:
    return None if (found := element.find(path)) is None else found.get(W + name)


def _font(element: Element) -> str | None:
    path = f"{W}rPr/{W}rFonts"
    return _value(element, path, "asciiTheme") or _value(element, path, "ascii")
