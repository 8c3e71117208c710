"""Ways to get a batch's gradients. `eager` is the plain one; the others must agree with it."""

from mtrans.config.schema import Config
from mtrans.data.arrays import Corpus
from mtrans.training.backends.cuda import Graphed, use_fused_attention
from mtrans.training.backends.eager import Eager
from mtrans.training.loss import Objective
from mtrans.training.memory import keep_freed_memory
from mtrans.training.runtime import Runtime


def backend_for(
    objective: Objective, corpus: Corpus, config: Config, runtime: Runtime, precision: str
) -> Eager:
    kind = Eager
    if runtime.device.type == "cpu":
        keep_freed_memory()
        if config.training.kernels:
            from mtrans.training.backends import cpu  # late: a GPU has no use for Numba

            kind = cpu.Kernels if cpu.kernels_fit(objective.model, corpus) else Eager
    elif runtime.device.type == "cuda":
        if config.training.kernels:
            use_fused_attention(objective)
        if config.training.cuda_graph and runtime.world == 1:
            kind = Graphed
    return kind(objective, corpus, config.training, runtime, precision)
