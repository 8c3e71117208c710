"""python-docx makes the files and reads the results."""

import io
import re
import zipfile

import docx
import pytest
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from mtrans import UserError
from tests.documents import lines_of, translated, unchanged


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def run(content, properties=""):
    inner = content if "<" in content else f'<w:t xml:space="preserve">{content}</w:t>'
    return f"<w:r><w:rPr>{properties}</w:rPr>{inner}</w:r>"


def field(order, result):
    begin, separate, end = (
        run(f'<w:fldChar w:fldCharType="{step}"/>') for step in ("begin", "separate", "end")
    )
    return begin + run(f"<w:instrText>{order}</w:instrText>") + separate + run(result) + end


def with_paragraph(*content):
    document = docx.Document()
    document.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w')}>{''.join(content)}</w:p>"))
    return saved(document)


def first_paragraph(content):
    return docx.Document(io.BytesIO(content)).paragraphs[0]


def test_runs_are_joined_and_formatting_follows_its_words():
    source = with_paragraph(
        run("A man wa"),
        '<w:proofErr w:type="spellStart"/><w:bookmarkStart w:id="0" w:name="_GoBack"/>',
        '<w:bookmarkEnd w:id="0"/>',
        run("lks a ", '<w:lang w:val="en-GB"/>'),
        run("red ", "<w:b/>") + run("dog", "<w:b/>") + run(" on "),
        f'<w:hyperlink w:anchor="a">{run("the beach", "<w:i/>")}</w:hyperlink>' + run("."),
    )
    german = {
        "A man walks a <g1>red dog</g1> on <g2>the beach</g2>.": (
            "Am <g2>Strand</g2> geht ein <g1>roter Hund</g1> <b>."
        )
    }
    paragraph = first_paragraph(translated(source, "docx", german))
    assert paragraph.text == "Am Strand geht ein roter Hund <b>."
    assert [r.text for r in paragraph.runs if r.bold] == ["roter Hund"]
    assert [(r.text, r.italic) for r in paragraph.hyperlinks[0].runs] == [("Strand", True)]


def test_fields_tabs_breaks_and_notes():
    source = with_paragraph(
        run("page ") + field("PAGE", "iv") + run(" of ") + field('HYPERLINK "x"', "this"),
        run('<w:footnoteReference w:id="1"/>') + run("<w:tab/><w:t>a.</w:t><w:br/><w:t>b</w:t>"),
    )
    assert lines_of(source, "docx") == ["page {w1} of <g2>this</g2><x3/>", "a.", "b"]
    paragraph = first_paragraph(translated(source, "docx"))
    assert paragraph.text == "PAGE iv OF THIS\tA.\nB"
    assert paragraph._p.xpath(".//w:fldChar/@w:fldCharType") == ["begin", "separate", "end"] * 2
    assert len(paragraph._p.xpath("w:r/w:footnoteReference")) == 1


def test_a_text_box_inside_a_sentence():
    box = f"<w:pict><w:txbxContent><w:p>{run('c')}</w:p></w:txbxContent></w:pict>"
    written = translated(with_paragraph(run("a "), run(box), run("b")), "docx")
    assert first_paragraph(written)._p.xpath(".//w:t/text()") == ["A ", "C", "B"]


def test_every_part_with_text():
    document = docx.Document()
    document.add_comment(document.add_heading("a").runs, "f")
    document.add_table(1, 1).cell(0, 0).text = "b"
    document.sections[0].header.paragraphs[0].text = "c"
    document.sections[0].footer.paragraphs[0].text = "d"
    notes = (
        f"<w:footnotes {nsdecls('w')}><w:footnote><w:p>{run('e')}</w:p></w:footnote></w:footnotes>"
    )
    kind = "application/vnd.openxmlformats-officedocument.wordprocessingml.footnotes+xml"
    document.part.relate_to(Part(PackURI("/word/footnotes.xml"), kind, notes.encode()), "notes")
    source = saved(document)
    written = translated(source, "docx")
    assert sorted(lines_of(written, "docx")) == ["<x1/>A<x2/><x3/>", "<x1/>F", *"BCDE"]
    assert first_paragraph(written).style.name == "Heading 1"
    before, after = (zipfile.ZipFile(io.BytesIO(content)) for content in (source, written))
    assert before.namelist() == after.namelist()
    assert before.read("word/theme/theme1.xml") == after.read("word/theme/theme1.xml")
    assert b'<w:lang w:val="de"' in after.read("word/styles.xml")
    assert translated(source, "docx", unchanged) == source


def bare(*paragraphs, styles="", namespace=None):
    """A file of only these, each given as its content."""
    declared = f'xmlns:w="{namespace}"' if namespace else nsdecls("w")
    body = "".join(f"<w:p>{content}</w:p>" for content in paragraphs)
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("word/document.xml", f"<w:document {declared}>{body}</w:document>")
        archive.writestr("word/styles.xml", f"<w:styles {declared}>{styles}</w:styles>")
    return packed.getvalue()


def body_of(content):
    xml = zipfile.ZipFile(io.BytesIO(content)).read("word/document.xml").decode()
    return re.sub(r' xml:space="preserve"|<w:rPr/>|w:', "", xml)


def styled(name):
    return f'<w:pPr><w:pStyle w:val="{name}"/></w:pPr>'


COURIER = '<w:rFonts w:ascii="Courier New"/>'


def test_code_is_known_by_its_style_or_font():
    styles = (
        '<w:style w:styleId="A"><w:name w:val="HTML Preformatted"/></w:style>'
        '<w:style w:styleId="B"><w:basedOn w:val="A"/></w:style>'
        '<w:style w:styleId="C"><w:name w:val="Postcode"/><w:basedOn w:val="C"/></w:style>'
    )
    source = bare(
        styled("B") + run("for name in names"),
        styled("C") + run("run ") + run("make ", '<w:rStyle w:val="VerbatimChar"/>')
        + run("all", COURIER) + run(" now"),
        styles=styles,
    )  # fmt: skip
    assert lines_of(source, "docx") == ["run {w1} now"]
    texts = re.findall("<t>(.*?)</t>", body_of(translated(source, "docx")))
    assert texts == ["for name in names", "RUN ", "make ", "all", " NOW"]
    assert lines_of(bare(run("a screenplay", COURIER)), "docx") == ["a screenplay"]


def test_a_drop_cap_is_part_of_its_word():
    source = bare('<w:pPr><w:framePr w:dropCap="drop"/></w:pPr>' + run("T"), run("he garden"))
    written = translated(source, "docx", {"The garden": "Der Garten"})
    assert re.findall("<t>(.*?)</t>", body_of(written)) == ["D", "er Garten"]


def test_formatting_inside_a_word():
    low = '<w:vertAlign w:val="subscript"/>'
    source = bare(run("P", "<w:b/>") + run("rint H") + run("2", low) + run("O"))
    german = {"<g1>Print</g1> H<g2>2</g2>O": "H<g2>2</g2>O <g1>drucken</g1>"}
    texts = re.findall("<t>(.*?)</t>", body_of(translated(source, "docx", german)))
    assert texts == ["H", "2", "O ", "d", "rucken"]


def test_a_strict_file_stays_strict():
    strict = "http://purl.oclc.org/ooxml/wordprocessingml/main"
    written = body_of(translated(bare(run("a"), namespace=strict), "docx"))
    assert f'="{strict}"><p><r><t>A</t>' in written


def test_arabic_runs_from_right_to_left():
    centred = '<w:pPr><w:keepNext/><w:jc w:val="center"/></w:pPr>'
    source = bare(centred + run("dog ", '<w:b/><w:lang w:val="en"/>') + run("ls", COURIER))
    written = body_of(translated(source, "docx", {"dog {w1}": "كلب {w1}"}, target="ar"))
    assert "<pPr><keepNext/><bidi/><jc" in written
    assert '<rPr><b/><bCs/><rtl/><lang val="en" bidi="ar"/></rPr><t>كلب </t>' in written
    assert written.count("<rtl/>") == 1


def test_refusals(monkeypatch):
    source = with_paragraph(run("a"))
    with pytest.raises(UserError, match="not a whole DOCX file"):
        translated(source[:-100], "docx")
    with zipfile.ZipFile(other := io.BytesIO(), "w") as archive:
        archive.writestr("a.txt", "a")
    with pytest.raises(UserError, match="not a Word document"):
        translated(other.getvalue(), "docx")
    monkeypatch.setattr("mtrans.formats.docx.MAX_BYTES", len(source) * 2)
    with pytest.raises(UserError, match="it unpacks to over"):
        translated(source, "docx")
