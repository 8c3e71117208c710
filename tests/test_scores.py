import json
import subprocess
import sys

import pytest

from mtrans import UserError, score
from mtrans.lines import read_lines
from mtrans.metrics import all_scores, as_in_papers
from tests.helpers import CORPORA, FROZEN, needs_corpora

GERMAN = [
    "Ein Mann fährt Fahrrad.",
    "Zwei Hunde spielen im Schnee ☃.",
    "Sie sagte „Halt“, dann ging sie.",
]
GERMAN_GUESS = ["ein Mann fährt ein Fahrrad.", "Zwei Hunde spielen im Schnee.", ""]
OTHER_GERMAN = ["Ein Mann fährt ein Rad.", "", "Sie ging."]
CHINESE, CHINESE_GUESS = ["我有两只狗。", "他在雪地里玩。"], ["我有两只猫。", "他在雪地里跑。"]


def write(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return path


@pytest.mark.parametrize(
    ("language", "references", "guesses"),
    [
        ("de", [GERMAN], GERMAN_GUESS),
        ("de", [GERMAN, OTHER_GERMAN], GERMAN_GUESS),
        ("zh", [CHINESE], CHINESE_GUESS),
    ],
)
def test_scores_equal_the_sacrebleu_commands(cli, tmp_path, language, references, guesses):
    refs = [write(tmp_path / f"ref{n}", lines) for n, lines in enumerate(references)]
    hyp = write(tmp_path / "hyp", guesses)
    options = ["-l", f"en-{language}", "-m", "bleu", "chrf", "-w", "8"]
    printed = subprocess.check_output(
        [sys.executable, "-m", "sacrebleu", *refs, "-i", hyp, *options]
    )
    ours = json.loads(
        cli("score", hyp, *(f"--ref={ref}" for ref in refs), "--lang", language, "--json")[1]
    )
    for name, theirs in zip(("bleu", "chrf"), json.loads(printed), strict=True):
        assert ours[name] == pytest.approx(theirs["score"], abs=1e-6)
        assert ours[f"{name}_signature"] == theirs["signature"]


def test_the_papers_form_forgives_case_and_quotation_marks():
    scores = all_scores(
        [line.lower().replace("„", '"').replace("“", '"') for line in GERMAN], GERMAN, "de"
    )
    assert scores.bleu_lc_tok.value == pytest.approx(100)
    assert scores.bleu.value < 50


@needs_corpora
@pytest.mark.parametrize("language", ["en", "de", "fr"])
def test_the_papers_form_is_that_of_the_official_files(language):
    raw = list(read_lines(CORPORA / "multi30k" / "raw" / f"test_2016_flickr.{language}.gz"))
    (official,) = (CORPORA / "multi30k" / "tok").glob(f"test_2016_flickr.lc.norm.tok.{language}*")
    assert as_in_papers(raw, language) == [line.strip() for line in read_lines(official)]


def test_paired_bootstrap():
    references = [f"the {i} dogs run in the park" for i in range(200)]
    good = [line if i % 4 else "a cat" for i, line in enumerate(references)]
    alike = [line if (i + 1) % 4 and i else "a cat" for i, line in enumerate(references)]
    poor = [line if i % 2 else "a cat" for i, line in enumerate(references)]
    same, near, far = (all_scores(good, references, "en", x).bleu for x in (good, alike, poor))
    assert same.p_value == 1
    assert near.p_value > 0.5
    assert far.p_value < 0.01
    assert far.against < far.interval[0] < far.value < far.interval[1]


def test_files_of_unequal_length_are_refused(tmp_path):
    with pytest.raises(UserError, match=r"ref has 3 lines, .*hyp has 2 lines"):
        score(write(tmp_path / "hyp", GERMAN[:2]), write(tmp_path / "ref", GERMAN), "de")


def test_each_reference_counts_for_each_score_and_for_the_other_system(tmp_path):
    refs = [write(tmp_path / "a", GERMAN), write(tmp_path / "b", [GERMAN[0], "Nein.", "Ja."])]
    mixed = write(tmp_path / "hyp", [*GERMAN[:2], "Ja."])
    scores = score(mixed, refs, "de", against=refs[1])
    for found in (scores.bleu, scores.chrf, scores.bleu_lc_tok):
        assert (found.value, found.against) == pytest.approx((100, 100))
    assert score(mixed, refs[0], "de").chrf.value < 80


def test_evaluate_takes_several_references(cli, tmp_path):
    source = write(tmp_path / "en", ["The girl buys a hat.", "The girl buys a hat."])
    right, wrong = "Das Mädchen kauft einen Hut.", "Nein."
    refs = [write(tmp_path / "a", [right, wrong]), write(tmp_path / "b", [wrong, right])]
    out = cli("evaluate", FROZEN, "--src", source, "--ref", refs[0], "--ref", refs[1], "--json")[1]
    assert json.loads(out)["en"]["bleu"] == pytest.approx(100)
