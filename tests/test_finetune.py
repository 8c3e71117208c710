"""The finetune recipe: before and after, never worse, and what was forgotten."""

import re
import shutil

import pytest
import torch

from mtrans import Translator, UserError, export, import_model, load_config, train
from mtrans.files import cache_dir
from mtrans.store.saved import SavedModel
from mtrans.store.tensors import load_tensors
from mtrans.training.optim import Optimizers
from tests.helpers import FROZEN, ROOT, interrupt, metrics_of
from tests.pretrained import save_marian

IMPORTED = FROZEN.with_name("format-2")


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """A corpus with another word for "Frau", in a new letter, and text as it was."""
    folder = tmp_path_factory.mktemp("data")
    pairs = (ROOT / "data" / "demo" / "train.tsv").read_text("utf-8").splitlines(keepends=True)
    women = [pair for pair in pairs if "Frau" in pair]
    new = "".join(women[20:] + pairs[1:200]).replace("Frau", "Žena")
    (folder / "new.tsv").write_text(new, "utf-8")
    (folder / "old.tsv").write_text("".join(women[:20]), "utf-8")
    (folder / "one.tsv").write_text(pairs[1400], "utf-8")
    return folder


def recipe(data, **changes):
    settings = {"data.train": str(data / "new.tsv"), "training.device": "cpu", "training.steps": 2}
    return load_config("finetune", settings | {k.replace("__", "."): v for k, v in changes.items()})


@pytest.mark.parametrize("parent", [FROZEN, IMPORTED], ids=["ours", "imported"])
def test_it_learns_and_says_what_it_gained_and_forgot(parent, data, cli):
    options = "--data", data / "new.tsv", "--set", f"data.general={data / 'old.tsv'}"
    smaller = "--set", "training.batch_tokens=256", "--steps", 120
    status, _, said = cli("train", "finetune", "--init", parent, *options, *smaller, "--out", "m")
    val, general = (
        map(float, each) for each in re.findall(r"([\d.]+) before, ([\d.]+) after", said)
    )
    assert status == 0 and next(val) < next(val) and next(general) > next(general) + 10
    assert "has forgotten" in said
    assert Translator.load("m").translate(["The woman buys a hat."]) == [
        "Die Žena kauft einen Hut."
    ]
    child, parent = SavedModel.load("m"), SavedModel.load(parent)
    assert child.config.decoding == parent.config.decoding
    assert child.manifest.format == 3
    for key in ("source_prefix", "origin", "max_length"):
        assert getattr(child.manifest, key) == getattr(parent.manifest, key)


def test_resuming_does_not_warn_of_the_parent_s_shape(data, cli):
    command = "train", "finetune", "--init", IMPORTED, "--data", data / "new.tsv", "--steps", 1
    cli(*command, "--out", "m")
    status, _, said = cli(*command, "--out", "m", "--resume")
    assert (status, "already finished" in said, "keeps its own" in said) == (0, True, False)


@pytest.mark.parametrize("name", ["finetune", "demo"])
def test_a_worse_model_is_never_kept_however_the_run_ends(name, data, tmp_path, caplog):
    def assert_holds_the_parent():
        kept, parent = SavedModel.load(tmp_path), SavedModel.load(FROZEN)
        assert kept.folder.weights.read_bytes() == parent.folder.weights.read_bytes()
        assert kept.tokenizers.sizes == parent.tokenizers.sizes

    caplog.set_level("INFO", "mtrans")
    harsh = {"lr": 0.5, "steps": 4, "validate_steps": 2, "batch_tokens": 256, "device": "cpu"}
    config = load_config(name, {"data.train": str(data / "new.tsv"), "training": harsh})
    for step in (1, 3):  # before its first validation, and after
        interrupt(config, tmp_path, at_step=step, init=FROZEN)
        assert_holds_the_parent()
        shutil.rmtree(cache_dir() / "prepared" / SavedModel.load(tmp_path).manifest.prepared)
    train(config, tmp_path, init=FROZEN, resume=True)
    assert_holds_the_parent()
    assert "brought no gain" in caplog.text and "best so far" not in caplog.text


@pytest.fixture
def with_and_without_averaging(data, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "mtrans.training.from_parent.is_rival", lambda *_: False
    )  # so the child is kept
    settings = {"training__softmax_samples": None, "data__val": str(data / "one.tsv")}

    def folder(share, **more):
        config = recipe(data, training__parent_share=share, **settings | more)
        return train(config, tmp_path / str(share), init=FROZEN)

    return lambda **more: (folder(0.25, **more), folder(0.0, **more))


def test_the_average_is_validated_and_training_goes_on_without_it(with_and_without_averaging):
    mixed, plain = with_and_without_averaging(training__validate_steps=1)
    assert metrics_of(mixed)[-1]["loss"] == metrics_of(plain)[-1]["loss"]
    assert (
        metrics_of(mixed, "val_loss")[0]["val_loss"] != metrics_of(plain, "val_loss")[0]["val_loss"]
    )


def test_in_the_average_a_piece_that_never_occurs_is_the_parents(with_and_without_averaging):
    folders = *with_and_without_averaging(), FROZEN
    weights = [load_tensors(each / "model.safetensors")[0] for each in folders]
    found, new, old = (each["decoder.layers.0.feed_forward.widen.weight"] for each in weights)
    torch.testing.assert_close(found, 0.25 * old + 0.75 * new)

    found, new, old = (each["encoder.embedding.weight"] for each in weights)
    pieces = SavedModel.load(folders[0]).tokenizers.target.subwords
    unseen, common, added = map(pieces.index, ("▁Frau", "▁woman", "Ž"))
    assert found[unseen].equal(old[unseen]) and not new[unseen].equal(old[unseen])
    assert found[added].equal(new[added])
    assert 0.6 < (found[common] - old[common]).norm() / (new[common] - old[common]).norm() < 0.75


def test_a_small_corpus_ends_after_its_epochs(data, tmp_path):
    config = recipe(data, training__steps=10**6, training__max_epochs=1, training__lr=1e-3)
    *_, last = metrics_of(train(config, tmp_path / "one", init=FROZEN))
    config = load_config(config, {"training.max_epochs": 3})
    *_, later = metrics_of(train(config, tmp_path / "three", init=FROZEN))
    assert later["step"] == pytest.approx(3 * last["step"], abs=2) and later["lr"] < 1e-4


def test_the_languages_are_the_parents(data, tmp_path):
    parent = shutil.copytree(FROZEN, tmp_path / "parent")
    config = parent / "config.yaml"
    config.write_text(config.read_text().replace("target: de", "target: lb"))
    child = train(recipe(data, data__filter=False), tmp_path / "child", init=parent)
    assert str(SavedModel.load(child).direction) == "en to lb"
    with pytest.raises(UserError, match="translates en to lb"):
        train(recipe(data, data__target="de"), tmp_path / "other", init=parent)
    with pytest.raises(UserError, match="--init"):
        train(recipe(data), tmp_path / "other")


@pytest.mark.parametrize("separate", [False, True])
def test_marian_is_fine_tuned_with_its_label_and_new_letters(separate, data, tmp_path):
    save_marian(tmp_path / "original", separate, labels=["deu"])
    parent = import_model(tmp_path / "original", tmp_path / "parent")
    config = recipe(data, training__beat_parent=False, data__val=str(data / "one.tsv"))
    child = SavedModel.load(train(config, tmp_path / "child", init=parent))
    assert child.tokenizers.target.can_spell("Žena")
    assert len(child.direction.source_prefix) == (not separate)
    assert export(child.path, quantize="none").agreement.error < 1e-4


def test_a_relative_rate_moves_each_weight_by_a_share_of_its_size(data):
    model = torch.nn.Sequential(torch.nn.Linear(8, 8), torch.nn.Linear(8, 8))
    for layer, size in zip(model, (0.1, 50.0), strict=True):
        layer.weight.data.fill_(size)
        layer.weight.grad = torch.ones(8, 8)
    (adam,) = Optimizers(model, recipe(data, training__lr=0.02 * 8 / 512).training, "fp32").each
    adam.step()
    assert [layer.weight[0, 0].item() for layer in model] == pytest.approx([0.098, 49.0])
