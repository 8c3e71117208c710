"""Which runs also learn their pairs backwards."""

import pytest

import mtrans
from mtrans.data.planning import Pairs
from mtrans.data.prepared import TrainingData
from mtrans.languages import Direction
from mtrans.training.task import Task
from tests.helpers import FROZEN, toy_config


@pytest.fixture
def turned(monkeypatch, tmp_path):
    """Trains, and gives for each batch whether it went from target to source."""

    def next_plan(self):
        found.append((plan := real(self)).corpus.source is self._corpus.target)
        return plan

    def train(init=None, **settings):
        mtrans.train(toy_config(training__steps=12, **settings), tmp_path / "model", init=init)
        return found[-12:]

    found, real = [], Pairs.next
    monkeypatch.setattr(Pairs, "next", next_plan)
    monkeypatch.setattr("mtrans.training.schedule._ONE_WAY_EPOCHS", 0)
    return train


def test_a_run_begins_both_ways_and_ends_in_its_own(turned):
    assert turned() == [False, True] * 3 + [False] * 6


@pytest.mark.parametrize(
    "settings", [{"training__both_ways": 0}, {"model__tie": "target"}, {"init": FROZEN}]
)
def test_but_not_with_two_tables_or_a_parent(settings, turned):
    assert not any(turned(**settings))


@pytest.mark.parametrize(("target", "expected"), [("fr", True), ("zh", False), ("en-GB", False)])
def test_the_languages_must_differ_and_share_a_script(target, expected):
    task = object.__new__(Task)
    task.config, task.data = (
        toy_config(),
        TrainingData(None, Direction("en", target), None, None, {}),
    )
    assert task.can_turn == expected
