"""What a run says before and as it begins, and that its advice on resuming works."""

import re
import shlex
import shutil
from itertools import count

import pytest

from mtrans import UserError, train
from mtrans.config import loading, strict_yaml
from mtrans.store.folder import ModelDir
from mtrans.training import checkpoint
from mtrans.training.from_parent import FromParent
from mtrans.training.loss import Objective
from mtrans.training.schedule import slowdown
from mtrans.training.trainer import Trainer
from mtrans.training.validation import Validation, Validator
from tests.helpers import interrupt, metrics_of, toy_config, toy_config_file


@pytest.fixture
def clock(monkeypatch):
    """A step takes a second, and nothing else takes any time."""
    now, real = [0], Trainer.step

    def step(*arguments):
        now[0] += 1
        return real(*arguments)

    monkeypatch.setattr(Trainer, "step", step)
    for module in ("training.schedule", "workflows.train", "cli.runs"):
        monkeypatch.setattr(f"mtrans.{module}.monotonic", lambda: now[0])
    return now


@pytest.fixture
def recipe(monkeypatch, tmp_path):
    """A bundled recipe named toy, which a call changes as an upgrade would."""
    (shelf := tmp_path / "bundled").mkdir()
    shutil.copytree(loading.BUNDLED, shelf / "configs")
    shutil.copytree(loading.BUNDLED.with_name("data"), shelf / "data")
    monkeypatch.setattr(loading, "BUNDLED", shelf / "configs")
    return lambda **settings: toy_config_file(shelf / "configs", **settings)


def fail(*_, **__):
    raise RuntimeError("a fault")


@pytest.mark.parametrize(
    ("owner", "name"), [(Validator, "_measure"), (checkpoint, "save"), (Objective, "passes")]
)
def test_a_fault_that_would_come_later_comes_before_the_first_step(
    owner, name, tmp_path, monkeypatch
):
    real = Objective.passes
    with_r_drop = lambda self, *sides: fail() if self.r_drop else real(self, *sides)  # noqa: E731
    monkeypatch.setattr(owner, name, with_r_drop if owner is Objective else fail)
    monkeypatch.setattr(Trainer, "step", lambda *_: pytest.fail("it took a step"))
    with pytest.raises(RuntimeError, match="a fault"):
        train(toy_config(training__r_drop=1.0, training__dropout_epochs=5), tmp_path / "m")
    assert not (tmp_path / "m").exists()


def test_the_rehearsal_leaves_no_trace(tmp_path, monkeypatch):
    config = toy_config(training__steps=3)
    rehearsed = train(config, tmp_path / "rehearsed")
    monkeypatch.setattr("mtrans.workflows.fit.rehearse", lambda *_: "")
    folders = rehearsed, train(config, tmp_path / "not")
    assert len({(folder / "model.safetensors").read_bytes() for folder in folders}) == 1
    assert len({frozenset(path.name for path in folder.iterdir()) for folder in folders}) == 1


def test_a_disk_with_no_room_for_the_checkpoints_is_refused_at_once(tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=500_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(UserError, match=r"needs \d+ MB of disk"):
        train(toy_config(), tmp_path / "m")


def test_a_long_run_says_what_it_needs_and_soon_shows_how_it_goes(clock, tmp_path, caplog):
    caplog.set_level("INFO", "mtrans")
    interrupt(toy_config(training__steps=7200), tmp_path, at_step=31)
    assert re.search(r"needs about [\d.]+ [MG]B of memory and \d+ MB of disk", caplog.text)
    assert re.search(r"7,200 steps \(\d+\.\d epochs\) will end in about 2.0 hours", caplog.text)
    assert "--resume --minutes N" in caplog.text
    assert re.search(r"epoch 0\.\d\d, step 30, loss", caplog.text)
    assert re.search(r"Step 30: how it translates so far\n  \w.*\n  -> \w", caplog.text)


def test_the_estimate_allows_for_r_drop():
    config = toy_config(training__r_drop=1.0, training__dropout_epochs=3).training
    assert [slowdown(config, done, 9) for done in (1, 3, 6)] == pytest.approx([14 / 8, 2, 4 / 3])
    assert slowdown(config, 1, 2) == slowdown(toy_config().training, 1, 9) == 1


def test_a_run_in_steps_goes_on_in_minutes_and_its_rate_does_not_jump(clock, recipe, cli, tmp_path):
    recipe(training__steps=100)
    interrupt("toy", folder := tmp_path / "runs" / "toy", at_step=50)
    config = loading.load_config("toy", {"training.minutes": 0.5})
    interrupt(config, folder, at_step=62)
    assert cli("train", "toy", "--resume")[0] == 0  # it remembers the new budget
    rates = {line["step"]: line["lr"] / config.training.lr for line in metrics_of(folder)}
    assert 70 < max(rates) <= 80 and rates[max(rates)] < 0.05
    assert rates[50] == pytest.approx(0.51) and 0.25 < rates[60] < 0.4


def test_a_slow_start_takes_nothing_from_the_time_that_was_left(clock, tmp_path):
    config = toy_config(training__minutes=1.0)
    interrupt(config, tmp_path, at_step=5)
    train(config, tmp_path, resume=True, started=clock[0] - 100)
    assert metrics_of(tmp_path)[-1]["step"] > 45


def test_a_run_goes_on_for_another_number_of_steps(tmp_path):
    interrupt(toy_config(training__steps=1000), tmp_path, at_step=5)
    with pytest.raises(UserError, match="5 steps already"):
        train(toy_config(training__steps=5), tmp_path, resume=True)
    assert metrics_of(train(toy_config(training__steps=8), tmp_path, resume=True))[-1]["step"] == 8
    with pytest.raises(UserError, match="steps was 8, now 9"):  # its schedule has ended
        train(toy_config(training__steps=9), tmp_path, resume=True)


@pytest.fixture
def ever_better(monkeypatch):
    """Each validation is instant, and beats the last."""
    scores = count()
    monkeypatch.setattr(Validator, "__call__", lambda _: Validation(1.0, next(scores), []))
    monkeypatch.setattr(FromParent, "_bleu", lambda *_: 0.0)


def test_the_mean_of_a_resumed_run_is_that_of_an_unbroken_one(ever_better, tmp_path):
    config = toy_config(training__steps=6, training__average_share=0.5)
    interrupt(config, tmp_path / "a", at_step=4)
    folders = train(config, tmp_path / "a", resume=True), train(config, tmp_path / "b")
    assert all(metrics_of(folder, "mean_bleu") for folder in folders)
    assert len({ModelDir(folder).weights.read_bytes() for folder in folders}) == 1


def test_the_minutes_cover_the_validation_of_the_mean(clock, tmp_path, monkeypatch):
    def slow(_):
        clock[0] += 5
        return Validation(1.0, 1.0, [])

    monkeypatch.setattr(Validator, "__call__", slow)
    settings = {"training__validate_steps": 20, "training__batch_tokens": 64}
    train(toy_config(training__minutes=1.0, training__average_share=0.1, **settings), tmp_path)
    assert 55 < metrics_of(tmp_path, "mean_bleu")[0]["seconds"] <= 60


def test_the_advice_to_a_finished_run_trains_it_on_from_where_it_was(
    ever_better, recipe, cli, tmp_path, monkeypatch
):
    steps, real = [], Trainer.step

    def step(self, number, rate_factor):
        steps.append((self.batches.place.offset, rate_factor))
        return real(self, number, rate_factor)

    monkeypatch.setattr(Trainer, "step", step)
    recipe(training__steps=6, training__warmup_steps=1)
    first = train("toy")
    status, _, said = cli("train", "toy", "--resume", "--steps", 3)
    assert status == 2 and cli(*shlex.split(said.partition("longer: mtrans")[2]))[0] == 0
    places, rates = zip(*steps[6:], strict=True)
    assert places == pytest.approx([24, 28, 32], abs=1)  # in rows, four to a step
    assert rates[1:] == pytest.approx([2 / 9, 1 / 9], rel=0.1)  # as a run of nine steps ends

    longer = tmp_path / "runs" / "toy-longer"
    again = train(toy_config(training__steps=1), tmp_path / "again", init=longer)
    tokens = [metrics_of(folder)[-1]["target_tokens"] for folder in (first, longer)]
    assert ModelDir(again).read_manifest().earlier_tokens == sum(tokens)
    other = train(toy_config(training__steps=1, training__lr=1e-4), tmp_path / "m", init=longer)
    assert ModelDir(other).read_manifest().earlier_tokens == 0


def test_after_an_upgrade_a_run_keeps_its_own_settings(recipe, cli, tmp_path):
    recipe(training__steps=6)
    unbroken = train("toy", tmp_path / "unbroken")
    interrupt("toy", folder := tmp_path / "runs" / "toy", at_step=3)
    path = recipe(training__steps=9, model__width=64, tokenizer__vocab_size=150)

    status, _, said = cli("train", "toy", "--resume", "--seed", 5)
    assert status == 2 and "training.seed was 1, now 5." in said
    (tmp_path / "mine.yaml").write_text(strict_yaml.dump({"extends": str(path)}))
    status, _, said = cli("train", "mine.yaml", "--resume", "--out", folder)
    assert status == 2 and "model.width was 32, now 64" in said

    status, _, said = cli("train", "toy", "--resume")
    assert status == 0 and re.search(r"keeps its own settings.*model\.width=32", said)
    assert ModelDir(folder).weights.read_bytes() == ModelDir(unbroken).weights.read_bytes()
