"""A faster twin of a model and its loss, built beside them. Only stock modules are replaced."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

from torch import nn

from mtrans.config.schema import TrainingConfig
from mtrans.devices import autocast_for, traits_of
from mtrans.speed import accelerator
from mtrans.speed.beside import beside
from mtrans.speed.edits import edits
from mtrans.speed.memory import keep_freed_memory
from mtrans.speed.threads import Threaded, Threads
from mtrans.training.loss import Objective
from mtrans.training.runtime import Runtime
from mtrans.training.step import Step

log = logging.getLogger(__name__)


@contextmanager
def twin_of(
    objective: Objective, config: TrainingConfig, runtime: Runtime, precision: str
) -> Iterator[Callable[[Step], Step] | None]:
    """What turns a step into one that runs the twin. The model itself is left as it is."""
    is_cpu, traits = runtime.device.type == "cpu", traits_of(runtime.device)
    if not config.kernels or not (precision != "fp16" if is_cpu else traits.fuses_attention):
        yield None
        return
    if edited := edits(objective, Step):
        log.warning(
            "Running as written, without kernels: %s. The other parts keep theirs, but each batch "
            "takes one pass, with torch's own dropout.",
            ", ".join(dict.fromkeys(edited.values())),
        )
    if not is_cpu:
        twin = beside(objective, accelerator.twins(objective, edited))
        if config.cuda_graph and traits.replays_graphs and runtime.world == 1 and not edited:
            twin = accelerator.Graphed(twin)
        yield partial(replace, objective=twin)
        return

    from mtrans.speed import cpu  # late: a GPU has no use for Numba

    keep_freed_memory()
    twin = beside(objective, cpu.twins(objective, edited, precision))
    if edited:  # it may use torch's generator, keep state, or look at the whole batch
        in_fp32 = autocast_for("fp32", runtime.device)  # the kernels have their own precision
        yield partial(replace, objective=twin, mixed_precision=in_fp32)
        return
    with _threads(objective, twin, config.batch_tokens, precision) as threads:
        yield threads.take_over


def _threads(objective: Objective, twin: nn.Module, batch_tokens: int, precision: str) -> Threads:
    from mtrans.speed import cpu, replaying, tape

    with suppress(tape.NoKernel):
        return replaying.Replayed(objective, batch_tokens, precision)
    if without := cpu.attention_without_kernel(objective):
        log.info("Running as written, without kernels: %s.", ", ".join(without))
    return Threaded(twin, batch_tokens, in_one_row=not without)
