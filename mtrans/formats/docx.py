"""Word's files: a zip archive, of which only the parts that hold paragraphs are written anew."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from mtrans.errors import UserError
from mtrans.formats.document import MAX_BYTES, Document, File
from mtrans.formats.docx_direction import turn
from mtrans.formats.docx_edits import repeat_edits
from mtrans.formats.docx_paragraphs import Paragraph
from mtrans.formats.docx_styles import Styles, W
from mtrans.formats.xml_files import Element, parse, serialised
from mtrans.languages import Direction, is_right_to_left, is_same
from mtrans.segments.segment import Segment, out_of_reach

_PARTS = ("main", "header", "footer", "footnotes", "endnotes", "comments")
_TYPES = tuple(f".{part}+xml" for part in _PARTS)
_DRAWING = re.compile(r"word/(?:charts/chart|diagrams/data)\d*\.xml")
_STYLES = "word/styles.xml"
# Strict files have the same elements in another namespace. They are read in the usual one.
_STRICT, _USUAL = b"http://purl.oclc.org/ooxml/wordprocessingml/main", W.strip("{}").encode()


def read(file: File) -> Document:
    members = _unpacked(file)
    contents = {info.filename: content for info, content in members}
    types = parse(contents.get("[Content_Types].xml", b"<none/>"), f"{file.name}: its index")
    names = [
        entry.get("PartName", "").lstrip("/")
        for entry in types.iter("{*}Override")
        if entry.get("ContentType", "").endswith(_TYPES)
    ]
    # Some writers leave the main part to the default type.
    names = [name for name in dict.fromkeys(["word/document.xml", *names]) if name in contents]
    roots = {
        name: parse(_in_namespace(contents[name], _STRICT, _USUAL), f"{file.name}/{name}")
        for name in [*names, *contents.keys() & {_STYLES}]
    }
    if (body := next((r for r in roots.values() if r.tag == f"{W}document"), None)) is None:
        raise UserError(f"{file.name}: not a Word document. Save it in Word's usual DOCX format.")
    styles = Styles(roots.get(_STYLES, body), body)
    every = [
        Paragraph(element, f"{file.name}:{Path(name).stem}:{number}", styles)
        for name, root in roots.items()
        for number, element in enumerate(root.iter(f"{W}p"), 1)
    ]
    paragraphs = [paragraph for paragraph in every if paragraph.lines]

    def write() -> bytes:
        if not (changed := [paragraph for paragraph in paragraphs if paragraph.is_changed]):
            return file.content
        for paragraph in changed:
            paragraph.rewrite()
        for paragraph in changed:
            repeat_edits(paragraph)
        staying = {p.element for p in every if p.is_code or (p.lines and p.translation is None)}
        for root in roots.values():
            _set_language(root, file.direction, staying)
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            for info, content in members:
                if info.filename in roots:
                    own = _STRICT if _in_namespace(content, _STRICT, _USUAL) != content else _USUAL
                    content = _in_namespace(serialised(roots[info.filename]), _USUAL, own)
                archive.writestr(info, content, compresslevel=1)
        return packed.getvalue()

    skipped = sum(paragraph.is_code for paragraph in every)
    return Document([*paragraphs, *_texts_left(file, contents, roots)], write, skipped=skipped)


def _in_namespace(xml: bytes, old: bytes, new: bytes) -> bytes:
    declared = rb"(xmlns[\w:]{0,40}=[\"'])" + re.escape(old) + rb"(?=[\"'])"
    return re.sub(declared, rb"\g<1>" + new, xml)


def _texts_left(
    file: File, contents: dict[str, bytes], roots: dict[str, Element]
) -> Iterator[Segment]:
    for name, root in roots.items():
        for picture in root.iterfind(".//{*}docPr[@descr]"):
            place = f"{file.name}/{name}"
            yield out_of_reach(picture.get("descr", ""), place, "a picture's description")
    for name in filter(_DRAWING.fullmatch, contents):
        root = parse(contents[name], place := f"{file.name}/{name}")
        paragraphs = root.iter("{*}p")
        texts = ["".join(run.text or "" for run in p.iter("{*}t")) for p in paragraphs]
        texts += [label.text or "" for label in root.iterfind(".//{*}strCache/{*}pt/{*}v")]
        for text in filter(None, dict.fromkeys(texts)):
            yield out_of_reach(text, place, "a chart or SmartArt")


def _unpacked(file: File) -> list[tuple[zipfile.ZipInfo, bytes]]:
    try:
        with zipfile.ZipFile(io.BytesIO(file.content)) as archive:
            infos = archive.infolist()
            if sum(info.file_size for info in infos) > MAX_BYTES:
                raise UserError(f"{file.name}: it unpacks to over {MAX_BYTES // 10**6} MB.")
            if any(
                i.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for i in infos
            ):
                raise zipfile.BadZipFile("Word does not compress in this way")
            # Reading by size keeps the limit even if the archive understates it.
            return [(info, archive.open(info).read(info.file_size + 1)) for info in infos]
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise UserError(
            f"{file.name}: not a whole DOCX file ({error}). If it has a password, remove that."
        ) from None


def _set_language(root: Element, direction: Direction, staying: set[Element]) -> None:
    """So that Word checks the spelling in the right one, and sets the text the right way round."""
    was, now = map(is_right_to_left, direction[:2])
    for language in root.iter(f"{W}lang"):
        if is_same(language.get(W + ("bidi" if was else "val"), ""), direction.source):
            language.set(W + ("bidi" if now else "val"), direction.target.replace("_", "-"))
    if was or now:
        turn(root, now, staying)
