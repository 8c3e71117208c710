"""Forced decoding: the model reads a given translation, where a search would write its own."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mtrans.data.arrays import Corpus, IdPair
from mtrans.data.batching import Plan
from mtrans.model.attention import Attention, CrossAttention
from mtrans.model.masks import Rows
from mtrans.model.transformer import Transformer
from mtrans.tokenizers.tokenizer import Specials


class Forced(NamedTuple):
    """On the CPU. Both sides end with <eos>."""

    log_probabilities: Tensor  # (T + 1,)
    # (layers, T + 1, keys), each the mean of its heads. The keys are the source's tokens, and
    # then, in a model without an encoder, the target's. Edited heads may show no layer at all.
    attention: Tensor


@torch.no_grad()
def forced(model: Transformer, specials: Specials, pairs: Sequence[IdPair]) -> list[Forced]:
    """As one batch."""
    batch = Plan(Corpus.of(pairs), [[i] for i in range(len(pairs))], specials).batch()
    device = next(model.parameters()).device
    source, target, labels = (torch.from_numpy(array).to(device) for array in batch)
    layers: list[Tensor] = []

    def record(_: nn.Module, weights: tuple[Tensor]) -> None:
        layers.append(weights[0].mean(dim=1).cpu())  # (B, H, queries, keys) -> (B, queries, keys)

    parts = list(model.decoder.modules())
    crossing: list[Attention] = [each for each in parts if isinstance(each, CrossAttention)]
    with ExitStack() as hooks:
        for each in crossing or [each for each in parts if isinstance(each, Attention)]:
            # The weights pass through dropout, whichever kind of heads has made them.
            hooks.enter_context(each.heads.dropout.register_forward_pre_hook(record))
        logits = model(Rows(*source), Rows(*target))  # (B, T, V)
    losses = F.cross_entropy(logits.flatten(0, 1), labels.flatten(), reduction="none")

    results = []
    for row, own in enumerate(losses.view_as(labels).cpu()):
        s, t = (len(side) + 1 for side in pairs[row])
        # A single stack has its padding first, then the source, then the target.
        maps = [each[row, :t, :s] if crossing else each[row, -t:, -s - t :] for each in layers]
        results.append(Forced(-own[:t], torch.stack(maps) if maps else torch.empty(0)))
    return results
