import pytest

from mtrans import UserError
from tests.documents import sample, translated


def test_the_sample():
    assert translated(sample("photos.csv"), "csv", columns=["caption"]) == (
        'id;caption;price\r\n007;"A MAN RIDES A BICYCLE; A DOG RUNS.";1,50\r\n'
        '008;"A GIRL SINGS.\nA BOY JUMPS.";2,00\r\n009;;0,00\r\n'
    )


@pytest.mark.parametrize(
    ("format", "columns", "source", "expected"),
    [
        ("csv", "B,c", 'title\n\na,b,c\n"x ""y""",y,z\nx\n', 'title\n\na,b,c\n"x ""y""",Y,Z\nx\n'),
        ("csv", "1", "a,b,c\nd,e\nf,g\n", "A,b,c\nD,e\nF,g\n"),
        ("csv", "2", "a|b\rc|d\r", "a|B\rc|D\r"),
        ("csv", "2", "sep=;\na,b;c\n", "sep=;\na,b;C\n"),
        ("csv", "a", "a\n=sum(b)\nc/d.png\n", "a\n=sum(b)\nc/d.png\n"),
        ("tsv", "1", '"a\tb\nc"\td\n', '"A\tb\nC"\td\n'),
        ("tsv", "2", 'a\t"b.\nc ""d"""\n', 'a\t"B.\nC ""D"""\n'),
    ],
)
def test_only_the_chosen_cells_change(format, columns, source, expected):
    assert translated(source, format, columns=columns.split(",")) == expected


@pytest.mark.parametrize(("format", "separator"), [("csv", ";"), ("tsv", "\t")])
@pytest.mark.parametrize(
    "cell", ["x" * 140_000, '"' + "x\n" * 70_000 + '"'], ids=["bare", "quoted"]
)
def test_only_a_cell_that_is_translated_can_be_too_long(format, separator, cell):
    table = f"a{separator}b\n{cell}{separator}dog\n"
    assert translated(table, format, columns=["b"]) == table.replace("dog", "DOG")
    with pytest.raises(UserError, match="input:2: a text is longer than 100,000 characters"):
        translated(table, format, columns=["a"])


@pytest.mark.parametrize(
    ("cell", "translation", "expected"),
    [("x", "=1+1", "'=1+1"), ("x", 'a, "b"', '"a, ""b"""'), ("- x", "- y", "- y")],
)
def test_a_translation_stays_one_cell_of_text(cell, translation, expected):
    written = translated(f"a,b\n{cell},1\n", "csv", {cell: translation}, columns=["a"])
    assert written == f"a,b\n{expected},1\n"


@pytest.mark.parametrize(
    ("source", "columns", "problem"),
    [
        ("id;text\n1;a\n", [], "Choose among 'id', 'text' with --columns"),
        ("", ["a"], "the table is empty"),
        ("id;text\n1;a\n", ["txt"], "no column txt"),
        ("id;text\n1;a\n", ["3"], "no column 3"),
        ('a,b\n1,2\n"x,3\n', ["a"], "input:3: a quotation mark"),
        ("a,b\nyes, it runs,3\n", ["a"], "input:2: 3 cells where the table has 2"),
        ("a,b;c\nd,e;f\n", ["1"], "both commas .* and semicolons"),
    ],
)
def test_refusals(source, columns, problem):
    with pytest.raises(UserError, match=problem):
        translated(source, "csv", columns=columns)
