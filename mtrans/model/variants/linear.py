"""With φ(q)·φ(k) in the place of exp(q·k), the keys and values can be summed once, before any
query looks at them (Katharopoulos et al. 2020)."""

import torch.nn.functional as F
from torch import Tensor

from mtrans.config.schema import ModelConfig
from mtrans.model.attention import Heads, SelfAttention
from mtrans.model.masks import Mask


class LinearHeads(Heads):
    def attend(self, queries: Tensor, keys: Tensor, values: Tensor, mask: Mask | None) -> Tensor:
        assert mask is not None  # the encoder always has one
        queries, keys = F.elu(queries.float()) + 1, F.elu(keys.float()) + 1  # φ, which is positive
        keys = keys * (mask.keys > 0)[:, None, :, None]
        keys = keys / keys.size(2)  # it cancels, and keeps the sums small enough for fp16
        summary = keys.mT @ values.float()  # (B, H, d, d)
        mass = queries @ keys.sum(dim=2)[..., None]  # (B, H, S, 1)
        return queries @ summary / mass.clamp(min=1e-7)


class LinearAttention(SelfAttention):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config)
        self.heads = LinearHeads(config.heads)
