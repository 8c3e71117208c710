import pytest

from mtrans.errors import UserError
from tests.documents import lines_of, unchanged
from tests.platforms import awkward, by_java, document, written

SOURCE = r"""# A comment
! and another
plain = It's here
open:Can''t open {0} of {1}.
long It is plain \
    and long
files=There {0,choice,0#are no files|1#is one file|1<are {0,number,integer} files} in {1}.
two=See {0,choice,1#a dog|1<some dogs} and {0,choice,1#a cat|1<some cats} here
braces=Use '{'this'}' with {0}
open.mnemonic=O
key\ with\=signs=\ Caf\u00e9 time
"""


def test_java_shows_what_was_meant(tmp_path):
    assert written(SOURCE, "properties", unchanged) == SOURCE
    new = written(SOURCE, "properties", awkward)
    assert new.isascii()
    assert by_java(new, tmp_path) == {
        "plain": awkward("It's here"),
        "open": awkward("Can't open 2 of B."),
        "long": awkward("It is plain and long"),
        "files": awkward("There are 2 files in B."),
        "two": awkward(f"See {awkward('some dogs')} and {awkward('some cats')} here"),
        "braces": awkward("Use {this} with 2"),
        "open.mnemonic": "O",
        "key with=signs": " " + awkward("Café time"),
    }


def test_each_branch_of_a_choice_is_a_sentence():
    assert lines_of(SOURCE, "properties")[3:6] == [
        "There are no files in {1}.",
        "There is one file in {1}.",
        "There are {w1} files in {1}.",
    ]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("a=The water", "a=L'eau"),
        ("a=The water {0}", "a=L''eau {0}"),
        ("a=The water\nb=It''s", "a=L''eau\n"),  # this program formats every message
        ("a=The water {0} isn't", "a=L'eau {0}"),  # and this one none
        ("a=The water ${0}", "a=L'eau ${0}"),
    ],
)
def test_apostrophes_are_doubled_where_the_program_takes_them_for_quotes(source, expected):
    new = written(source, "properties", lambda line: line.replace("The water", "L'eau"))
    assert new.startswith(expected)


@pytest.mark.parametrize(
    ("existing", "added"),
    [
        ("a=Tür\n".encode(), "b=GRÜN\n".encode()),
        ("a=Tür\n".encode("latin-1"), b"b=GR\\u00dcN\n"),
        (b"a=T\\u00fcr\n", b"b=GR\\u00dcN\n"),
    ],
)
def test_a_translation_keeps_its_encoding(existing, added):
    assert document("a=door\nb=grün\n", "properties", existing=existing).write() == existing + added


@pytest.mark.parametrize(
    ("existing", "expected"),
    [
        ("# Licence\nb\nc=\n", "# Licence\na=COW\nb=HEN\nc=DOG\n# Why\nd=CAT\n"),
        ("# Licence\n", "# Licence\na=COW\nb=HEN\nc=DOG\n# Why\nd=CAT\n"),
        ("d=Katze\nb=Huhn\\\n", "a=COW\nd=Katze\nb=Huhn\\\n\nc=DOG"),
    ],
)
def test_what_is_missing_is_put_in(existing, expected):
    source = "# Top\na=cow\nb=hen\nc=dog\n# Why\nd=cat"
    assert written(source, "properties", existing=existing).rstrip() == expected.rstrip()


def test_a_bad_escape_is_refused():
    with pytest.raises(UserError, match=r"input:2: \\users"):
        written("a=b\nc=C:\\users\n", "properties")
