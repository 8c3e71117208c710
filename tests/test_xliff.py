import re
from codecs import BOM_UTF8
from xml.etree.ElementTree import canonicalize

import pytest

from mtrans import UserError
from mtrans.formats.document import File
from mtrans.languages import Direction
from mtrans.workflows.translate_document import filled, translate_document
from tests.documents import LETTERS, Fake, Scripted, lines_of, sample, translated

STATE = 'state="needs-review-translation" state-qualifier="mt-suggestion"'


def old(unit):
    body = f'<body><trans-unit id="1">{unit}</trans-unit></body>'
    return f'<xliff version="1.2"><file>{body}</file></xliff>'


def test_the_sample():
    source = sample("strings.xlf")
    german = {
        "A <g1>brown dog</g1> runs with {w2} on the grass.": "Mit {w2} rennt ein <g1>Hund</g1>."
    }
    target = f'<target {STATE}>Mit <x id="2"/> rennt ein <g id="1">Hund</g>.</target>'
    expected = source.replace("<note>", f"{target}\n        <note>")
    assert canonicalize(translated(source, "xliff", german)) == canonicalize(expected)
    assert translated(expected, "xliff", {}) == expected


def test_version_2():
    written = translated(
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en"><file>'
        '<unit><segment><source>a <pc id="1">b <ph id="2"/></pc> <sc id="3"/>c<ec startRef="3"/> '
        '<mrk id="4" translate="no">d</mrk></source></segment>'
        "<ignorable><source>e</source></ignorable></unit>"
        '<group translate="no"><unit><segment><source>f</source></segment></unit></group>'
        "</file></xliff>",
        "xliff",
    )
    assert written.count("<target") == 1
    assert 'trgLang="de"' in written
    assert '<segment state="translated" subState="mtrans:needs-review">' in written
    assert (
        '</source><target>A <pc id="1">B <ph id="2"/></pc> <sc id="3"/>C<ec startRef="3"/> '
        '<mrk id="4" translate="no">d</mrk></target></segment>'
    ) in written


@pytest.mark.parametrize(
    ("unit", "target"),
    [
        ("<source>a</source><target/>", "A"),
        ('<source>a</source><target state="new">a</target>', "A"),
        ("<source> a\n</source>", " A\n"),
        ("<source>a <bpt id='1'>b</bpt>c<ept id='1'>d</ept></source>",
         'A <bpt id="1">b</bpt>C<ept id="1">d</ept>'),
        ("<source>a. b.</source><seg-source><mrk mtype='seg'>a.</mrk> <mrk mtype='seg'>b.</mrk>"
         "</seg-source>", '<mrk mtype="seg">A.</mrk> <mrk mtype="seg">B.</mrk>'),
        ("<source>{N, plural, one {a} other {<x id='N'/> b}}</source>",
         '{N, plural, one {A} other {<x id="N"/> B}}'),
    ],
)  # fmt: skip
def test_targets(unit, target):
    written = translated(old(unit), "xliff")
    assert f"<target {STATE}>{target}</target></trans-unit>" in written
    assert written.count("<target") == 1


def test_codes_that_are_pairs():
    unit = '<source>a <bx id="1" rid="r"/>b<ex id="2" rid="r"/> <ph id="3">c</ph></source>'
    assert lines_of(old(unit), "xliff") == ["a <g1>b</g1> {w2}"]


def test_a_translation_stays_text():
    written = translated(old("<source>a</source>"), "xliff", {"a": "<x id='1'/> &\x01b"})
    assert ">&lt;x id='1'/&gt; &amp; b</target>" in written


def test_refusals(tmp_path):
    (tmp_path / "other").write_text("a dog")
    entity = f'<!DOCTYPE xliff [<!ENTITY e SYSTEM "{(tmp_path / "other").as_uri()}">]>'
    for source, message in {
        entity + old("<source>&e;</source>"): "entity &e; is not expanded",
        old("\n<source>a"): "input:2: not valid XML",
        old(""): "has no <source>",
        "<html/>": "not XLIFF",
        old('<source>a</source><target xml:lang="fr"/>'): "into fr",
        old("").replace("<file", '<file target-language="fr"'): "into fr",
    }.items():
        with pytest.raises(UserError, match=message):
            translated(source, "xliff")


def segmented(target, statuses=""):
    marks = '<mrk mtype="seg" mid="1">a dog</mrk> <g id="1"><mrk mtype="seg" mid="2">b</mrk></g>'
    sdl = f'<seg-defs xmlns="http://sdl.com/FileTypes/SdlXliff/1.0">{statuses}</seg-defs>'
    return old(f"<source>a dog b</source><seg-source>{marks}</seg-source>{target}{sdl}")


def marked(first, second):
    marks = f'<mrk mtype="seg" mid="1">{first}</mrk> <g id="1"><mrk mtype="seg" mid="2">{second}'
    return marks + "</mrk></g>"


@pytest.mark.parametrize(
    ("before", "statuses", "after", "kept"),
    [
        (marked("", ""), "", marked("A DOG", "B"), 0),
        ('<g id="1"/>', "", marked("A DOG", "B"), 0),
        (marked("Hund", ""), "", marked("Hund", "B"), 1),
        (marked("a dog", "b"), "", marked("A DOG", "b"), 1),
        (marked("a dog", "b"), '<seg id="1" conf="Translated"/><seg id="2" origin="source"/>',
         marked("a dog", "B"), 1),
        (marked("", "b"), '<seg id="1"/><seg id="2" locked="true"/>', marked("A DOG", "b"), 0),
        ('<g id="1"><mrk mtype="seg" mid="2">c</mrk></g>', "",
         '<g id="1"><mrk mtype="seg" mid="1">A DOG</mrk> <mrk mtype="seg" mid="2">c</mrk></g>', 1),
        ('<mrk mtype="seg" mid="1">Hund</mrk>', "",
         '<mrk mtype="seg" mid="1">Hund</mrk> <mrk mtype="seg" mid="2">B</mrk>', 1),
    ],
)  # fmt: skip
def test_each_segment_has_its_own_state(before, statuses, after, kept):
    source = segmented(f"<target>{before}</target>", statuses)
    document = filled(Fake(), File("a", source.encode(), Direction("en", "de")), "xliff")
    assert f"<target {STATE}>{after}</target>" in (written := document.write().decode())
    assert document.kept == kept
    assert translated(written, "xliff", {}) == written


def test_a_target_with_no_marks_is_finished():
    source = segmented("<target>Ein Hund</target>")
    assert translated(source, "xliff", {}) == source


def test_trados_is_told_of_a_draft():
    source = segmented("", '<seg id="1" percent="0"/><seg id="2" locked="true"/>')
    written = translated(BOM_UTF8 + source.encode(), "sdlxliff")
    assert written.startswith(BOM_UTF8)
    assert b'<seg id="1" conf="Draft" origin="mt" origin-system="mtrans"/><seg id="2" l' in written


def test_locked_text_gets_a_unit_for_the_target():
    locked = '<trans-unit id="lockTU_1" translate="no"><source>c</source></trans-unit>'
    source = segmented("", '<seg id="1"/>').replace("dog</mrk>", '<x xid="lockTU_1"/></mrk>')
    written = translated(source.replace("<body>", f"<body>{locked}"), "xliff")
    units, codes = (re.findall(f' {name}="(lockTU.*?)"', written) for name in ("id", "xid"))
    assert units == codes and len(set(units)) == 2


def new(*sources):
    segments = "".join(f"<segment><source>{source}</source></segment>" for source in sources)
    return f'<xliff version="2.0"><file><unit>{segments}</unit></file></xliff>'


def test_markers_protect_a_span_across_segments():
    source = new('a <sm id="1" translate="no"/>b', 'c<em startRef="1"/> d', "e")
    assert re.findall("<target>(.*?)</target>", translated(source, "xliff")) == [
        'A <sm id="1" translate="no"/>b',
        'c<em startRef="1"/> D',
        "E",
    ]


def test_codes_that_may_not_be_reordered():
    source = new('<ph id="1" canReorder="firstNo"/> of <ph id="2" canReorder="no"/>')
    assert "<target" not in translated(source, "xliff", lambda _: "{w2} von {w1}")
    engine = Scripted(LETTERS, lambda text: text[::-1])
    written = translate_document(engine.translator(), source, "xliff")
    assert re.search('<target><ph id="1"[^>]*> fo <ph id="2"', written)
