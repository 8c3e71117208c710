"""How fast a model of some shape would train here, from a few real steps."""

from statistics import median
from time import perf_counter

import numpy as np

from mtrans.config.schema import Config
from mtrans.data.planning import Pairs
from mtrans.data.prepared import TrainingData
from mtrans.data.readers import quietly
from mtrans.model.transformer import Transformer
from mtrans.training.runtime import Runtime
from mtrans.workflows.fit import trainer_of

_PAIRS = 2000  # to plan the whole corpus would take longer than the steps
_WARM_UP, _STEPS = 2, 5


@quietly()
def tokens_per_second(
    config: Config, data: TrainingData, runtime: Runtime, precision: str
) -> float:
    """Target tokens, with one pass over each batch. One process is timed for them all."""
    runtime.require_memory(config.model)
    training = config.training.model_copy(update={"r_drop": 0.0, "short_first": 0})
    sample = data.corpus.select(np.linspace(0, len(data.corpus.source) - 1, _PAIRS).astype(int))
    model = Transformer(config.model, *data.tokenizers.sizes)
    batches, alone = Pairs(sample, data.tokenizers.specials, training), Runtime(runtime.device)
    given = model, data.corpus.target, batches, data.tokenizers, training, alone, precision
    speeds = []
    with trainer_of(*given) as trainer:
        for step in range(1, _WARM_UP + _STEPS + 1):
            began = perf_counter()
            speeds.append(trainer.step(step, rate_factor=0.0) / (perf_counter() - began))
    return runtime.world * median(speeds[_WARM_UP:])
