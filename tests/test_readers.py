import gzip

import pytest

from mtrans import UserError
from mtrans.config.schema import DataConfig, Files
from mtrans.data.readers import read_pairs
from tests.helpers import INPUTS

CORPUS = INPUTS / "corpus"
FIVE = [
    ("A man rides a bicycle.", "Ein Mann fährt Fahrrad."),
    ('She said "stop", then left.', "Sie sagte „Halt“, dann ging sie."),
    ("Two dogs play.", "Zwei Hunde spielen."),
    ("NA", "null"),
    ("A child sleeps; the cat watches.", "Ein Kind schläft; die Katze schaut zu."),
]
TWO = [("Hi, you", "Hallo, du"), ("No", "Nein")]
TMX = '<tmx><body><tu><tuv xml:lang="en"><seg>{}</seg></tuv>'
TMX += '<tuv lang="DE"><seg>b</seg></tuv></tu></body></tmx>'


def read(*paths, columns=None, **languages):
    names = ["table"] if len(paths) == 1 else ["source", "target"]
    files = Files(**dict(zip(names, map(str, paths), strict=True)), columns=columns)
    return [pair[:2] for pair in read_pairs(files, DataConfig(train=[files], **languages))]


@pytest.fixture
def read_text(tmp_path):
    def read_text(name, text, **options):
        (tmp_path / name).write_text(text, "utf-8")
        return read(tmp_path / name, **options)

    return read_text


@pytest.mark.parametrize("target", ["clean.de", "stray-cr.de"])
def test_aligned_files(target):
    assert read(CORPUS / "clean.en", CORPUS / target) == FIVE


@pytest.mark.parametrize(
    "name", ["pairs.csv", "excel.csv", "swapped.tsv", "pairs.jsonl", "pairs.tmx"]
)
def test_tables_plain_zipped_and_reversed(name, tmp_path):
    (zipped := tmp_path / f"{name.upper()}.gz").write_bytes(
        gzip.compress((CORPUS / name).read_bytes())
    )
    assert read(CORPUS / name) == read(zipped) == FIVE
    assert read(zipped, source="de", target="en") == [pair[::-1] for pair in FIVE]


def test_unequal_files_are_named_with_their_counts():
    with pytest.raises(UserError, match=r"clean.en has 5 lines, but .*one-short.de has 4"):
        read(CORPUS / "clean.en", CORPUS / "one-short.de")


def test_blank_lines_at_the_end_of_one_file_do_no_harm(tmp_path):
    (padded := tmp_path / "padded.de").write_bytes((CORPUS / "clean.de").read_bytes() + b"\n \n")
    assert read(CORPUS / "clean.en", padded) == FIVE


def test_tsv_that_a_spreadsheet_has_plainly_quoted(read_text):
    assert read_text("a.tsv", '"Say ""hi"""\tSag hallo\n"No."\t"Nein."\n') == [
        ('Say "hi"', "Sag hallo"),
        ('"No."', '"Nein."'),
    ]
    assert read_text("a.tsv", '"en"\t"de"\n"Hi, you"\t"Hallo, du"\n"No"\t"Nein"\n') == TWO


def test_a_quotation_mark_in_tsv_is_text():
    pairs = read(CORPUS / "open-quote.tsv")
    assert (len(pairs), pairs[0]) == (3, ('"Wait for me.', '"Warte auf mich.'))


@pytest.mark.parametrize(
    ("name", "text", "columns"),
    [
        ("a.txt", "Hi, you\tHallo, du\tcredit\n\nNo\tNein\tcredit\n", None),
        ("a.tsv", "id\tGerman\tEnglish (US)\n1\tHallo, du\tHi, you\n2\tNein\tNo\n", None),
        ("a.tsv", "target\tsource\nHallo, du\tHi, you\ntarget\tsource\nNein\tNo\n", None),
        ("a.tsv", "1\tHi, you\t7\tHallo, du\n2\tNo\t8\tNein\n", [2, 4]),
        ("a.tsv", "de\ten\nHallo, du\tHi, you\nNein\tNo\n", [2, 1]),
        ("a.csv", 'b,a\n"Hallo,\ndu","Hi, you"\nNein,No\n', ["A", "B"]),
        ("a.csv", "sep=;\nen_GB;de-DE\nHi, you;Hallo, du\nNo;Nein\n", None),
        ("a.csv", "Hi, you;Hallo, du\nNo;Nein\n", None),
        ("a.jsonl", '{"id":1,"de":"Hallo, du","en":"Hi, you"}\n\n{"en":"No","de":"Nein"}', None),
        ("a.jsonl", '{"q":"Hi, you","a":"Hallo, du"}\n{"a":"Nein","q":"No"}', None),
        ("a.jsonl", '{"a":"Hallo, du","q":"Hi, you"}\n{"a":"Nein","q":"No"}', ["q", "a"]),
    ],
)
def test_finding_the_columns(read_text, name, text, columns):
    assert read_text(name, text, columns=columns) == TWO


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.tsv", "en\tfr\nHi\tSalut\n", "the header names en, fr"),
        ("a.tsv", "Hi\nNo\n", "it has one column"),
        ("a.tsv", "1\tHi\tHallo\n2\tNo\tNein\n3\tSo\tSo\n4\tOh\tOh\n", "column 1 holds numbers"),
        ("a.csv", "en,de\nHi,Hallo\nHi, you,Hallo\n", "a.csv:3: 3 cells"),
        ("a.csv", 'en,de\n"Hi,Hallo\nNo,Nein\n', "a.csv:2: a quotation mark"),
        ("a.jsonl", '{"en":"a","de":"b"}\n{"en":', "a.jsonl:2: not a JSON object"),
        ("a.jsonl", '{"en":"a","de":["b"]}', "must hold text"),
        ("a.jsonl", '{"id":1,"q":"a","a":"b"}', "Name them with --columns"),
        ("a.tmx", "<tmx><body>", "cannot be read as XML"),
        ("a.tmx", TMX.replace("DE", "fr"), "Its languages are en, fr"),
        ("a.xlsx", "PK", "Save it as CSV"),
    ],
)
def test_an_ambiguous_or_broken_table_is_refused(read_text, name, text, message):
    with pytest.raises(UserError, match=message):
        read_text(name, text)


def test_scripts_tell_the_columns_of_a_table_with_no_header(read_text):
    text = "Hi, Tom.\t嗨，Tom。\tCC-BY\nRun.\t你用跑的。\tCC-BY\n"
    assert read_text("a.txt", text, source="en", target="zh")[1] == ("Run.", "你用跑的。")
    assert read_text("a.txt", text, source="zh", target="en")[1] == ("你用跑的。", "Run.")


def test_xml_entities_are_never_read_from_outside(read_text, tmp_path):
    (tmp_path / "other.txt").write_text("outside")
    (tmp_path / "tmx.dtd").write_text('<!ENTITY x "outside">')
    declared = f'<!DOCTYPE tmx [<!ENTITY x SYSTEM "{(tmp_path / "other.txt").as_uri()}">]>'
    for doctype in (declared, '<!DOCTYPE tmx SYSTEM "tmx.dtd">'):
        with pytest.raises(UserError, match="&x; is not expanded"):
            read_text("a.tmx", doctype + TMX.format("&x;"))
    usual = '<!DOCTYPE tmx SYSTEM "tmx14.dtd">' + TMX.format("a &amp; <hi>&#233;</hi><ph>{1}</ph>")
    assert read_text("a.tmx", usual) == [("a & é", "b")]
