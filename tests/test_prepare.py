import random

import pytest

from mtrans import UserError, load_config, prepare
from mtrans.data import held_out
from mtrans.data.arrays import Corpus
from mtrans.tokenizers import vocabulary
from tests.helpers import INPUTS, ROOT

CORPUS = INPUTS / "corpus"
DEMO = [
    line.split("\t") for line in (ROOT / "data/demo/train.tsv").read_text("utf-8").splitlines()[1:]
]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MTRANS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def table(tmp_path):
    def table(pairs, name="pairs.tsv"):
        (tmp_path / name).write_text("".join(f"{s}\t{t}\n" for s, t in pairs), "utf-8")
        return str(tmp_path / name)

    return table


def prepared(**data):
    overrides = {f"data.{key}": value for key, value in ({"verbatim_share": 0.0} | data).items()}
    return prepare(load_config("tiny", overrides))


def training_pairs(report):
    joint, corpus = (
        vocabulary.load(report.folder / "tokenizer").source,
        Corpus.load(report.folder / "train"),
    )
    return [[joint.decode(side[i].tolist()) for side in corpus] for i in range(len(corpus.source))]


def test_an_empty_side_is_dropped_and_the_rest_stay_aligned():
    files = {"source": str(CORPUS / "clean.en"), "target": str(CORPUS / "empty-side.de")}
    report = prepared(train=files, val=str(CORPUS / "pairs.csv"))
    assert "5 read, 4 kept, 1 dropped" in str(report)
    assert (report.folder / "dropped.txt").read_text() == "clean.en:3: empty\tTwo dogs play.\t\n"
    assert training_pairs(report)[2] == ["NA", "null"]


def test_prepare_and_train_show_each_corpus_first_pair_even_from_the_cache(cli):
    data = ["--data", CORPUS / "reversed-header.csv", "--data", CORPUS / "excel-tabs.txt"]
    shown = (
        "First pair, reversed-header.csv:2\n"
        "  en: A man rides a bicycle.\n  de: Ein Mann fährt Fahrrad.\n"
        "First pair, excel-tabs.txt:1\n  en: Yes, it runs.\n  de: Ja, er läuft.\n"
    )
    assert shown in cli("prepare", "demo", *data)[1]
    assert shown in cli("train", "demo", *data, "--steps", "1")[2]


@pytest.mark.parametrize("repeats", [1, 200])
def test_sides_that_look_swapped_get_a_warning(tmp_path, repeats):
    en, de = (tmp_path / f"clean.{language}" for language in ("en", "de"))
    for path in (en, de):
        path.write_bytes((CORPUS / path.name).read_bytes() * repeats)
    right, wrong = {"source": str(en), "target": str(de)}, {"source": str(de), "target": str(en)}

    def swapped(**data):
        return [text.split(":")[0] for text in prepared(**data).warnings if "look swapped" in text]

    assert swapped(train=wrong) == swapped(train=right, val=wrong) == ["clean.de"]
    assert swapped(train=right) == swapped(train=wrong, source="de", target="en") == []


def test_unequal_files_leave_nothing_behind(cache):
    with pytest.raises(UserError, match="5 lines"):
        prepared(train={"source": str(CORPUS / "clean.en"), "target": str(CORPUS / "one-short.de")})
    assert [path for path in (cache / "prepared").iterdir() if path.suffix != ".lock"] == []


def test_each_dropped_pair_is_listed_with_its_reason(table):
    bad = [DEMO[0], ("dog " * 200, "Hund " * 200), ("dog " * 40, "Hund")]
    report = prepared(
        train=[table(DEMO[:50]), table(bad, "bad.tsv")], val=table(DEMO[50:60], "val.tsv")
    )
    listing = (report.folder / "dropped.txt").read_text("utf-8").splitlines()
    places = ["bad.tsv:1: duplicate", "bad.tsv:2: too long", "bad.tsv:3: length ratio"]
    for line, place, pair in zip(listing, places, bad, strict=True):
        assert line.split("\t") == [place, *map(str.strip, pair)]
    assert training_pairs(report) == DEMO[:50]


def test_carved_sets_are_seeded_and_share_no_source(table):
    variants = [(source.upper().rstrip("."), f"Also {target}") for source, target in DEMO[:200]]
    path = table(DEMO[:400] + variants)
    report = prepared(train=path)
    sources = {
        name: held_out.read_splits(report.folder / "splits")[name][0] for name in ("val", "test")
    }
    sources["train"] = [source for source, _ in training_pairs(report)]
    assert sum(map(len, sources.values())) + sum(report.dropped.values()) == 600
    assert 30 <= len(sources["val"]) <= 31
    distinct = [{text.lower().rstrip(".") for text in texts} for texts in sources.values()]
    assert sum(map(len, distinct)) == len(set.union(*distinct))
    other = prepared(train=path, split_seed=2)
    assert held_out.read_splits(other.folder / "splits")["val"][0] != sources["val"]


def test_the_vocabulary_comes_from_training_data_alone(table):
    report = prepared(train=table(DEMO[:100]), val=table([("ж ж ж", "ж ж ж")] * 50, "val.tsv"))
    assert not vocabulary.load(report.folder / "tokenizer").source.can_spell("ж")
    assert any("not in the vocabulary" in warning for warning in report.warnings)


def test_overlap_with_a_test_set_is_warned_of(table):
    report = prepared(train=table(DEMO[:100]), tests={"mine": table(DEMO[97:110], "test.tsv")})
    assert report.warnings == ["mine shares 3 of its 13 sources with the training data."]


def test_a_shift_is_warned_of_with_its_line(table):
    sources, targets = zip(*DEMO[:1000], strict=True)
    assert prepared(train=table(DEMO[:1000])).warnings == []
    shifted = zip(sources, (*targets[:600], "Oh.", *targets[600:-1]), strict=True)
    (warning,) = prepared(train=table(shifted)).warnings
    assert "line 601" in warning
    assert "+1" in warning


def test_the_cache_follows_content_and_settings_and_mends_itself(table):
    first = prepared(train=table(DEMO[:60])).folder
    made = (first / "report.json").stat().st_mtime_ns
    assert prepared(train=table(DEMO[:60])).folder == first
    assert (first / "report.json").stat().st_mtime_ns == made
    assert prepared(train=table(DEMO[:60]), max_length=99).folder != first
    assert prepared(train=table(DEMO[1:61])).folder != first
    ids = (first / "train" / "source.i32").read_bytes()
    (first / "train" / "source.i32").write_bytes(ids[:8])
    assert (prepared(train=table(DEMO[:60])).folder / "train" / "source.i32").read_bytes() == ids


def test_the_result_is_the_same_on_one_core_and_on_two(table, monkeypatch, tmp_path):
    monkeypatch.setattr("mtrans.data.spool.CHUNK_PAIRS", 100)
    monkeypatch.setattr("mtrans.data.corpus._PAIRS_A_WORKER", 100)
    settings = {"data.train": table(DEMO[:400])}

    def checksum(cores):
        monkeypatch.setenv("OMP_NUM_THREADS", cores)
        monkeypatch.setenv("MTRANS_CACHE", str(tmp_path / cores))
        return (prepare(load_config("tiny", settings)).folder / "sha256").read_text()

    assert checksum("1") == checksum("2")


def test_a_log_file_gets_lines_of_progress(table, monkeypatch, cli):
    monkeypatch.setattr("mtrans.data.progress._PLAIN_LINE_SECONDS", 0)
    monkeypatch.setattr("mtrans.data.spool.CHUNK_PAIRS", 50)
    path = table(DEMO[:100])
    assert "80% encoding, 50 pairs\n" in cli("prepare", "demo", "--data", path)[2]


def test_long_explanations_stay_where_a_corpus_has_many(table):
    explained = [(source, " ".join([target] * 4)) for source, target in DEMO[300:330]]
    val = table(DEMO[-9:], "val.tsv")
    few, many = (prepared(train=table(DEMO[:300] + explained[:n]), val=val) for n in (4, 30))
    assert few.dropped["length ratio"] >= 2
    assert many.dropped.get("length ratio", 0) <= 5


def test_lessons_put_one_slot_in_the_place_of_a_word_and_its_translation(table):
    words = {f"a{c}x": f"b{c}y" for c in "cdefghijklmnopqrstuvwxyz"}
    generator = random.Random(0)
    sentences = [generator.sample(sorted(words), 3) for _ in range(500)]
    pairs = [(" ".join(s), " ".join(words[w] for w in reversed(s))) for s in sentences]
    report = prepared(train=table(pairs), verbatim_share=0.2)
    assert report.lessons > 50
    for source, target in training_pairs(report)[-report.lessons :]:
        assert sorted(words.get(word, word) for word in source.split()) == sorted(target.split())
    assert set(range(4, 13)) <= set(Corpus.load(report.folder / "train").target.ids.tolist())


@pytest.mark.parametrize(("pairs", "message"), [([], "no pairs"), (DEMO[:1], "two different")])
def test_too_small_a_corpus(table, pairs, message):
    with pytest.raises(UserError, match=message):
        prepared(train=table(pairs))
