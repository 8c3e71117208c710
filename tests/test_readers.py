import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from xopen import xopen

from mtrans import UserError
from mtrans.config.schema import DataConfig, Files
from mtrans.data.readers import read_pairs
from mtrans.lines import tidy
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
THREE = [
    ("A man rides a bicycle.", "Ein Mann fährt Fahrrad."),
    ("A dog swims.", "Ein Hund schwimmt."),
    ("A girl sings.", "Ein Mädchen singt."),
]
TMX = '<tmx><body><tu><tuv xml:lang="en"><seg>{}</seg></tuv>'
TMX += '<tuv lang="DE"><seg>b</seg></tuv></tu></body></tmx>'


def read(*paths, columns=None, **languages):
    names = ["table"] if len(paths) == 1 else ["source", "target"]
    files = Files(**dict(zip(names, map(str, paths), strict=True)), columns=columns)
    return [pair[:2] for pair in read_pairs(files, DataConfig(train=[files], **languages))]


def rows_of(form):
    return "".join(form.format(n=n, en=en, de=de) + "\n" for n, (en, de) in enumerate(THREE, 101))


def tmx_of(*units, declaration=""):
    tuv = '<tuv xml:lang="{}"><seg>{}</seg></tuv>'
    body = ("".join(tuv.format(*variant) for variant in unit.items()) for unit in units)
    return f"{declaration}<tmx><body><tu>{'</tu><tu>'.join(body)}</tu></body></tmx>"


@pytest.fixture
def read_text(tmp_path):
    def read_text(name, text, saved_as="utf-8", **options):
        (tmp_path / name).write_bytes(text.encode(saved_as))
        return read(tmp_path / name, **options)

    return read_text


@pytest.mark.parametrize("target", ["clean.de", "stray-cr.de"])
def test_aligned_files(target):
    assert read(CORPUS / "clean.en", CORPUS / target) == FIVE


@pytest.mark.parametrize(
    "name", ["pairs.csv", "excel.csv", "swapped.tsv", "pairs.jsonl", "pairs.tmx"]
)
@pytest.mark.parametrize("packing", ["gz", "bz2", "xz", "zst"])
def test_tables_plain_zipped_and_reversed(name, packing, tmp_path):
    with xopen(zipped := tmp_path / f"{name.upper()}.{packing}", "wb", threads=0) as file:
        file.write((CORPUS / name).read_bytes())
    assert read(CORPUS / name) == read(zipped) == FIVE
    assert read(zipped, source="de", target="en") == [pair[::-1] for pair in FIVE]


@pytest.mark.parametrize(
    "name",
    [
        "quoted-break.tsv",
        "cr-only.tsv",
        "line-break.tmx",
        "id-column.tsv",
        "key-header.csv",
        "reversed-header.csv",
    ],
)
def test_tables_that_other_toolkits_misread(name):
    assert read(CORPUS / name) == THREE


def test_commas_in_sentences_do_not_separate_cells():
    yes = ("Yes, it runs.", "Ja, er läuft.")
    assert read(CORPUS / "semicolons.csv") == [yes, ("No, it sits.", "Nein, er sitzt.")]
    assert read(CORPUS / "excel-tabs.txt") == [yes, THREE[1]]


@pytest.mark.parametrize(
    ("header", "form"),
    [
        ("", "https://example.org/{n}\t{en}\t{de}"),
        ("", "{n}\t{en}\t9{n}\t{de}"),
        ("", "1.2e-{n}\t2024-01-02T10:00:00Z\t\t{en}\t{de}\tCC-BY 2.0 (France) #{n}"),
        ("", "9.3E-{n}\t{en}\t{de}"),
        ("", "eng\tdeu\t{en}\t{de}"),
        ("", "{de}\t{en}\tDE\tEN"),
        ("score\tleft\tright", "0.{n}\t{en}\t{de}"),
        ("Source (de-DE)\tTarget (en-US)", "{de}\t{en}"),
        ("German sentence\tEnglish sentence", "{de}\t{en}"),
        ("sentence_deu_Latn\tsentence_eng_Latn", "{de}\t{en}"),
        ("key\ttargetText\tsourceText", "k\t{de}\t{en}"),
        ("source_id\tsource_text\ttarget_text", "{n}\t{en}\t{de}"),
        ("en_id\ten_text\tde_id\tde_text", "{n}\t{en}\t{n}\t{de}"),
        ("source\tde\ten", "news\t{de}\t{en}"),
        ("Key\tGerman\tSource", "k\t{de}\t{en}"),
        ("de_comment\tde-DE-x-formal\tEnglish", "fine\t{de}\t{en}"),
        ("translation\ttext", "{de}\t{en}"),
        ("src_lang\ttgt_lang\tsrc\ttgt", "de\ten\t{de}\t{en}"),
    ],
)
def test_a_table_whose_meaning_is_clear(read_text, header, form):
    assert read_text("a.tsv", f"{header}\n{rows_of(form)}") == THREE


@pytest.mark.parametrize(
    ("header", "form", "problem"),
    [
        ("", "{n}\t{en}", "column 1 holds numbers"),
        ("", "app.msg{n}\t{de}", "column 1 looks like keys"),
        ("", "app.msg{n}\t{en}\t{de}", "column 1 looks like keys"),
        ("", "Europarl corpus\t{en}\t{de}", "column 1 looks like labels"),
        ("", "Mister Müller {n}\t{en}\t{de}", "column 3 looks more like de"),
        ("", "{en}\tUn chien nage dans la rivière {n}.\t{de}", "column 3 looks more like de"),
        ("Key\tLeft\tRight", "title\t{en}\t{de}", "column 1 looks like labels"),
    ],
)
def test_an_unclear_table_shows_its_columns_and_the_option(read_text, header, form, problem):
    with pytest.raises(UserError, match=rf"{problem}.*Its columns begin 1: .*; 2: .*--columns"):
        read_text("a.tsv", f"{header}\n{rows_of(form)}")


def test_id_is_indonesian_only_where_it_holds_text(read_text):
    text = "id,English,Indonesian\n1,Good morning,Selamat pagi\n"
    assert read_text("a.csv", text, target="id") == [("Good morning", "Selamat pagi")]


def test_two_varieties_of_one_language(read_text):
    text = "en-GB,en-US\ncolour,color\n"
    assert read_text("a.csv", text, source="en-US", target="en-GB") == [("color", "colour")]
    text = "en,Portuguese (Brazil),Portuguese (Portugal)\na,b,c"
    assert read_text("a.csv", text, target="pt-PT") == [("a", "c")]
    with pytest.raises(UserError, match="the header names"):
        read_text("a.csv", text, target="pt-AO")


@pytest.mark.parametrize("header", ["suomi,englanti", "Finnish,English", "fin,eng"])
def test_a_header_may_be_in_either_language(read_text, header):
    assert read_text("a.csv", f"{header}\nKoira,Dog\n", target="fi") == [("Dog", "Koira")]


def test_a_full_row_above_the_header_is_not_lost_in_silence(read_text, caplog):
    assert read_text("a.tsv", "Yes\tJa\nen\tde\nNo\tNein\n") == [("No", "Nein")]
    assert "a.tsv:1 is above the header" in caplog.text


def test_a_row_that_is_guessed_to_be_the_header_is_shown(read_text, caplog):
    assert read_text("a.tsv", "n/a\tYes\tJa\n" + rows_of("0.{n}\t{en}\t{de}")) == THREE
    assert "taken as its header: n/a | Yes | Ja" in caplog.text


CELL = st.text('ab ,;"\n', max_size=6).map("x{}".format) | st.sampled_from(['"x"', "x\tx"])


@given(
    pairs=st.lists(st.tuples(CELL, CELL), min_size=1, max_size=4),
    form=st.sampled_from([("csv", ","), ("csv", ";"), ("tsv", "\t")]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_a_csv_writer_wrote_is_read_back(tmp_path_factory, pairs, form, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=form[1], quoting=quoting).writerows([("en", "de"), *pairs])
    (path := tmp_path_factory.getbasetemp() / f"a.{form[0]}").write_bytes(text.getvalue().encode())
    assert read(path) == [(tidy(source), tidy(target)) for source, target in pairs]


@pytest.mark.parametrize("header", ["", "en{0}de\n"])
@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.csv", ";"), ("a.tsv", "\t")])
def test_a_cell_may_be_long_and_hold_many_lines(read_text, name, separator, header):
    cell = "A dog runs, and a cat sleeps.\n" * 5000
    rows = header + f'"{cell}"{{0}}Hunde\n' + rows_of("{en}{{0}}{de}")
    assert read_text(name, rows.format(separator)) == [(tidy(cell), "Hunde"), *THREE]


def test_a_line_that_is_too_long_is_blamed_on_no_quotation_mark(read_text):
    with pytest.raises(UserError, match=r"a\.csv:2: the line is longer than 100,000"):
        read_text("a.csv", f"en,de\n{'a' * 140_000},b\n")


def test_stray_marks_far_apart_join_no_rows(read_text):
    rows = '"Go\tGeh\n\n' + "No\tNein\n" * 300 + 'now"\tjetzt\n'
    assert len(read_text("a.tsv", rows)) == 302


def test_quotation_marks_in_a_published_corpus_stay(read_text):
    pairs = [
        ('"Yes, he said.', '"Ja, sagte er.'),
        ('No."', 'Nein."'),
        ('"Go, Tom."', '"Geh, Tom."'),
    ]
    pairs += [('"Wait', "Warte"), ('for me."', "auf mich.")]
    assert read_text("a.tsv", "".join(f"{s}\t{t}\n" for s, t in pairs)) == pairs


def test_a_dialogue_with_no_space_between_its_quotations_stays(read_text):
    pairs = [("Hi.", "嗨。")] * 300 + [('"When?" "At ten."', '"几点？""十点。"')]
    text = "".join(f"{s}\t{t}\n" for s, t in pairs)
    assert read_text("a.tsv", text, target="zh") == pairs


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
        ("a.csv", "sep=;\nHi, you;Hallo, du\nNo;Nein\n", None),
        ("a.csv", 'en,de\r"Hi,\nyou","Hallo, du"\rNo,Nein\ren,de\r,\r', None),
        ("a.json", '[{"en":"Hi, you","de":"Hallo, du"},\n {"de":"Nein",\n"en":"No"}\n]\n', None),
        ("a.json", '[["Hi, you", "Hallo, du"], ["No", "Nein"]]', None),
        ("a.jsonl", '["Hi, you", "Hallo, du"]\n["No", "Nein"]', None),
        ("a.jsonl", '{"a":"Hallo, du","q":"Hi, you"}\n{"a":"Nein","q":"No"}', [2, 1]),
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
        ("a.csv", "A dog runs.\nWell, it sits.\nA girl sings.\n", "it has one column"),
        ("a.tsv", "Source (fr)\tTarget (de)\nSalut\tHallo\n", "the header names"),
        ("a.tsv", "Hello\tSalut\ten\tfr\n", "its rows are in en to fr"),
        ("a.csv", "a,b;c\nd,e;f\n", r"both commas \(,\) and semicolons \(;\).*sep=;"),
        ("a.json", '[{"en":"a","de":"b"},\n{"en":', "a.json:2: not valid JSON"),
        ("a.json", '[{"en":"a","de":"b"}', "a.json:1: not valid JSON"),
        ("a.csv", "en,de\nHi,Hallo\nHi, you,Hallo\n", "a.csv:3: 3 cells"),
        ("a.csv", 'en,de\n"Hi,Hallo\nNo,Nein\n', "a.csv:2: a quotation mark"),
        ("a.jsonl", '{"en":"a","de":"b"}\n{"en":', "a.jsonl:2: not a JSON object"),
        ("a.jsonl", '{"en":"a","de":["b"]}', "must hold text"),
        ("a.jsonl", '{"id":1,"q":"a","a":"b"}', "1: id .* 2: q .* --columns"),
        ("a.tmx", "<tmx><body>", "not valid XML"),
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


def test_a_character_that_xml_forbids_is_named_with_its_line():
    with pytest.raises(UserError, match=r"control-character.tmx:3: .*U\+000B"):
        read(CORPUS / "control-character.tmx")


@pytest.mark.parametrize("encoding", ["Shift_JIS", "GB18030", "EUC-KR", "UTF-16"])
def test_tmx_is_read_in_the_encoding_that_it_declares(read_text, encoding):
    declaration = f'<?xml version="1.0" encoding="{encoding}"?>'
    text = tmx_of({"en": "Japan", "ja": "日本"}, declaration=declaration)
    assert read_text("a.tmx", text, encoding, target="ja") == [("Japan", "日本")]


@pytest.mark.parametrize(
    ("segment", "text"),
    [
        ('one<ph type="lb"/>two', "one two"),
        ("one.<ph>{1}</ph>Two<ph>{2}</ph>.", "one. Two."),
        ("one<ept>&lt;/p&gt;</ept><bpt>&lt;p&gt;</bpt>two", "one two"),
        ("un<bpt>&lt;b&gt;</bpt>do<ept>&lt;/b&gt;</ept>ne<!-- note -->", "undone"),
    ],
)
def test_codes_in_tmx_neither_join_nor_split_words(read_text, segment, text):
    assert read_text("a.tmx", TMX.format(segment)) == [(text, "b")]


@pytest.mark.parametrize(
    ("wanted", "offered", "taken"),
    [
        ("zh-TW", ["zh-CN", "zh-TW"], ["zh-TW"]),
        ("zh-Hant", ["zh-CN", "zh-TW"], ["zh-TW"]),
        ("zh-HK", ["zh-CN", "zh-TW"], ["zh-TW"]),
        ("pt-BR", ["pt-PT", "pt", "pt_br"], ["pt", "pt_br"]),
        ("de-AT", ["de-DE", "fr"], ["de-DE"]),
        ("no", ["nb-NO", "nn-NO"], ["nb-NO"]),
        ("de", ["de-DE-x-formal", "DE"], ["de-DE-x-formal", "DE"]),
    ],
)
def test_which_varieties_a_memory_gives(read_text, wanted, offered, taken):
    text = tmx_of(*({"en-US": "a", label: label} for label in offered))
    assert [target for _, target in read_text("a.tmx", text, target=wanted) if target] == taken
