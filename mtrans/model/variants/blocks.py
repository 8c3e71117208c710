"""What the long-input kinds share: a block of queries scores only the keys chosen for it.

A row holds one sentence, then padding. Shapes: N blocks of W queries, each with M keys.
"""

import math

import torch
from torch import Tensor

from mtrans.model.attention import attention_weights
from mtrans.model.masks import Mask


def lengths_of(mask: Mask | None) -> Tensor:
    """(B, 1, 1, 1), to compare with places of shape (B, H, N, M)."""
    assert mask is not None  # the encoder always has one
    return (mask.keys > 0).sum(dim=1).view(-1, 1, 1, 1)


def block_places(length: int, size: int, device: torch.device) -> Tensor:
    """(N, W): 0, 1, 2 and so on, to the end of the last block."""
    return torch.arange(math.ceil(length / size) * size, device=device).view(-1, size)


def take(x: Tensor, places: Tensor) -> Tensor:
    """(B, H, S, d) at (..., N, M) -> (B, H, N, M, d). A place outside gives the nearest inside."""
    batch, heads, length, size = x.shape
    starts = length * torch.arange(batch * heads, device=x.device).view(batch, heads, 1, 1)
    rows = starts + places.clamp(0, length - 1)
    return x.reshape(-1, size).index_select(0, rows.flatten()).view(*rows.shape, size)


def block_scores(queries: Tensor, keys: Tensor, allowed: Tensor) -> Tensor:
    """(B, H, N, W, d) and (B, H, N, M, d) -> (B, H, N, W, M)."""
    scores = queries / math.sqrt(queries.size(-1)) @ keys.mT
    return scores.masked_fill(~allowed, torch.finfo(scores.dtype).min)  # padding may see nothing


def attend_with_global_tokens(
    queries: Tensor,
    keys: Tensor,
    values: Tensor,
    mask: Mask | None,
    seen: Tensor,  # (..., N, M), the places of each block's keys
    allowed: Tensor,  # (..., N, W, M)
    count: int,
) -> Tensor:
    """Besides that, the first `count` tokens see every token, and every token sees them."""
    assert mask is not None
    length, size = queries.size(2), allowed.size(-2)
    first = torch.arange(count, device=seen.device).expand(*seen.shape[:-1], count)
    allowed = allowed & (seen >= count)[..., None, :]  # or they would count twice
    allowed = torch.cat([allowed.new_ones(*allowed.shape[:-1], count), allowed], dim=-1)
    seen = torch.cat([first, seen], dim=-1)
    allowed = allowed & (seen < lengths_of(mask))[..., None, :]

    own = take(queries, block_places(length, size, seen.device))
    weights = torch.softmax(block_scores(own, take(keys, seen), allowed), dim=-1)
    local = (weights @ take(values, seen)).flatten(2, 3)  # (B, H, N W, d)
    everywhere = attention_weights(
        queries[:, :, :count], keys, Mask(mask.keys[:, :count], mask.keys)
    )
    return torch.cat([everywhere @ values, local[:, :, count:length]], dim=2)
