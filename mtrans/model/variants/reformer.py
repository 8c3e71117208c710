"""A token sees only those that hash to its bucket, as like vectors tend to (Kitaev et al. 2020).

The tokens are sorted by bucket and cut into blocks of `window`. A block looks at itself and at the
one before. Queries and keys are the same vectors, or their buckets would not match.
"""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mtrans.config.schema import ModelConfig
from mtrans.model.attention import Heads, SelfAttention
from mtrans.model.cache import Past
from mtrans.model.masks import Mask
from mtrans.model.variants.blocks import block_places, block_scores, lengths_of, take

OWN_SCORE = -1e4  # a token would mostly see itself, so it may only if it has no other


class HashedHeads(Heads):
    directions: Tensor

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config.heads)
        self.window = config.window
        shape = config.hash_rounds, config.heads, config.width // config.heads, config.hash_buckets
        # RandomState's numbers never change, so a model keeps its own.
        directions = torch.from_numpy(np.random.RandomState(0).standard_normal(shape)).float()
        self.register_buffer("directions", F.normalize(directions, dim=2), persistent=False)

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor, mask: Mask | None) -> Tensor:
        keys = F.normalize(keys, dim=-1)
        # A token's bucket is the random direction that is nearest to it: (B, H, S).
        buckets = ((keys @ directions).argmax(dim=-1) for directions in self.directions)
        rounds = [self.one_round(queries, keys, values, b, lengths_of(mask)) for b in buckets]
        results = torch.stack(rounds)  # (rounds, B, H, S, d + 1)
        # Weighted by their masses, the rounds make one softmax over all that any of them saw.
        return (torch.softmax(results[..., -1:], dim=0) * results[..., :-1]).sum(dim=0)

    def one_round(
        self, queries: Tensor, keys: Tensor, values: Tensor, buckets: Tensor, lengths: Tensor
    ) -> Tensor:
        """(B, H, S, d + 1): the mixed values, and the log of their softmax's mass."""
        length, size = queries.size(2), self.window
        places = block_places(length, size, queries.device).flatten()
        buckets = F.pad(buckets, (0, len(places) - length))
        buckets = buckets.masked_fill(places >= lengths[..., 0], self.directions.size(-1))  # last
        buckets, order = buckets.sort(stable=True)
        own, own_buckets = (x.unflatten(-1, (-1, size)) for x in (order, buckets))  # (B, H, N, W)
        seen, seen_buckets = (
            torch.cat([F.pad(x, (0, 0, 1, -1), value=-1), x], dim=-1) for x in (own, own_buckets)
        )  # (B, H, N, 2W)

        allowed = own_buckets[..., :, None] == seen_buckets[..., None, :]
        scores = block_scores(take(queries, own), take(keys, seen), allowed).float()
        scores = scores.masked_fill(own[..., :, None] == seen[..., None, :], OWN_SCORE)
        mixed = torch.softmax(scores, dim=-1).to(values.dtype) @ take(values, seen)
        results = torch.cat([mixed, scores.logsumexp(dim=-1, keepdim=True)], dim=-1).flatten(2, 3)
        return take(results, order.argsort()[:, :, None, :length])[:, :, 0]  # unsorted


class Reformer(SelfAttention):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config)
        self.heads = HashedHeads(config)
        self.value = nn.Linear(config.width, config.width, bias=config.bias)
        del self.key_value

    def forward(
        self, x: Tensor, mask: Mask | None, angles: Tensor | None, past: Past | None = None
    ) -> Tensor:
        queries = self.query(x)
        return self.output(
            self.heads(queries, torch.cat([queries, self.value(x)], -1), mask, angles)
        )
