"""Distillation, back-translation and ensembles."""

import shutil

import pytest
import torch

import mtrans
from mtrans import Translator, UserError
from mtrans.config.schema import ModelConfig
from mtrans.conversion.fastest import fastest_translator
from mtrans.data.arrays import Corpus
from mtrans.model.transformer import Transformer
from mtrans.store.saved import SavedModel
from mtrans.tokenizers import vocabulary
from mtrans.translation.engines.pytorch import source_rows
from mtrans.translation.ensemble import Ensemble
from tests.helpers import FROZEN, ROOT, SPECIALS, toy_config, toy_config_file

PAIRS = [
    line.split("\t") for line in (ROOT / "data/demo/train.tsv").read_text("utf-8").splitlines()[1:]
]
SOURCES = [source for source, _ in PAIRS]
OWN_DATA = {"data__val": None, "data__tests": {}, "data__verbatim_share": 0.0}


def write(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return str(path)


def trained_on(prepared):
    tokenizer, corpus = (
        vocabulary.load(prepared / "tokenizer").source,
        Corpus.load(prepared / "train"),
    )
    sides = ([tokenizer.decode(s[i].tolist()) for i in range(len(s))] for s in corpus)
    return dict(zip(*sides, strict=True))


def held_out(prepared, side):
    return (prepared / "splits" / f"val.{side}").read_text("utf-8").splitlines()


@pytest.fixture
def table(tmp_path):
    """The targets end in a word that no teacher would give."""
    return write(tmp_path / "pairs.tsv", [f"{s}\t{t} Echt" for s, t in PAIRS[:100]])


def test_a_teacher_replaces_the_training_targets_and_no_others(table, tmp_path):
    mono = write(tmp_path / "mono.txt", ["", *SOURCES[:130], SOURCES[129]])
    teacher = {"model": str(FROZEN), "text": mono}
    report = mtrans.prepare(toy_config(data__train=table, data__teacher=teacher, **OWN_DATA))
    pairs = trained_on(report.folder)
    assert len(pairs) == report.synthetic == report.pairs["train"] == 120
    assert list(pairs.values()) == fastest_translator(SavedModel.load(FROZEN), "cpu").translate(
        pairs
    )
    assert all(text.endswith("Echt") for text in held_out(report.folder, "target"))
    assert not set(held_out(report.folder, "source")) & set(pairs)


def test_back_translation_adds_pairs_with_real_targets(tmp_path):
    table = write(tmp_path / "pairs.tsv", [f"{t}\t{s}" for s, t in PAIRS[:100]])
    reverse = {"model": str(FROZEN), "text": write(tmp_path / "mono.txt", SOURCES[100:130])}
    settings = OWN_DATA | {"data__train": table, "data__back_translation": reverse}
    report = mtrans.prepare(toy_config(data__source="de", data__target="en", **settings))
    by_target = {target: source for source, target in trained_on(report.folder).items()}
    made = fastest_translator(SavedModel.load(FROZEN), "cpu").translate(SOURCES[100:130])
    assert [by_target[text] for text in SOURCES[100:130]] == made
    assert (report.synthetic, report.pairs["train"]) == (30, 120)

    write(tmp_path / "mono.txt", SOURCES[:100])  # these are all real or held out
    report = mtrans.prepare(toy_config(data__source="de", data__target="en", **settings))
    assert not set(held_out(report.folder, "target")) & set(trained_on(report.folder).values())

    with pytest.raises(UserError, match="needs a model that translates de to en"):
        mtrans.prepare(toy_config(**settings))


def test_distill_takes_the_teachers_corpus_and_compares_the_two(table, tmp_path, cli):
    teacher = mtrans.train(toy_config(data__train=table, data__target="nl", **OWN_DATA), "teacher")
    small = ["--set", "model.width=32", "--set", "model.heads=2", "--steps", 3, "--device", "cpu"]
    status, out, err = cli("distill", teacher, "student", *small)
    assert status == 0 and "90 made by a model" in err
    rows = {line.split()[0]: line.split()[1:] for line in out.splitlines()}
    assert (rows["teacher"][0], rows["student"][0]) == ("5", "1")  # their beams
    assert "times as fast" in out and not (teacher / "ct2").exists()
    student = tmp_path / "runs" / "student"
    own, taught = (SavedModel.load(each).splits for each in (student, teacher))
    assert (own / "val.target").read_bytes() == (taught / "val.target").read_bytes()
    assert Translator.load(student).target == "nl"
    assert "already finished" in cli("distill", teacher, "student", *small, "--resume")[2]


@pytest.mark.parametrize(
    ("options", "content", "message"),
    [
        (["--mono", "mono.txt"], b"caf\xe9\n", "mono.txt:1: not utf-8"),
        (["--mono", "mono.txt"], b"\n \n", "holds no text"),
        (["--mono", "missing.txt"], b"", "no such file"),
        (["--to", "fr"], b"", "translates en to de"),
        (["--out", "teacher", "--overwrite"], b"", "cannot be --out"),
    ],
)
def test_mistakes_are_named_before_any_translating(options, content, message, tmp_path, cli):
    shutil.copytree(FROZEN, tmp_path / "teacher")
    (tmp_path / "mono.txt").write_bytes(content)
    status, _, err = cli("distill", "teacher", toy_config_file(tmp_path), *options)
    assert status == 2 and message in err and "Translating with" not in err


@torch.no_grad()
def test_an_ensemble_averages_probabilities():
    torch.manual_seed(0)
    shapes = [ModelConfig(width=w, heads=2, feed_forward=8, decoder_layers=1) for w in (8, 16)]
    models = [Transformer(shape, 9, 9).eval() for shape in shapes]
    rows, last = source_rows([[4, 5], [6]], SPECIALS, torch.device("cpu")), torch.tensor([2, 2])
    each = [model.step(last, model.encode(rows)).softmax(1) for model in models]
    ensemble = Ensemble(models)
    found = ensemble.step(last, ensemble.encode(rows)).softmax(1)
    torch.testing.assert_close(found, (each[0] + each[1]) / 2)


def test_an_ensemble_of_twins_is_the_model_itself(translator, cli, tmp_path):
    source = write(tmp_path / "in.txt", SOURCES[:20])
    status, out, _ = cli("translate", FROZEN, source, "--ensemble", FROZEN)
    assert (status, out.splitlines()) == (0, translator.translate(SOURCES[:20]))


def test_an_ensemble_needs_one_vocabulary(tmp_path):
    other = mtrans.train(toy_config(training__steps=1), tmp_path / "other")
    with pytest.raises(UserError, match="different vocabularies"):
        Translator.load([FROZEN, other])
