"""The Transformer while it learns as BERT does: the output layer reads the encoder."""

from torch import Tensor

from mtrans.config.schema import ModelConfig
from mtrans.model.masks import Rows
from mtrans.model.transformer import Transformer


class EncoderOnly(Transformer):
    """It keeps the idle decoder, so that its weights load as any Transformer's."""

    def __init__(self, model: Transformer, config: ModelConfig, sizes: tuple[int, int]) -> None:
        super().__init__(config, *sizes)
        self.load_state_dict(model.state_dict())
        self.decoder.requires_grad_(False)
        for part in (self.encoder, self.output):  # which may share the decoder's embeddings
            part.requires_grad_(True)

    def states(self, source: Rows, target: Rows) -> Tensor:
        return self.encoder(source)  # (B, S, D)
