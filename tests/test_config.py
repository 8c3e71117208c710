from pathlib import Path

import pytest

from mtrans import UserError, load_config
from mtrans.config import strict_yaml
from mtrans.config.loading import BUNDLED
from mtrans.config.schema import Config
from tests.helpers import ROOT


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "my.yaml").write_bytes(text.encode(encoding))
        return load_config(tmp_path / "my.yaml")

    return load


@pytest.mark.parametrize("path", sorted(BUNDLED.glob("*.yaml")), ids=lambda path: path.stem)
def test_bundled_configs_load_by_name_and_survive_saving(path, load):
    data = {"data.corpus": "multi30k"} if path.stem == "finetune" else {}  # it has none
    config = load_config(path.stem, data)
    assert config == load_config(path, data) == load(strict_yaml.dump(config.model_dump()))


def test_r_drop_has_one_name(load):
    with pytest.raises(UserError, match=r"unknown key training\.agreement"):
        load("extends: tiny\ntraining: {agreement: 3}")


def test_base_is_the_classic_recipe():
    model, training = (config := load_config("base")).model, config.training
    assert (model.width, model.heads, model.feed_forward) == (512, 8, 2048)
    assert (model.encoder_layers, model.decoder_layers, config.tokenizer.kind) == (6, 6, "words")
    assert (model.norm, model.positions, training.optimizer) == ("post", "sinusoidal", "adam")
    assert training.steps and training.clip_norm and training.label_smoothing
    paper = load_config("paper").training
    assert (paper.schedule, paper.warmup_steps, paper.head_start) == ("noam", 4000, False)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_numbers_and_norwegian(load, encoding):
    text = "extends: tiny\r\ndata: {target: no}\r\ntraining: {lr: 1e-3, seed: 010, steps: 1_000}"
    config = load(text, encoding)
    assert (config.data.target, config.training.lr, config.training.seed) == ("no", 0.001, 10)
    assert (config.training.steps, config.training.minutes) == (1000, None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model: {widht: 8}", "unknown key model.widht. Did you mean model.width?"),
        ("training: {learning_rate: 1}", "Did you mean training.lr?"),
        ("training: {dropout: 0.1}", "Did you mean model.dropout?"),
        ("modle: {width: 8}", "unknown key modle. Did you mean model?"),
        ("data: {train: {tabel: a.tsv}}", "Did you mean data.train.0.table?"),
        ("model:\n  width: 8\n  width: 9", ":4: the key 'width' is given twice"),
        ("model: {width: wide}", "model.width should be a valid integer, not 'wide'"),
        ("model: {dropout: 1.5}", "model.dropout should be less than 1"),
        ("model: {width: 100, heads: 8}", "width 100 must be a multiple"),
        ("model: 3", "model should hold `key: value` lines"),
        ("training: {steps: 5, minutes: 1}", "either minutes or steps"),
        ("tokenizer: {kind: words}", "set model.tie to target"),
        ("data: {target: en}", "source and target are both en"),
        ("data: {train: {source: a.en}}", "give either `table`"),
        ("model:\n\twidth: 8", ":3: found character"),
    ],
)
def test_a_mistake_is_named_with_its_file(load, text, message):
    with pytest.raises(UserError) as error:
        load(f"extends: tiny\n{text}")
    assert message in str(error.value)
    assert "my.yaml" in str(error.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a config"),
        ("extends: my.yaml", "leads back"),
        ("extends: tyni", "one of: auto, base"),
    ],
)
def test_files_that_are_no_config(load, text, message):
    with pytest.raises(UserError, match=message):
        load(text)


def test_paths_are_relative_to_their_file_or_to_the_working_folder(load, tmp_path):
    config = load("extends: tiny\ndata: {train: [a.tsv, {source: b.en, target: b.de}], val: v.csv}")
    assert [files.paths for files in config.data.train] == [
        [str(tmp_path / "a.tsv")],
        [str(tmp_path / "b.en"), str(tmp_path / "b.de")],
    ]
    assert config.data.corpus is None
    replaced = load_config(config, {"data.train": "c.tsv"}).data
    assert (replaced.train[0].table, replaced.val) == (str(Path.cwd() / "c.tsv"), [])


def test_every_key_is_documented():
    manual = (ROOT / "docs" / "configuration.md").read_text("utf-8")
    keys = [key for field in Config.model_fields.values() for key in field.annotation.model_fields]
    assert [key for key in keys if f"`{key}`" not in manual] == []
