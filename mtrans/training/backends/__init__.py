"""Ways to get a batch's gradients. `eager` is the plain one; the others must agree with it."""

from mtrans.config.schema import TrainingConfig
from mtrans.data.arrays import Corpus
from mtrans.training.backends.eager import Eager
from mtrans.training.loss import Objective
from mtrans.training.runtime import Runtime


def backend_for(
    objective: Objective, corpus: Corpus, config: TrainingConfig, runtime: Runtime, precision: str
) -> Eager:
    return Eager(objective, corpus, config, runtime, precision)
