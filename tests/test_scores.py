import json
import sys
from types import SimpleNamespace

import pytest

from mtrans import Translator, UserError, evaluate, score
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


@pytest.fixture
def sacrebleu(monkeypatch, capsys):
    """Its own command, in this process."""
    monkeypatch.setattr("signal.signal", lambda *_: None)  # or its import would change SIGPIPE
    from sacrebleu.sacrebleu import main

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["sacrebleu", *map(str, arguments), "-w", "8"])
        with monkeypatch.context() as patch:  # it would open the standard streams anew
            patch.setattr("sys.stdin", SimpleNamespace(fileno=lambda: sys.stdin))
            patch.setattr(sys.stdout, "fileno", lambda: sys.stdout)
            patch.setattr("sacrebleu.sacrebleu.open", lambda same, **_: same, raising=False)
            main()
        return json.loads(capsys.readouterr().out)

    return run


@pytest.mark.parametrize(
    ("language", "references", "guesses", "tokenize"),
    [
        ("de", [GERMAN], GERMAN_GUESS, []),
        ("de", [GERMAN, OTHER_GERMAN], GERMAN_GUESS, ["--tokenize", "intl"]),
        ("zh", [CHINESE], CHINESE_GUESS, []),
    ],
)
def test_scores_equal_the_sacrebleu_commands(
    cli, sacrebleu, tmp_path, language, references, guesses, tokenize
):
    refs = [write(tmp_path / f"ref{n}", lines) for n, lines in enumerate(references)]
    hyp = write(tmp_path / "hyp", guesses)
    common = [*refs, "-i", hyp, "-l", f"en-{language}", *tokenize]
    asian = ["--ter-normalized", "--ter-asian-support"] * (language == "zh")
    found = sacrebleu(*common, "-m", "bleu", "chrf", "ter", *asian)
    found.append(sacrebleu(*common, "-m", "chrf", "--chrf-word-order", 2))
    options = ["--lang", language, "--metric", "ter", "--metric", "chrF++", *tokenize, "--json"]
    ours = json.loads(cli("score", hyp, *(f"--ref={ref}" for ref in refs), *options)[1])
    for name, theirs in zip(("bleu", "chrf", "ter", "chrf++"), found, strict=True):
        assert ours[name] == pytest.approx(theirs["score"], abs=1e-6)
        assert ours[f"{name}_signature"] == theirs["signature"]
    assert 0 < ours["ter"] < 100


@pytest.mark.parametrize(("language", "label"), [("ja", "by character"), ("de", "as in papers")])
def test_only_a_score_in_the_papers_form_is_called_so(cli, tmp_path, language, label):
    file = write(tmp_path / "a", CHINESE)
    out = cli("score", file, "--ref", file, "--lang", language)[1]
    assert label in out and ("papers" in out) != ("character" in out)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--metric", "comet"], "Unknown metric 'comet'. Choose from bleu"),
        (["--tokenize", "mecab"], "Unknown tokenizer 'mecab'. Choose from none"),
        (["--tokenize", "ja-mecab"], 'pip install "sacrebleu[ja]"'),
        (["--tokenize", "flores200"], "downloads on first use"),
    ],
)
def test_a_score_that_cannot_be_had_is_refused_before_the_work(cli, monkeypatch, options, message):
    def offline(*_):
        raise OSError("no network")

    monkeypatch.setattr("sacrebleu.tokenizers.tokenizer_ja_mecab.MeCab", None)
    monkeypatch.setattr("sacrebleu.tokenizers.tokenizer_spm.SACREBLEU_DIR", "nowhere")
    monkeypatch.setattr("sacrebleu.tokenizers.tokenizer_spm.download_file", offline)
    monkeypatch.setattr(Translator, "load_each", None)
    status, _, said = cli("evaluate", FROZEN, *options)
    assert status == 2 and message in said


def test_a_file_of_lines_goes_by_its_content_and_not_its_name(tmp_path):
    text = write(tmp_path / "system.pdf", GERMAN)
    assert score(text, write(tmp_path / "a.xlsx", GERMAN), "de").chrf.value == 100
    (tmp_path / "a.xlsx").write_bytes(b"PK\3\4\xff")
    with pytest.raises(UserError, match="not plain text"):
        score(text, tmp_path / "a.xlsx", "de")


@pytest.fixture
def saving(tmp_path, translator, monkeypatch):
    """Evaluates the set `news` into the folder `out`."""
    monkeypatch.setattr(Translator, "load_each", lambda *_, **__: [translator])
    source = write(tmp_path / "news", ["The girl buys a hat.", "", "A dog\rruns."])
    own = {"ref": write(tmp_path / "a", GERMAN), "output": tmp_path / "out", "beam": 1}
    return lambda **options: evaluate(FROZEN, src=source, **own | options)["news"]


def test_the_saved_files_give_the_same_score_and_a_second_run_replaces_them(
    saving, sacrebleu, tmp_path
):
    out = tmp_path / "out"
    refs = [tmp_path / "a", write(tmp_path / "b", ["Ein Mädchen kauft einen Hut.", "", "Nein."])]
    scores = saving(ref=refs, metrics="ter")
    theirs = sacrebleu(out / "news.ref", out / "news.ref2", "-i", out / "news.hyp", "-m", "ter")
    assert scores.extra["ter"].value == pytest.approx(theirs["score"])
    assert (out / "news.hyp").read_text("utf-8").startswith("Das Mädchen kauft einen Hut.\n\n")
    assert (out / "news.src").read_bytes() == b"The girl buys a hat.\n\nA dog runs.\n"
    saving()
    assert sorted(path.name for path in out.glob("news*")) == ["news.hyp", "news.ref", "news.src"]


def test_nothing_is_saved_over_a_file_that_is_read_or_is_not_its_own(saving, tmp_path, monkeypatch):
    saving()
    monkeypatch.setattr(Translator, "translate", None)  # so each is refused before the work
    with pytest.raises(UserError, match=r"news\.ref is read"):
        saving(ref=tmp_path / "out" / "news.ref")
    edited = write(tmp_path / "out" / "news.hyp", ["Mine."])
    for output, message in [
        (edited.parent, "would be lost"),
        (edited, "is a file"),
        (FROZEN / "tokenizer", "a model's folder"),
    ]:
        with pytest.raises(UserError, match=message):
            saving(output=output)
    assert edited.read_text() == "Mine.\n"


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
