"""A token sees those within `window` places of it, and the global tokens (Beltagy et al. 2020)."""

import torch
from torch import Tensor

from mtrans.config.schema import ModelConfig
from mtrans.model.attention import Heads, SelfAttention
from mtrans.model.masks import Mask
from mtrans.model.variants.blocks import attend_with_global_tokens, block_places


class WindowHeads(Heads):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config.heads)
        self.window, self.global_tokens = config.window, config.global_tokens

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor, mask: Mask | None) -> Tensor:
        own = block_places(queries.size(2), self.window, queries.device)  # (N, W)
        seen = torch.cat([own - self.window, own, own + self.window], dim=1)  # (N, 3W)
        near = (own[:, :, None] - seen[:, None, :]).abs() <= self.window  # (N, W, 3W)
        return attend_with_global_tokens(
            queries, keys, values, mask, seen, near, self.global_tokens
        )


class Longformer(SelfAttention):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config)
        self.heads = WindowHeads(config)
