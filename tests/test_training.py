import logging

import pytest
import torch

from mtrans import Translator, UserError, evaluate, info, load_config, train
from mtrans.store.tensors import load_tensors
from mtrans.training.validation import Validation, Validator
from tests.helpers import FROZEN, INPUTS, ROOT, metrics_of, toy_config

DEMO_LINES = (ROOT / "data" / "demo" / "train.tsv").read_text("utf-8").splitlines(keepends=True)


def weights(folder):
    return (folder / "model.safetensors").read_bytes()


def test_a_run_learns_logs_and_repeats_exactly(tmp_path):
    first, again = (train(toy_config(training__steps=40), tmp_path / name) for name in "ab")
    other = train(toy_config(training__steps=40, training__seed=2), tmp_path / "c")
    assert weights(first) == weights(again) != weights(other)
    lines = metrics_of(first)
    assert [line["step"] for line in lines] == [10, 20, 30, 40]
    assert set(lines[0]) == {"step", "seconds", "loss", "lr", "target_tokens"}
    assert lines[-1]["loss"] < lines[0]["loss"] - 1
    assert 0.8 * 40 * 256 < lines[-1]["target_tokens"] < 40 * 256


def test_the_classic_recipe_runs(tmp_path):
    small = {"model.width": 32, "model.heads": 2, "model.feed_forward": 32, "training.steps": 5}
    small |= {"data.train": str(INPUTS / "corpus" / "pairs.csv"), "tokenizer.min_frequency": 1}
    (line,) = Translator.load(train(load_config("base", small), tmp_path)).translate(["Two dogs."])
    assert line and "￭" not in line and "<" not in line


def test_fifty_pairs_train_and_get_their_own_splits(tmp_path):
    (tmp_path / "pairs.tsv").write_text("".join(DEMO_LINES[:51]), "utf-8")
    folder = train(
        load_config(toy_config(), {"data.train": str(tmp_path / "pairs.tsv")}), tmp_path / "m"
    )
    assert list(evaluate(folder, ["val", "test"])) == ["val", "test"]


def test_a_validation_pair_past_the_limit_is_handled(tmp_path):
    (tmp_path / "val.tsv").write_text("a dog " * 700 + "\t" + "ein Hund " * 700, "utf-8")
    config = load_config(
        toy_config(model__positions="learned"), {"data.val": str(tmp_path / "val.tsv")}
    )
    assert metrics_of(train(config, tmp_path / "m"), "val_loss")[0]["val_loss"] > 0


def test_minutes_end_the_run_annealed(tmp_path, monkeypatch):
    ticks = iter(range(10**6))
    monkeypatch.setattr("mtrans.training.schedule.monotonic", lambda: next(ticks) / 4)
    lines = metrics_of(train(toy_config(training__minutes=1.0), tmp_path, started=-10), "step")
    assert 57 <= lines[-1]["seconds"] <= 63
    assert lines[-2]["lr"] < 0.05 * lines[1]["lr"]


def test_a_slow_start_leaves_the_budget_to_the_model(tmp_path, monkeypatch, caplog):
    caplog.set_level(logging.INFO, "mtrans")
    ticks = iter(range(10**6))
    monkeypatch.setattr("mtrans.training.schedule.monotonic", lambda: next(ticks) / 2)
    lines = metrics_of(train(toy_config(training__minutes=1.0), tmp_path, started=-156), "step")
    assert 156 + 42 <= lines[-1]["seconds"] <= 156 + 48
    assert "took 2.6 minutes" in caplog.text and "2.4 minutes later" in caplog.text


def test_a_budget_of_a_few_steps_is_no_model(tmp_path, monkeypatch):
    ticks = iter(range(10**6))
    monkeypatch.setattr("mtrans.training.schedule.monotonic", lambda: next(ticks) * 5)
    with pytest.raises(UserError, match=r"too soon to learn anything.*--overwrite"):
        train(toy_config(training__minutes=1.0), tmp_path, started=0)
    assert '"finished": false' in (tmp_path / "manifest.json").read_text()


def test_the_best_model_is_kept_and_patience_stops_the_run(tmp_path, monkeypatch):
    scores, seen = [99.0, 1.0, 9.0, 3.0, 8.0, 50.0], []

    def scripted(self):  # the first call is the rehearsal
        seen.append(self._model.output.weight.detach().clone())
        return Validation(loss=1.0, bleu=scores[len(seen) - 1], samples=[])

    monkeypatch.setattr(Validator, "__call__", scripted)
    folder = train(toy_config(training__validate_steps=2, training__patience=2), tmp_path)
    assert len(seen) == 5
    assert load_tensors(folder / "model.safetensors")[0]["encoder.embedding.weight"].equal(seen[2])


@pytest.mark.parametrize("bleu_of_mean", [4.0, 6.0])
def test_the_mean_of_the_last_weights_is_kept_if_it_is_better(bleu_of_mean, tmp_path, monkeypatch):
    scores, seen = [0.0, 1.0, 2.0, 3.0, 5.0, bleu_of_mean], []

    def scripted(self):  # the rehearsal, each step, and the mean
        seen.append(self._model.output.weight.detach().clone())
        return Validation(loss=1.0, bleu=scores[len(seen) - 1], samples=[])

    monkeypatch.setattr(Validator, "__call__", scripted)
    config = toy_config(training__steps=4, training__validate_steps=1, training__average_share=0.5)
    kept = load_tensors(train(config, tmp_path) / "model.safetensors")[0]
    torch.testing.assert_close(seen[5], (seen[2] + 2 * seen[3] + 3 * seen[4]) / 6)
    assert kept["encoder.embedding.weight"].equal(seen[5 if bleu_of_mean > 5 else 4])
    told = dict(info(tmp_path).facts)["Validation"]
    assert f"{max(5, bleu_of_mean):.2f}" in told and ("mean" in told) == (bleu_of_mean > 5)


def test_nothing_is_overwritten_unasked(tmp_path):
    before = weights(train(toy_config(), tmp_path / "m"))
    (tmp_path / "m" / "notes.txt").write_text("mine")
    with pytest.raises(UserError, match="--overwrite"):
        train(toy_config(training__seed=2), tmp_path / "m")
    with pytest.raises(UserError, match="no such file"):
        train(toy_config(data__train="missing.tsv"), tmp_path / "m", overwrite=True)
    with pytest.raises(UserError, match="not a model folder"):
        train(toy_config(), tmp_path, overwrite=True)
    assert weights(tmp_path / "m") == before
    assert weights(train(toy_config(training__seed=2), tmp_path / "m", overwrite=True)) != before
    assert (tmp_path / "m" / "notes.txt").read_text() == "mine"


def test_another_programs_manifest_does_not_make_a_model_folder(tmp_path):
    (tmp_path / "manifest.json").write_text('{"name": "my web app"}')
    with pytest.raises(UserError, match=r"manifest\.json"):
        train(toy_config(), tmp_path, overwrite=True)
    assert "my web app" in (tmp_path / "manifest.json").read_text()


def test_fine_tuning_keeps_the_vocabulary_and_learns_the_new_text(tmp_path, caplog):
    caplog.set_level(logging.INFO, "mtrans")
    (tmp_path / "new.tsv").write_text("".join(DEMO_LINES[:1500]).replace("Frau", "Dame"), "utf-8")
    changes = {"data.train": str(tmp_path / "new.tsv"), "training.steps": 100}
    child = train(
        load_config(toy_config(training__muon_lr=0.002), changes), tmp_path / "m", init=FROZEN
    )
    vocabularies = [(f / "tokenizer" / "subwords.model").read_bytes() for f in (child, FROZEN)]
    assert vocabularies[0] == vocabularies[1]
    assert "vocabulary covers" in caplog.text
    assert Translator.load(child).translate(["The woman buys a hat."]) == [
        "Die Dame kauft einen Hut."
    ]
