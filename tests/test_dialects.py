import json
import re

import pytest

from mtrans import translate_document
from mtrans.languages import Direction
from mtrans.segments.fragment import Fragment
from mtrans.segments.inlines import with_all_inlines
from mtrans.segments.messages import line_pairs
from mtrans.translation.memory import Memory
from mtrans.workflows.translate_paths import plan
from tests.documents import LETTERS, Scripted, lines_of, translated


def through_the_model(text, answer=str.upper):
    translator = Scripted(LETTERS, answer).translator()
    return json.loads(translate_document(translator, json.dumps([text]), "json"))[0]


@pytest.mark.parametrize(
    "expected",
    [
        "THE :py:class:`Oven` AND ``a | b``::",
        "SEE :doc:`THE PAGE <bread>`, :func:`f(a, b) <m.f>` OR `A SITE <https://x.org>`_.",
        "A *SMALL* AND **BIG** |tank| [1]_, `garden club`_ OR pump_ HERE",
        ":guilabel:`SAVE`",
        ":doc:`THE PAGE <bread>`",
        "USE :menuselection:`FILE --> OPEN --> ALL` NOW",
        "SEE {ref}`THE GUIDE <guide>`, {ref}`oven` OR {guilabel}`SAVE`.",
        "A _VERY COLD_ [ROOM](docs/room) :smile:",
        ":User HAS (:count) OF ':plant'.",
        "ONE %count% FOR %username AND %L1",
        "WRITE TO help{'@'}example.org, @.lower:a.b-c OR { name } {'|'} NOW",
        "YOU HAVE %#@books@ ON %2$#@shelves@.",
        "IT COSTS $$5.50 OR $$$price$ FOR $1 NOW",
        "WRITE yyyy-MM-dd OR dd/mm/yyyy",
        "SET IT TO on|off|auto OR [A|B]",
        "{0} NO EGG|{1} AN EGG|[2,*] :count EGGS",
    ],
)
def test_code_keeps_its_bytes(expected):
    source = re.sub(r"(?<![\w%-])[A-Z]+\b", lambda word: word[0].lower(), expected)
    assert through_the_model(source) == expected.replace("[A|B]", "[a|b]")


@pytest.mark.parametrize(
    ("message", "lines"),
    [
        ("No Beds|One Bed|{count} Beds", ["No Beds", "One Bed", "{count} Beds"]),
        ("one key|many keys", ["one key", "many keys"]),
        ("{1}a day|]1,Inf[:count days", ["a day", ":count days"]),
        ("{0} file | {0} files", ["{0} file", "{0} files"]),
        ("We can&rsquo;t, caf&eacute; &amp; `&eacute;`", ["We can’t, café &amp; `&eacute;`"]),
        ("Like this::", ["Like this:"]),
        *((date, []) for date in ("dd MMMM yyyy", "g:i a", "F jS, Y", "MMM d 'at' h:mm a")),
        *((words, [words]) for words in ("Do", "Add a day", "M is a key", "I am")),
    ],
)
def test_what_the_model_is_given(message, lines):
    assert lines_of(json.dumps([message]), "json") == lines


@pytest.mark.parametrize(
    "prose",
    [
        "Il dit : oui, ou bien: non :-)",
        "Lehrer*innen und Schüler*innen",
        "a * b * c",
        "错误:file不存在",
        "EU:n ja USA:n välillä",
        "くろしお_(列車)、くろしお_(列車)",
    ],
)
def test_prose_is_no_dialect(prose):
    assert with_all_inlines(Fragment.of([prose])).text == prose


@pytest.mark.parametrize(
    ("source", "written", "expected"),
    [
        ("a *b* c", "a *b* c*", "a *b* c"),
        ("a :ref:`b` c", "a :Ref:`b` c", "a :ref:`b` c"),
        ("a :b1 c", "a :b2 c", "a :b1 c"),
        (":menuselection:`a --> b`", ":menuselection:`c` --> d", ":menuselection:`a --> b`"),
        ("a b", "a|b", "a b"),
        ("a :name b", "狗:name狗", "狗:name狗"),
        ("a *b* and :ref:`c` d::", "狗*狗*狗:ref:`c`狗：", "狗 *狗* 狗 :ref:`c` 狗::"),
        ("see @:a.b", "@:a.b, c", "@:a.b , c"),
        ("it&#39;s", "c'est", "c&#39;est"),
    ],
)
def test_a_translation_has_its_sources_skeleton_or_is_left_out(source, written, expected):
    assert json.loads(translated(json.dumps([source]), "json", lambda _: written)) == [expected]


def test_training_and_the_memory_read_them_alike():
    pair = "{1} A caf&eacute;|[2,*] Some bars", "{1} Ein Caf&eacute;|[2,*] Ein paar Bars"
    assert list(line_pairs(*pair)) == [("A café", "Ein Café"), ("Some bars", "Ein paar Bars")]
    memory = Memory(
        [[pair, ("Hi :name", "你好:name"), ("Bye :name", "Tschüs :Nom")]], Direction("en", "de")
    )
    found = [memory.find(Fragment(text)) for text in ("Some bars", "Hi :name", "Bye :name")]
    assert [match and match.text for match in found] == ["Ein paar Bars", "你好:name", None]


def test_a_folders_code_and_data_are_passed_over(tmp_path, caplog):
    prose = {
        "notes.txt": "# Notes\nPrice: 5 euros a day\nSee docs/a.txt for more.\n",
        "requirements-of-the-job.txt": "You can drive.\n",
        "fruit.txt": "Apple\nPear\n",
        "zh.txt": "你好\n世界\n",
        "en.json": '{"name": "Name", "version": "Version", "limit": 3, "to": "about/team"}',
        "messages.json": '{"name": {"message": "Dog"}, "version": {"message": "new..."}}',
        "units.json": '{"day": "day", "a": "{n} days", "b": "week"}',
    }
    code = {
        "requirements.txt": "Django\n",
        "pins.txt": "# Keep these in order\nDjango>=4.2\nrequests\nflask == 3.0\n",
        "names.txt": "flask\nrequests\n",
        "crawl.txt": "User-agent: *\nDisallow: /admin\nSitemap: https://example.org/a.xml\n",
        "app.json": '{"name": "Garden", "version": "1.0.0", "scripts": {"a": "vite build"}}',
        "config.json": '{"strict": true, "target": "es2020", "title": "A garden"}',
    }
    (tmp_path / "node_modules").mkdir()
    for name, content in (prose | code | {"node_modules/a.md": "A dog"}).items():
        (tmp_path / name).write_text(content)
    with caplog.at_level("INFO", "mtrans"):
        planned = plan([tmp_path], tmp_path / "out", None)
    assert {job.source.name for job in planned.jobs} == set(prose)
    assert planned.other_files == len(code)
    assert "pins.txt" in caplog.text
    assert len(plan([tmp_path / name for name in code], tmp_path / "out", None).jobs) == len(code)
