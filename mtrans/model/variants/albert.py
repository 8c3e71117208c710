"""Fewer weights for the same work: one layer used again and again, and narrow embeddings that a
matrix widens (Lan et al. 2020)."""

from torch import Tensor, nn

from mtrans.config.schema import ModelConfig
from mtrans.model.transformer import Transformer


class FactorisedEmbedding(nn.Embedding):
    def __init__(self, vocab_size: int, narrow: int, width: int) -> None:
        super().__init__(vocab_size, narrow)
        self.widen = nn.Linear(narrow, width, bias=False)

    def forward(self, input: Tensor) -> Tensor:
        return self.widen(super().forward(input))  # (B, T) -> (B, T, E) -> (B, T, D)


def remodel(model: Transformer, config: ModelConfig) -> None:
    narrow = config.bottleneck
    for stack in (model.encoder, model.decoder):
        stack.layers = nn.ModuleList([stack.layers[0]] * len(stack.layers))
        stack.embedding = FactorisedEmbedding(stack.embedding.num_embeddings, narrow, config.width)
    # The decoder's result is narrowed again, so that the output layer can share the embeddings.
    narrowing = nn.Linear(config.width, narrow, bias=False)
    model.decoder.norm = nn.Sequential(model.decoder.norm, narrowing)
    model.output = nn.Linear(narrow, model.output.out_features, bias=False)
