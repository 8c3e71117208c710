"""A tape as the arrays that `replay` takes, with a place in memory for each buffer."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor

from mtrans.speed.kernels.lanes import LANES
from mtrans.speed.kernels.replay import MOST_BUFFERS
from mtrans.speed.tape import Buffer, Call, Tape

Array = np.ndarray
_FLOAT = 4  # bytes


class Calls(NamedTuple):
    calls: Array
    settings: Array


class Program:
    """Buffers are numbered: the empty one, the fixed ones, their gradients, and then the slots that
    activations take turns in."""

    def __init__(self, tape: Tape, states: Buffer) -> None:
        self._turn = len(tape.calls)
        tape.go_back_from(states)
        self.fixed: list[Any] = list(tape.fixed.values())
        self.weights = [each for each in self.fixed if each.grad]
        kept = [Buffer(tape, 0), *self.fixed, *(each.grad for each in self.weights)]
        self.numbers: dict[Buffer | None, int] = {None: 0} | {b: n for n, b in enumerate(kept)}
        self._shapes = np.array([(0, each.rows, each.columns) for each in kept])
        sizes = [-(-each.rows * each.columns // LANES) * LANES for each in self.weights]
        self.starts = np.cumsum([0, *sizes])  # of each weight's gradient, and the end of the last

        uses = [call.buffers for call in tape.calls]
        uses.insert(self._turn, (states, states.grad))  # by the output layer
        self._sides, self._columns = np.array(self._give_slots(uses, first=len(kept))).T
        self.packing, self._forward_and_back = self._encode(tape.packing), self._encode(tape.calls)
        self._dropouts = [(n, *call.dropout) for n, call in enumerate(tape.calls) if call.dropout]

    def _give_slots(self, uses: list[tuple[Any, ...]], first: int) -> list[tuple[int, int]]:
        """The slot that was freed last is taken first, since it is still in the cache."""
        slots: list[tuple[int, int]] = []
        free: dict[tuple[int, int], list[int]] = defaultdict(list)
        last = {buffer: n for n, buffers in enumerate(uses) for buffer in buffers}
        for n, buffers in enumerate(uses):
            own = [each for each in dict.fromkeys(buffers) if each and each.side is not None]
            for buffer in (each for each in own if each not in self.numbers):
                if not free[shape := (buffer.side, buffer.columns)]:
                    free[shape].append(first + len(slots))
                    slots.append(shape)
                self.numbers[buffer] = free[shape].pop()
            for buffer in (each for each in own if last[each] == n):
                free[buffer.side, buffer.columns].append(self.numbers[buffer])
        return slots

    def _encode(self, written: Sequence[Call]) -> Calls:
        calls = np.zeros((len(written), 2 + MOST_BUFFERS), np.int64)
        for row, call in zip(calls, written, strict=True):
            own = [call.kind, call.side or 0, *map(self.numbers.__getitem__, call.buffers)]
            row[: len(own)] = own
        settings = [(call.number, call.whole_number, call.flag) for call in written]
        return Calls(calls, np.array(settings, float).reshape(-1, 3))

    def for_step(self, random: np.random.Generator) -> tuple[Calls, Calls]:
        """The forward and the backward calls, with this step's rates and seeds of dropout."""
        calls, settings = self._forward_and_back
        seeds = random.integers(2**32, size=self._turn).tolist()
        for n, dropout, seed in self._dropouts:
            settings[n, :2] = dropout.p * dropout.training, seeds[seed]
        forward, backward = slice(self._turn), slice(self._turn, None)
        return Calls(calls[forward], settings[forward]), Calls(calls[backward], settings[backward])

    def fixed_places(self, values: Sequence[Tensor], gradients: Array) -> Array:
        """(threads, buffers, 3), where each thread has a row of `gradients`."""
        places = np.tile(self._shapes, (len(gradients), 1, 1))
        own = gradients.ctypes.data + gradients.strides[0] * np.arange(len(gradients))[:, None]
        places[:, 1 : 1 + len(values), 0] = [each.data_ptr() for each in values]
        places[:, 1 + len(values) :, 0] = own + _FLOAT * self.starts[:-1]
        return places

    def floats(self, rows: Array) -> int:
        """That the activations take, with so many rows on each side."""
        return int(rows[self._sides] @ self._columns)

    def slot_places(self, rows: Array, arena: Array) -> Array:
        sizes = (own := rows[self._sides]) * self._columns
        addresses = arena.ctypes.data + _FLOAT * (sizes.cumsum() - sizes)
        return np.stack([addresses, own, self._columns], axis=1)
