import pytest

from mtrans import UserError
from tests.documents import lines_of, sample, translated

CUE = "1\n00:00:01,000 --> 00:00:02,000\n"
VTT = "WEBVTT\n\n00:01.000 --> 00:02.000\n"


def test_the_srt_sample():
    german = {
        "A man in a red shirt walks a dog on the beach.": (
            "Ein Mann im roten Hemd führt am Strand einen Hund aus."
        ),
        "A girl sings.": "Ein Mädchen singt.",
        "<g1>A boy jumps.</g1>": "<g1>Ein Junge springt.</g1>",
        "<x1/>Two women sit on a bench.": "<x1/>Zwei Frauen sitzen.",
    }
    assert translated(sample("talk.srt"), "srt", german).split("\r\n") == [
        "1", "00:00:01,000 --> 00:00:03,500",
        "Ein Mann im roten Hemd", "führt am Strand einen Hund aus.", "",
        "2", "00:00:04,000 --> 00:00:06,000",
        "- Ein Mädchen singt.", "- <i>Ein Junge springt.</i>", "",
        "7", "00:00:07,000 --> 00:00:09,000", "{\\an8}Zwei Frauen sitzen.", "",
    ]  # fmt: skip


def test_the_vtt_sample():
    expected = source = sample("talk.vtt")
    for words in ("A man rides a bicycle.", "A girl sings."):
        expected = expected.replace(words, words.upper())
    assert translated(source, "vtt") == expected


def test_an_encoding_that_lacks_a_letter_gives_way_to_utf_8():
    written = translated(f"{CUE}é".encode("cp1252"), "srt", {"é": "č"}, encoding="cp1252")
    assert written == f"{CUE}č".encode("utf-8-sig")


def test_a_sentence_is_translated_whole_across_cues():
    cues = f"{CUE}{{}}\n\n" * 3
    source = cues.format("A man\nwalks", "his dog.", "- yes")
    german = {"A man walks his dog.": "Ein Mann führt seinen Hund aus.", "yes": "ja"}
    expected = cues.format("Ein Mann\nführt", "seinen Hund aus.", "- ja")
    assert translated(source, "srt", german) == expected
    assert translated(source, "srt", lambda _: "So.") == cues.format("So.", "So.", "- So.")


def test_cues_as_people_write_them():
    source = f"{CUE}<i>-a\n-b c\nd</i>\n{CUE}e\n\nf\n\n{CUE}\n{CUE}42\n"
    assert lines_of(source, "srt") == ["a", "b c d<x1/>", "e", "f"]


def test_a_translation_stays_text():
    text = "<b>a & b --> c"
    assert translated(f"{VTT}x", "vtt", {"x": text}) == f"{VTT}&lt;b&gt;a &amp; b --&gt; c"
    assert translated(f"{CUE}x", "srt", {"x": text}) == f"{CUE}‹b>a & b --› c"


@pytest.mark.parametrize(
    ("source", "line"),
    [
        (f"{CUE}a\n\n2\n00:00:03,000 -> 00:00:04,000\nb\n", 6),
        (f"{CUE}a\n\n2\nb\n", 5),
        ("A dog swims.\n", 1),
        (f"{VTT}a\n\nb\n", 6),
    ],
)
def test_a_cue_without_times_is_refused(source, line):
    with pytest.raises(UserError, match=f"input:{line}: a cue"):
        translated(source, "srt")


@pytest.mark.parametrize(("start", "format"), [(CUE, "srt"), (VTT, "vtt")])
def test_a_text_may_look_like_times(start, format):
    assert lines_of(f"{start}10:30 > 9 now\n1:00 -> 2:00 later", format) == [
        "10:30 > 9 now 1:00 -> 2:00 later"
    ]


@pytest.mark.parametrize(
    ("cue", "lines"),
    [
        ("♪ The river ♪\n♪ the boat ♪", ["♪ The river ♪", "♪ the boat ♪"]),
        ("♫ The river\nThe boat\nThe sea ♫", ["♫ The river", "The boat", "The sea ♫"]),
        ("# The river #\nwho sings?", ["# The river #", "who sings?"]),
        ("♪ The river runs\nto the sea ♪", ["♪ The river runs to the sea ♪"]),
        ("The river runs to\nLondon", ["The river runs to London"]),
    ],
)
def test_a_sung_line_stays_a_line(cue, lines):
    assert lines_of(CUE + cue, "srt") == lines


@pytest.mark.parametrize(
    ("cue", "count"),
    [
        ("JOHN: Close the door!\n[door slams]", 2),
        ("<i>(sighs)</i>\nI know", 2),
        ("Who is it?\nDR. LEE: Me.", 2),
        ("I saw the man\n(the tall one)", 1),
    ],
)
def test_a_sound_or_a_named_speaker_has_its_own_line(cue, count):
    assert len(lines_of(CUE + cue, "srt")) == count
