"""A block of `window` tokens sees itself, its two neighbours, some random blocks and the global
tokens (Zaheer et al. 2020)."""

import numpy as np
import torch
from torch import Tensor

from mtrans.config.schema import ModelConfig
from mtrans.model.attention import Heads, SelfAttention
from mtrans.model.masks import Mask
from mtrans.model.variants.blocks import attend_with_global_tokens, lengths_of


class BigBirdHeads(Heads):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config.heads)
        self.window, self.global_tokens = config.window, config.global_tokens
        self.random_blocks = config.random_blocks

    def draws(self, blocks: int) -> Tensor:
        """(H, N, R) from 0 to 1. RandomState's numbers never change, so a model keeps its own."""
        numbers = np.random.RandomState(0).random_sample((blocks, self.count, self.random_blocks))
        return torch.from_numpy(numbers).float().transpose(0, 1)

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor, mask: Mask | None) -> Tensor:
        size, device = self.window, queries.device
        blocks = -(-queries.size(2) // size)
        # Among the sentence's own blocks, so that padding changes nothing.
        random = (self.draws(blocks).to(device) * -(-lengths_of(mask) // size)).long()
        near = torch.arange(blocks, device=device)[:, None] + torch.arange(-1, 2, device=device)
        chosen = torch.cat([near.expand(*random.shape[:-1], 3), random], dim=-1)  # (B, H, N, 3+R)
        is_repeat = (chosen[..., :, None] == chosen[..., None, :]).tril(-1).any(dim=-1)

        seen = (size * chosen[..., None] + torch.arange(size, device=device)).flatten(-2)
        allowed = (~is_repeat).repeat_interleave(size, dim=-1)[..., None, :]
        allowed = allowed.expand(-1, -1, -1, size, -1)  # (B, H, N, W, (3+R) W)
        return attend_with_global_tokens(
            queries, keys, values, mask, seen, allowed, self.global_tokens
        )


class BigBird(SelfAttention):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config)
        self.heads = BigBirdHeads(config)
