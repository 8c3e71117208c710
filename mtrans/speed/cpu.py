"""Twins for a CPU. Each falls back on the stock code for a shape that its kernel cannot take."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from mtrans.model.attention import Attention, Heads
from mtrans.model.cache import Past
from mtrans.model.dropout import Dropout
from mtrans.model.layers import Residual
from mtrans.model.masks import Mask
from mtrans.model.variants.buckets import BucketHeads, bucket
from mtrans.model.variants.decoder_only import PrefixStack
from mtrans.model.variants.rms_norm import RmsNorm
from mtrans.model.variants.swiglu import SwiGlu
from mtrans.speed import fused_loss
from mtrans.speed.fused_loss import Bf16Objective, FusedObjective, Int16Objective, SparseEmbedding
from mtrans.speed.kernels.functions import Attend, DropAndAdd, Gate, Multiply, NormAndBypass
from mtrans.speed.kernels.lanes import LANES
from mtrans.speed.kernels.operands import COLUMNS
from mtrans.training.generator import generator
from mtrans.training.loss import Objective


class KernelHeads(Heads):
    def forward(
        self,
        queries: Tensor,
        keys_values: Tensor,
        mask: Mask | None,
        angles: Tensor | None = None,
        past: Past | None = None,
    ) -> Tensor:
        fits = not past and Attend.fits(queries, keys_values, self.count, angles)
        if mask is None or not fits or not (spans := _spans(mask, queries, keys_values)):
            return super().forward(queries, keys_values, mask, angles, past)
        bias = self.bias_by_distance(queries, mask.causal)
        first, *padding = (
            Attend.apply(queries, keys_values, each, self.count, mask.causal, angles, bias)
            for each in spans
        )
        return sum(padding, first)

    def bias_by_distance(self, queries: Tensor, causal: bool) -> Tensor | None:
        return None


class KernelBucketHeads(KernelHeads, BucketHeads):
    def bias_by_distance(self, queries: Tensor, causal: bool) -> Tensor:
        return bias_by_distance(self, queries.size(1), queries.size(2), causal)


def bias_by_distance(heads: BucketHeads, length: int, width: int, causal: bool) -> Tensor:
    """(H, 2 length - 1), as the attention kernel takes it."""
    buckets = bucket(torch.arange(1 - length, length), causal)
    return heads.table.T[:, buckets] * (width / heads.count) ** 0.5


def _spans(mask: Mask, queries: Tensor, keys: Tensor) -> list[np.ndarray]:
    """The kernel's bounds, or none if other code has had a hand in the mask."""
    shapes_fit = (mask.queries.shape, mask.keys.shape) == (queries.shape[:2], keys.shape[:2])
    if type(mask) is not Mask or "allowed" in vars(mask) or not shapes_fit:
        return []
    made_from, spans = vars(mask).get("spans", (None, []))  # all layers share the mask
    if made_from != (now := (mask.queries.numpy().tobytes(), mask.keys.numpy().tobytes())):
        vars(mask)["spans"] = now, (spans := _bounds(mask))
    return spans


def _bounds(mask: Mask) -> list[np.ndarray]:
    """Those of the sentences, and those of any padding, which sees its whole row."""
    (own, own_names), (seen, seen_names) = _runs(mask.queries), _runs(mask.keys)
    is_real, is_key = own_names[:, 1] > 0, seen_names[:, 1] > 0
    names = own_names[is_real]
    if not np.array_equal(names, seen_names[is_key]) or len(np.unique(names @ [1 << 32, 1])) < len(
        names
    ):
        return []
    rows = (own_names[~is_real, :1] + [0, 1]) * mask.keys.size(1)
    if mask.causal and (own[~is_real, 1] != rows[:, 1]).any():  # padding that does not end its row
        return []
    both = np.hstack([own[is_real], seen[is_key]]), np.hstack([own[~is_real], rows])
    return [bounds for bounds in both if len(bounds)]


def _runs(segments: Tensor) -> tuple[np.ndarray, np.ndarray]:
    """Twice (runs, 2): where each run of one segment starts and ends, and its row and segment."""
    rows, columns = np.nonzero(np.diff(segments.numpy(), prepend=-1))
    starts = rows * segments.size(1) + columns
    bounds = np.stack([starts, np.append(starts[1:], segments.numel())], axis=1)
    return bounds, np.stack([rows, segments.numpy()[rows, columns]], axis=1)


class KernelDropout(Dropout):
    def forward(self, input: Tensor, bypass: Tensor | None = None) -> Tensor:
        if self.training and self.p:
            return DropAndAdd.apply(input, bypass, self.p, int(generator.random.integers(2**32)))
        return input if bypass is None else input + bypass


class KernelResidual(Residual):
    norm: nn.LayerNorm | RmsNorm

    def forward(self, x: Tensor, sublayer: Callable[[Tensor], Tensor]) -> Tensor:
        if not self.pre_norm:
            return self.norm(self._drop_and_add(sublayer(x), x))
        if not NormAndBypass.fits(x, self.norm.weight):
            return self._drop_and_add(sublayer(self.norm(x)), x)
        centre, bias = isinstance(self.norm, nn.LayerNorm), getattr(self.norm, "bias", None)
        normed, x = NormAndBypass.apply(x, self.norm.weight, bias, centre, self.norm.eps)
        return self._drop_and_add(sublayer(normed), x)

    def _drop_and_add(self, result: Tensor, x: Tensor) -> Tensor:
        if isinstance(self.dropout, KernelDropout) and result.shape == x.shape:
            return self.dropout(result, x)
        return x + self.dropout(result)


class KernelSwiGlu(SwiGlu):
    def activate(self, x: Tensor) -> Tensor:
        return super().activate(x) if x.size(-1) % (2 * LANES) else Gate.apply(x)


class Bf16Linear(nn.Linear):
    precision = "bf16"

    def forward(self, input: Tensor) -> Tensor:
        rows, columns = (weight := self.weight).shape
        if rows % COLUMNS or columns % COLUMNS or input.size(-1) != columns or not input.numel():
            return super().forward(input)
        out = Multiply.apply(input, weight, self.precision)
        return out if self.bias is None else out + self.bias


class Int16Linear(Bf16Linear):
    precision = "int16"


class Int8Linear(Bf16Linear):
    precision = "int8"


def twins(
    objective: Objective, edited: Collection[nn.Module], precision: str
) -> dict[nn.Module, type[nn.Module]]:
    """The kind of twin for each module that can have one."""

    def is_stock(module: object, *kinds: type) -> bool:
        return type(module) in kinds and module not in edited

    table: dict[type, type[nn.Module]] = {
        Heads: KernelHeads,
        BucketHeads: KernelBucketHeads,
        Residual: KernelResidual,
        SwiGlu: KernelSwiGlu,
    }
    if precision != "fp32":
        table[nn.Linear] = {"bf16": Bf16Linear, "int16": Int16Linear, "int8": Int8Linear}[precision]
    if not edited:  # these are for threads
        table |= {Dropout: KernelDropout, nn.Embedding: SparseEmbedding}
    model: Any = objective.model
    if fused_loss.fits(model) and model not in edited and model.output not in edited:
        narrow = {"bf16": Bf16Objective, "int16": Int16Objective, "int8": Int16Objective}
        table[Objective] = narrow.get(precision, FusedObjective)

    def has_twin(module: nn.Module) -> bool:
        """A twin also does the work of some children, which must then be stock as well."""
        if not is_stock(module, *table):
            return False
        if isinstance(module, Heads):
            return is_stock(module.dropout, Dropout) and not module.dropout.full_rate
        return not isinstance(module, Residual) or is_stock(module.norm, nn.LayerNorm, RmsNorm)

    return {each: table[type(each)] for each in objective.modules() if has_twin(each)}


def attention_without_kernel(model: nn.Module) -> list[str]:
    """Each kind in a stock model, with the reason."""
    found = {"Heads (a prefix mask)" for each in model.modules() if isinstance(each, PrefixStack)}
    for each in (module for module in model.modules() if isinstance(module, Attention)):
        if type(each.heads) not in (Heads, BucketHeads):
            found.add(f"{type(each.heads).__name__} (it has none)")
        elif each.heads.dropout.full_rate:
            found.add("Heads (attention dropout)")
        elif each.query.out_features // each.heads.count % LANES:
            found.add(f"Heads (their size is no multiple of {LANES})")
    return sorted(found)
