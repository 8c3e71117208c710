"""Measure what the rules in config/auto.py go by, and put their choices into a config."""

import logging
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from mtrans.config import auto as rules
from mtrans.config.loading import load_config
from mtrans.config.schema import Config
from mtrans.data import multi30k
from mtrans.data.directions import by_direction
from mtrans.data.prepared import TrainingData
from mtrans.data.readers import quietly, read_pairs
from mtrans.errors import UserError

log = logging.getLogger(__name__)
_CHOSEN = [*rules.vocabulary(0), *rules.settings(rules.SHAPES[0], 1, 1)]


def with_vocabulary(config: Config) -> Config:
    """All that must be chosen before the data is prepared."""
    if not config.training.auto or _given(config).keys() >= rules.vocabulary(0).keys():
        return config
    return _filled(config, rules.vocabulary(_text_bytes(config)))


def chosen(
    config: Config, data: TrainingData, seconds: float, speed_of: Callable[[Config], float]
) -> Config:
    """An ordinary config, for so many `seconds` of training at a speed in tokens a second."""
    corpus, steps = int(data.corpus.target.lengths.sum()), config.training.steps

    def fitted(shape: rules.Shape, tokens: float) -> Config:
        return _settled(config, rules.settings(shape, corpus, tokens))

    def as_given(shape: rules.Shape) -> rules.Shape:
        return shape._replace(**config.model.model_dump(include={*shape._fields}, exclude_unset=True))

    @cache
    def tokens_with(shape: rules.Shape) -> float:
        if steps:
            return rules.tokens_in(steps)
        return seconds * speed_of(fitted(shape, rules.TOKENS_A_WEIGHT * shape.weights))

    shape = as_given(rules.shape(corpus, lambda shape: tokens_with(as_given(shape))))
    result, tokens = fitted(shape, tokens_with(shape)), tokens_with(shape)
    log.info(
        f"The corpus has {corpus:,} target tokens, and there is time for up to {tokens:,.0f}. Chosen for that:"
    )
    for section in ("tokenizer", "model", "training"):
        own = [key for key in _CHOSEN if key.startswith(section)]
        log.info("  %s: %s", section, ", ".join(f"{k.partition('.')[2]} {result.flat()[k]}" for k in own))
    return result


def as_before(config: Config, stored: Config) -> Config:
    """With what was chosen for a run that has begun. Another timing might choose otherwise."""
    return _settled(config, {key: stored.flat()[key] for key in _CHOSEN}) if config.training.auto else config


def require_from_scratch(config: Config, has_parent: bool) -> None:
    if config.training.auto and has_parent:
        raise UserError("auto chooses a new model, and --init gives one. Use the recipe finetune.")


def _settled(config: Config, choices: Mapping[str, Any]) -> Config:
    return load_config(_filled(config, choices), {"training.auto": False})


def _filled(config: Config, choices: Mapping[str, Any]) -> Config:
    return load_config(config, {k: v for k, v in choices.items() if k not in _given(config)})


def _given(config: Config) -> dict[str, Any]:
    sections = config.model_dump(exclude_unset=True).items()
    return {f"{name}.{key}": value for name, own in sections for key, value in own.items()}


@quietly()
def _text_bytes(config: Config) -> int:
    """It stops reading once more would make no difference."""
    size = 0
    for data in by_direction(multi30k.with_files(config.data)):
        for files in data.train:
            for pair in read_pairs(files, data):
                if (size := size + len(f"{pair.source}{pair.target}".encode())) >= rules.ENOUGH_TEXT:
                    return size
    return size
