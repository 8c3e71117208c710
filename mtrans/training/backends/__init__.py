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
        if config.training.kernels and config.model.width // config.model.heads % 16 == 0:
            from mtrans.training.backends.cpu import Kernels  # late: a GPU has no use for Numba

            kind = Kernels
    elif runtime.device.type == "cuda":
        use_fused_attention(objective)
        if config.training.cuda_graph and runtime.world == 1:
            kind = Graphed
    return kind(objective, corpus, config.training, runtime, precision)
