from pathlib import Path

import polib
import pytest

from mtrans import UserError
from mtrans.formats.document import File
from mtrans.formats.existing import check_script
from mtrans.formats.registry import read_document
from mtrans.languages import Direction
from tests.documents import check_with_msgfmt, lines_of, sample, shouted, translated

TEMPLATE = """#, fuzzy
msgid ""
msgstr ""
"Project-Id-Version: PACKAGE VERSION\\n"
"Language: \\n"
"Content-Type: text/plain; charset=CHARSET\\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\\n"

#, c-format
msgid "one dog"
msgid_plural "%d dogs"
msgstr[0] ""
msgstr[1] ""
"""


def entry(msgid, flag=None):
    return f"#, {flag}\n" * bool(flag) + f'msgid "{polib.escape(msgid)}"\nmsgstr ""\n'


def filled(msgid, translator, flag=None, target="de"):
    written = translated(entry(msgid, flag), "po", translator, target)
    if msgstr := polib.pofile(written)[0].msgstr:
        check_with_msgfmt(written)
    return msgstr


def test_the_sample_catalogue():
    source = sample("messages.po")
    expected = source
    for old, new in {
        "14\n#, c-format": "14\n#, fuzzy, c-format",
        '\\n"\nmsgstr ""': '\\n"\nmsgstr ""\n"\\n"\n"%s WALKS %d DOGS.\\n"\n'
        '"  --leash   A DOG RUNS ON THE GRASS.\\n"',
        "20\n#, c-format": "20\n#, fuzzy, c-format",
        '[0] ""': '[0] "%d DOG SWIMS."',
        '[1] ""': '[1] "%d DOGS SWIM."',
        "msgctxt": "#, fuzzy\nmsgctxt",
        ': "\nmsgstr ""': ': "\nmsgstr "_DOG: "',
        "#, python": "#, fuzzy, python",
        'ball."\nmsgstr ""': 'ball."\nmsgstr "{name} HOLDS A \\"RED\\" BALL."',
    }.items():
        expected = expected.replace(old, new)
    assert translated(source, "po") == expected
    assert translated(source.replace("\n", "\r\n"), "po") == expected.replace("\n", "\r\n")
    assert translated(expected, "po", {}) == expected
    check_with_msgfmt(expected)


def test_a_real_model_gives_a_catalogue_that_compiles(translator):
    from mtrans.workflows.translate_document import translate_document

    written = translate_document(translator, sample("messages.po"), "po")
    assert len(polib.pofile(written).fuzzy_entries()) == 4
    check_with_msgfmt(written)


@pytest.mark.parametrize(
    ("language", "forms"),
    [
        ("de", ["ONE DOG", "%d DOGS"]),
        ("cs", ["ONE DOG", "%d DOGS", "%d DOGS"]),
        ("ru", ["%d DOGS"] * 3),  # 21 takes the first form too
        ("zh-CN", ["%d DOGS"]),
    ],
)
def test_a_template_gets_the_languages_plural_forms(language, forms):
    written = translated(TEMPLATE, "po", target=language)
    catalogue = polib.pofile(written)
    assert list(catalogue[0].msgstr_plural.values()) == forms
    assert catalogue.metadata["Language"] == language.replace("-", "_")
    check_with_msgfmt(written)


def test_what_is_there_stays():
    source = (
        TEMPLATE.replace('[0] ""', '[0] "ein Hund"')
        + '\n#, fuzzy\nmsgid "a"\nmsgstr "alt"\n\n#, c-format\n#~ msgid "b"\n#~ msgstr ""\n\n'
        + '#| msgid "old"\nmsgid "c"\nmsgstr ""\n\nmsgid "translator-credits"\nmsgstr ""\n'
    )
    written = translated(source, "po")
    assert 'msgstr[0] "ein Hund"\nmsgstr[1] "%d DOGS"' in written
    tail = source[source.index('\n#, fuzzy\nmsgid "a"') :]
    assert written.endswith(
        tail.replace("#|", "#, fuzzy\n#|").replace('c"\nmsgstr "', 'c"\nmsgstr "C')
    )


def test_escapes_and_encodings():
    header = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=ISO-8859-1\\n"\n\n'
    source = header + 'msgid "\\a\\033[1mcafé\\\\a"\nmsgstr ""\n'
    written = translated(source.encode("latin-1"), "po").decode()
    assert 'msgid "\\a\\033[1mcafé\\\\a"\nmsgstr "\\007\\033[1mCAFÉ\\\\A"' in written
    assert "charset=UTF-8" in written
    check_with_msgfmt(written)


@pytest.mark.parametrize(
    ("msgid", "seen", "translation", "expected"),
    [
        ("Save _As…", "Save As…", "Speichern als …", "Speichern _als …"),
        ("Find && &Go", "Find && Go", "Such && geh", "Such && &geh"),
        ("E&xit", "Exit", "Beenden", "&Beenden"),
        ("Pre_view %s", "Preview %s", "%s als Vorschau", "%s als _Vorschau"),
        ("_File: ", "File:", "文件：", "文件(_F)： "),
        ("max_size of R&D", "max_size of R&D", "max_size für R&D", "max_size für R&D"),
        ("call _exit()", "call _exit()", "_exit() rufen", "_exit() rufen"),
    ],
)
def test_accelerators(msgid, seen, translation, expected):
    assert filled(msgid, {seen: translation}) == expected


@pytest.mark.parametrize(
    ("flag", "msgid", "good", "bad"),
    [
        ("c-format", "%s has %d", "%2$d hat %1$s", "%d hat %s"),
        ("c-format", "all done", "100%% fertig", "100 % fertig"),
        ("c-format", "100% sure", "ganz% s", "ganz"),
        ("python-format", "%(a)s of %(b)s", "%(b)s von %(a)s", "%(a)s von %(a)s"),
        ("python-brace-format", "{a} of {b}", "{b} von {a}", "{b} von {a} }"),
        ("sh-format", "in $HOME", "$HOME da", "$HOME $PATH"),
        (None, "%s dogs", "%s Hunde", "Hunde"),
    ],
)
def test_a_translation_that_would_break_the_program_is_left_out(flag, msgid, good, bad):
    assert filled(msgid, lambda _: good, flag) == good
    assert filled(msgid, lambda _: bad, flag) == ""


def test_java_doubles_apostrophes():
    assert filled("can''t {0}", {"can't {0}": "l'un {0}"}, "java-format") == "l''un {0}"


def test_a_wrapped_sentence_is_one_but_rows_are_not():
    msgid = "Usage: a\n\n  -a   show the dogs that\n       swim\n  -b   be brief\n"
    assert lines_of(entry(msgid), "po") == [
        "Usage: a",
        "show the dogs that swim",
        "be brief",
    ]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ('\nmsgid "a\nmsgstr ""\n', "input:2: not valid PO"),
        ('msgid "a"\nmsgstr ""\n\nmsgid "b"\n', "input:4: not valid PO"),
        ('msgid "a"\n\nmsgid "b"\nmsgstr ""\n', "input:3: not valid PO"),
        ('msgid "a"\nmsgstr ""\n<<<<<<< HEAD\n', "input:3: not valid PO"),
        ('msgid "a"\nmsgstr "Gr\\366\\337e"\n', "input:2: .* is not utf-8"),
        (TEMPLATE.replace("\n", "\r"), "input:1: a line ends in CR alone"),
        (TEMPLATE.replace("Language: ", "Language: fr"), "into fr, but the model"),
    ],
)
def test_refusals(source, message):
    with pytest.raises(UserError, match=message):
        translated(source, "po")


def test_a_catalogue_with_no_header_is_in_the_language_of_its_name():
    source = 'msgid "dog"\nmsgstr "gos"\n\n' + entry("cat")
    with pytest.raises(UserError, match="into ca, but the model"):
        translated(source, "po", name="po/ca.po")
    assert all("CAT" in translated(source, "po", name=name) for name in ("de.po", "app.po"))


@pytest.mark.parametrize(
    ("language", "rule"),
    [("fr-CA", "(n > 1)"), ("pt-BR", "(n > 1)"), ("pt", "(n != 1)"), ("he", "(n != 1)")],
)
def test_plural_rules_are_those_of_gettext(language, rule):
    assert f"nplurals=2; plural={rule};" in translated(TEMPLATE, "po", target=language)


@pytest.mark.parametrize("flags", ["#, c-format, csharp-format", "#, c-format\n#= csharp-format"])
@pytest.mark.parametrize(("new", "is_taken"), [("%s {0}", True), ("%s", False), ("{0}", False)])
def test_every_format_flag_is_heeded(flags, new, is_taken):
    source = f"#bare\n{flags}\n" + entry("a %s {0}")
    written = translated(source, "po", lambda _: f"b {new}")
    assert (f'msgstr "b {new}"' in written) == is_taken
    assert flags.removeprefix("#,") in written


def test_a_charset_that_only_python_knows():
    source = TEMPLATE.replace("CHARSET", "CP949") + '\nmsgid "cat"\nmsgstr "똠"\n'
    assert 'msgstr "똠"' in translated(source.encode("cp949"), "po", target="ko").decode()


@pytest.mark.parametrize("name", ["zh_TW", "app.zh-tw", "zh-Hant/app"])
@pytest.mark.parametrize(
    ("format", "content"),
    [("po", entry("a")), ("json", '{"a": ""}'), ("xliff", '<xliff version="1.2"/>')],
)
def test_no_catalogue_in_another_script_is_filled(name, format, content):
    file = File(f"en.{format}", content.encode(), Direction("en", "zh-CN"))
    with pytest.raises(UserError, match="says that it is in zh"):
        read_document(file._replace(existing=file._replace(name=f"{name}.{format}")), format)
    with pytest.raises(UserError, match="says that it is in zh"):
        check_script(file, Path(f"{name}.{format}"))
    check_script(file, Path(f"zh_Hans.{format}"))


def test_a_message_in_the_syntax_of_icu():
    written = filled("{n, plural, one {# dog} other {# dogs}}", shouted, target="zh")
    assert written == "{n, plural, other {# DOGS}}"
