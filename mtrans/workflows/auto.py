"""Measure what the rules in config/auto.py go by, and put their choices into a config."""

import logging
from collections.abc import Callable, Mapping
from functools import cache
from itertools import chain, groupby
from typing import Any

from mtrans.config import auto as rules
from mtrans.config.loading import load_config
from mtrans.config.schema import Config, DataConfig
from mtrans.data import multi30k
from mtrans.data.directions import by_direction
from mtrans.data.prepared import TrainingData
from mtrans.data.readers import quietly, read_pairs

log = logging.getLogger(__name__)
_CHOSEN = [*rules.vocabulary(0), *rules.settings(rules.SHAPES[0], 1, 1)]
_IN_STEPS = 0.9  # of the minutes; the rest go on getting ready and on validation


def with_vocabulary(config: Config) -> Config:
    """All that must be chosen before the data is prepared."""
    if not config.training.auto or _given(config).keys() >= rules.vocabulary(0).keys():
        return config
    largest = max(map(_text_bytes, by_direction(multi30k.with_files(config.data))))
    return _filled(config, rules.vocabulary(largest))


def chosen(config: Config, data: TrainingData, speed_of: Callable[[Config], float]) -> Config:
    """An ordinary config. `speed_of` gives the tokens a second that one would train at."""
    corpus, training = int(data.corpus.target.lengths.sum()), config.training
    own = config.model.model_dump(include={*rules.Shape._fields}, exclude_unset=True)

    def fitted(shape: rules.Shape, tokens: float) -> Config:
        return _settled(config, rules.settings(shape, corpus, tokens))

    @cache
    def tokens_with(shape: rules.Shape) -> float:
        if training.steps:
            batch = _given(config).get("training.batch_tokens") or rules.batch_for(training.steps)
            return training.steps * batch
        seconds = _IN_STEPS * 60 * (training.minutes or 0)
        return seconds * speed_of(fitted(shape, rules.TOKENS_A_WEIGHT * shape.weights))

    shape = rules.shape(corpus, lambda shape: tokens_with(shape._replace(**own)))._replace(**own)
    tokens, before_r_drop = tokens_with(shape), training.dropout_epochs * corpus
    if training.minutes and training.r_drop:  # which halves the speed once it sets in
        tokens = min(tokens, (tokens + before_r_drop) / 2)
    result = fitted(shape, tokens)
    log.info(
        f"The corpus has {corpus:,} target tokens, and there is time for about "
        f"{tokens / corpus:,.1f} epochs. So the settings are:"
    )
    for section, keys in groupby(_CHOSEN, lambda key: key.partition(".")[0]):
        shown = (f"{key.partition('.')[2]} {result.flat()[key]}" for key in keys)
        log.info("  %s: %s", section, ", ".join(shown))
    return result


def as_before(config: Config, stored: Config) -> Config:
    """With what was chosen for a run that has begun. Another timing might choose otherwise."""
    if not config.training.auto:
        return config
    return _settled(config, {key: stored.flat()[key] for key in _CHOSEN})


def _settled(config: Config, choices: Mapping[str, Any]) -> Config:
    return load_config(_filled(config, choices), {"training.auto": False})


def _filled(config: Config, choices: Mapping[str, Any]) -> Config:
    return load_config(config, {k: v for k, v in choices.items() if k not in _given(config)})


def _given(config: Config) -> dict[str, Any]:
    sections = config.model_dump(exclude_unset=True).items()
    return {f"{name}.{key}": value for name, own in sections for key, value in own.items()}


@quietly()
def _text_bytes(data: DataConfig) -> int:
    """It stops reading once more would make no difference."""
    size, enough = 0, max(rules.VOCABULARIES)
    for pair in chain.from_iterable(read_pairs(files, data) for files in data.train):
        if (size := size + len(f"{pair.source}{pair.target}".encode())) >= enough:
            break
    return size
