"""The twin of a stock objective: each thread replays the model's tape on its own sentences.

Python's lock is held for a few calls a chunk, so there may be a thread for every core. Dropout and
the sampled softmax are drawn for the whole batch, so their number changes only the rounding.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from mtrans.devices import memory_of
from mtrans.model.masks import Rows
from mtrans.model.positions import MAX_POSITIONS
from mtrans.speed import fused_loss
from mtrans.speed.kernels import attention, output, tables
from mtrans.speed.kernels.functions import code_of
from mtrans.speed.kernels.lanes import LANES
from mtrans.speed.kernels.operands import COLUMNS, aligned, lasting
from mtrans.speed.kernels.replay import POSITIONS, add_up, replay, view
from mtrans.speed.program import Calls, Program
from mtrans.speed.recording import record
from mtrans.speed.tape import ATTENTIONS, NoKernel, Tape
from mtrans.speed.threads import Share, Threads, as_long_rows
from mtrans.training.generator import generator
from mtrans.training.loss import Objective

Array = np.ndarray

_FEWEST_TOKENS = 128  # for a thread; with fewer, it mostly moves weights and their gradients
_CHUNK_TOKENS = 768  # about; more are no faster, and take more memory
_MEMORY_SHARE = 0.2  # at most, for the threads' gradients
_NO_CHUNK = (np.empty((4, 0), np.int64),) * 2, np.empty((3, 0, 4), np.int64)


class _Step(NamedTuple):
    """What all threads share."""

    forward: Calls
    backward: Calls
    table: output.Table
    passes: int
    r_drop: float


class Replayed(Threads):
    def __init__(self, objective: Objective, batch_tokens: int, precision: str) -> None:
        model: Any = objective.model
        tape = Tape(precision)
        if not fused_loss.fits(model):
            raise NoKernel
        self._states = record(model, tape)
        self._output = tape.weight(lambda: model.output.weight)
        if self._states.columns != self._output.columns or self._output.columns % COLUMNS:
            raise NoKernel
        self._program, self._precision = Program(tape, self._states), code_of(precision)
        size = int(self._program.starts[-1])
        room = _MEMORY_SHARE * memory_of(torch.device("cpu")) / (4 * size)
        super().__init__(objective, int(min(batch_tokens / _FEWEST_TOKENS, room)))
        self._gradients = lasting(self.count * size // LANES, LANES).reshape(self.count, size)
        self._total = np.empty((1, size), np.float32)
        self._arenas = [np.empty(0, np.float32)] * self.count

    def forward(self, source: Rows, target: Rows, labels: Tensor) -> Tensor:
        objective: Any = self.objective
        program, width = self._program, self._states.columns
        subwords, offsets, labels = fused_loss.candidates(objective, labels)
        settings = width, objective.smoothing, self._precision
        table = output.Table.of(subwords.numpy(), offsets.numpy(), *settings)
        passes = 2 if objective.r_drop else 1
        step = _Step(*program.for_step(generator.random), table, passes, float(objective.r_drop))
        values = {each: each.value().contiguous() for each in program.fixed}
        places = program.fixed_places(list(values.values()), self._gradients)
        packed = self.pool.map(partial(self._pack, table), range(self.count), places)

        tokens = passes * int(np.count_nonzero(target.segments.numpy()))
        each_has = max(1, round(tokens / self.count / _CHUNK_TOKENS))
        chunks = list(as_long_rows(source, target, labels, self.count * each_has))
        shares = [chunks[i :: self.count] for i in range(self.count)]
        list(packed)
        loss = sum(self.pool.map(partial(self._run, step), range(self.count), places, shares))
        weights = [values[each] for each in program.weights]
        return _Computed.apply(self._add_up, loss, *weights) / passes

    def _pack(self, table: output.Table, thread: int, places: Array) -> None:
        own = (np.ascontiguousarray(each[thread :: self.count]) for each in self._program.packing)
        replay(*own, places, *_NO_CHUNK)
        output.pack(table, view(places[self._program.numbers[self._output]]), thread, self.count)

    def _run(self, step: _Step, thread: int, places: Array, chunks: Sequence[Share]) -> float:
        table_grad = aligned(step.table.offsets.shape[1], self._states.columns)
        for gradient in (table_grad, self._gradients[thread]):
            torch.from_numpy(gradient).zero_()
        work = partial(self._forward_and_back, step, thread, places, table_grad)
        loss = sum(work(*each) for each in chunks)
        weight_grad = view(places[self._program.numbers[self._output.grad]])
        tables.scatter(table_grad, step.table.subwords, 1.0, weight_grad)
        return loss

    def _forward_and_back(
        self,
        step: _Step,
        thread: int,
        fixed: Array,
        table_grad: Array,
        source: Rows,
        target: Rows,
        labels: Tensor,
    ) -> float:
        """The backward pass follows at once, while the activations are still in the cache."""
        program = self._program
        ids, spans = zip(*(_ids(side, step.passes) for side in (source, target)), strict=True)
        bounds = np.stack([np.hstack([spans[own], spans[seen]]) for own, seen in ATTENTIONS])
        rows = np.array([*(each.shape[1] for each in ids), *map(attention.weight_rows, bounds)])
        if (needed := program.floats(rows)) > self._arenas[thread].size:
            self._arenas[thread] = lasting(needed // LANES * 5 // 4 + 1, LANES)
        places = np.vstack([fixed, program.slot_places(rows, self._arenas[thread])])
        states, grad = (view(places[program.numbers[x]]) for x in (self._states, self._states.grad))
        wanted = fused_loss.labelled(labels, step.passes)

        replay(*step.forward, places, ids, bounds)
        loss = output.loss_and_gradients(step.table, states, *wanted, step.r_drop, grad, table_grad)
        replay(*step.backward, places, ids, bounds)
        return loss

    def _add_up(self, scale: float) -> list[Tensor]:
        """The threads' gradients, flat. Autograd keeps the sum, and adds a second batch's to it."""
        starts, count = self._program.starts, self.count
        is_in_use = any(weight.grad is not None for weight in self._weights)
        total = np.empty_like(self._total) if is_in_use else self._total
        cuts = starts[-1] // LANES * np.arange(count + 1) // count * LANES
        work = partial(add_up, self._gradients, scale=scale, out=total)
        list(self.pool.map(work, cuts[:-1], cuts[1:]))
        return [torch.from_numpy(total[0, start:]) for start in starts[:-1].tolist()]


def _ids(side: Rows, passes: int) -> tuple[Array, Array]:
    """(4, N), as `replay` takes them, and each sentence's first and end row (sentences, 2)."""
    tokens, segments, positions = (each.numpy()[0] for each in side)
    if positions.max() >= MAX_POSITIONS:
        raise IndexError(f"A sentence has more than {MAX_POSITIONS} tokens.")
    numbers = 2 * (segments * MAX_POSITIONS + positions)  # and one more in a second pass
    ids = np.hstack([[tokens, positions, numbers + each, 0 * tokens] for each in range(passes)])
    starts = np.flatnonzero(ids[POSITIONS] == 0)
    return ids, np.stack([starts, np.append(starts[1:], ids.shape[1])], axis=1)


class _Computed(torch.autograd.Function):
    """A loss whose gradients the threads already hold."""

    @staticmethod
    def forward(context: Any, add_up: Any, loss: float, *weights: Tensor) -> Tensor:
        context.add_up, context.shapes = add_up, [each.shape for each in weights]
        return torch.tensor(loss)

    @staticmethod
    def backward(context: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        both = zip(context.add_up(outer[0].item()), context.shapes, strict=True)
        return None, None, *(flat[: shape.numel()].view(shape) for flat, shape in both)
