"""Model folders: what they need, what they give away, and that none is lost."""

import json
import shutil

import pytest

from mtrans import Translator, UserError, distill, evaluate, export, load_config, prepare, train
from mtrans.config import strict_yaml
from mtrans.source_code import bare
from mtrans.store.folder import ModelDir
from mtrans.store.saved import SavedModel
from mtrans.workflows import prepare as preparing
from tests.helpers import FROZEN, INPUTS, ROOT, interrupt, metrics_of, toy_config

UNFINISHED = FROZEN.with_name("format-1-unfinished")
LINE = ["The woman buys a hat."]


def contents(folder):
    paths = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in paths}


def test_a_model_needs_nothing_of_its_training(tmp_path, translator):
    folder = shutil.copytree(FROZEN, tmp_path / "m")
    settings = strict_yaml.parse((folder / "config.yaml").read_text(), "")
    bare = {"data": {"source": "en", "target": "de"}, "model": settings["model"]}
    (folder / "config.yaml").write_text(strict_yaml.dump(bare))
    assert Translator.load(folder).translate(LINE) == translator.translate(LINE)
    export(folder)
    assert evaluate(folder)["val"].bleu.value > 50
    assert train(toy_config(training__steps=1), tmp_path / "child", init=folder).exists()
    own_data = toy_config(data__train=str(INPUTS / "corpus" / "pairs.csv"), training__steps=1)
    assert distill(folder, own_data, tmp_path / "student").teacher.parameters


def test_a_folder_holds_no_absolute_path_and_still_finds_its_data(tmp_path):
    shutil.copy(INPUTS / "corpus" / "pairs.csv", tmp_path)
    config = load_config(toy_config(), {"data.val": str(tmp_path / "pairs.csv")})
    folder = train(config, tmp_path / "runs" / "m")
    export(folder)
    for content in contents(folder).values():
        assert bytes(tmp_path) not in content and bytes(ROOT) not in content
    assert "../../pairs.csv" in (folder / "config.yaml").read_text()
    assert load_config(folder / "config.yaml") == config


def test_prepared_data_follows_the_code_but_not_its_comments(monkeypatch, tmp_path):
    def prepared_after(change):
        monkeypatch.setattr(preparing, "bare", lambda source: bare(source + change))
        return prepare(config).folder

    config = toy_config(data__split_seed=77)
    first = prepare(config).folder
    assert prepared_after('\n"""A note."""  # and another') == first
    interrupt(config, tmp_path, at_step=2)
    second = prepared_after("\nx = 1")
    assert first.exists() and second != first  # the run may yet resume with it
    third = prepared_after("\nx = 2")
    assert third.exists() and not second.exists()


def test_a_run_that_the_first_release_left_unfinished_resumes(tmp_path, caplog):
    caplog.set_level("INFO", "mtrans")
    folder = shutil.copytree(UNFINISHED, tmp_path / "m")
    shutil.rmtree(folder / "as-it-ended")
    config = ModelDir(UNFINISHED).read_config()
    ModelDir(folder).write_config(config)  # for its paths, which are relative
    train(config, folder, resume=True)
    assert "Resuming at step 15" in caplog.text
    found, expected = metrics_of(folder), metrics_of(UNFINISHED / "as-it-ended")
    assert [line["loss"] for line in found] == pytest.approx([e["loss"] for e in expected], 1e-3)


def test_the_old_model_stays_until_the_new_one_has_finished(tmp_path, translator):
    folder = shutil.copytree(FROZEN, tmp_path / "m")
    export(folder)
    before = contents(folder)
    with pytest.raises(UserError, match="GB"):
        train(toy_config(model__width=640_000), folder, overwrite=True)
    with pytest.raises(UserError, match="never finite"):
        train(toy_config(training__lr=1e30, training__steps=5), folder, overwrite=True)
    interrupt(toy_config(), folder, at_step=9, overwrite=True)
    assert before.items() < contents(folder).items()

    train(toy_config(), folder, resume=True)
    fresh = train(toy_config(), tmp_path / "fresh")
    for name in ("model.safetensors", "config.yaml", "manifest.json", "tokenizer/subwords.model"):
        assert (folder / name).read_bytes() == (fresh / name).read_bytes()
    assert not (folder / "ct2").exists() and not (folder / "replacement").exists()


def test_a_kill_as_the_new_model_moves_in_loses_nothing(tmp_path, monkeypatch):
    folder = shutil.copytree(FROZEN, tmp_path / "m")
    real = ModelDir.write_config

    def dying(self, config):
        if self.path == folder:
            raise KeyboardInterrupt
        real(self, config)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(ModelDir, "write_config", dying)
        train(toy_config(), folder, overwrite=True)
    train(toy_config(), folder, resume=True)
    assert SavedModel.load(folder).config.model.width == 32


@pytest.mark.parametrize("lost", ["config.yaml", "model.safetensors", "tokenizer/subwords.model"])
def test_resuming_a_finished_run_that_lacks_a_part_names_it_and_writes_nothing(lost, tmp_path):
    folder = shutil.copytree(FROZEN, tmp_path / "m")
    (folder / lost).unlink()
    before = contents(folder)
    with pytest.raises(UserError, match=f"damaged.*{lost.partition('/')[0]}"):
        train(load_config(FROZEN / "config.yaml"), folder, resume=True)
    assert contents(folder) == before


def test_a_run_resumes_in_the_precision_of_its_new_device(tmp_path):
    interrupt(toy_config(training__precision="fp16"), tmp_path, at_step=2)
    train(toy_config(), tmp_path, resume=True)
    assert json.loads((tmp_path / "manifest.json").read_text())["precision"] == "fp32"


def test_a_setting_that_the_parent_cannot_honour_is_an_error(cli, tmp_path):
    common = "train", "demo", "--init", FROZEN, "--steps", 1, "--set"
    status, _, message = cli(*common, "model.width=256")
    assert status == 2 and "model.width=64" in message and not (tmp_path / "runs").exists()
    assert cli(*common, "model.attention_dropout=0.2", "--set", "model.width=64")[0] == 0
    assert SavedModel.load(tmp_path / "runs" / "demo").config.model.attention_dropout == 0.2


def test_fine_tuning_learns_letters_that_the_parent_never_saw(tmp_path):
    pairs = (ROOT / "data" / "demo" / "train.tsv").read_text("utf-8").splitlines(keepends=True)
    (tmp_path / "new.tsv").write_text("".join(pairs[:1500]).replace("Frau", "Žena"), "utf-8")
    changes = {"data.train": str(tmp_path / "new.tsv"), "training.steps": 100}
    config = load_config(toy_config(training__muon_lr=0.002), changes)
    child = train(config, tmp_path / "m", init=FROZEN)
    old, new = (SavedModel.load(each).tokenizers.target.subwords for each in (FROZEN, child))
    assert new == [*old, "Ž"]
    assert Translator.load(child).translate(LINE) == ["Die Žena kauft einen Hut."]
    export(child)


def test_the_config_of_an_earlier_releases_folder_still_serves(cli):
    assert "agreement" in (UNFINISHED / "config.yaml").read_text()
    assert cli("prepare", UNFINISHED / "config.yaml")[0] == 0
