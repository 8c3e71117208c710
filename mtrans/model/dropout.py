from torch import nn


class Dropout(nn.Dropout):
    """One whose rate `training.dropout_epochs` brings in slowly. An nn.Dropout keeps its own."""

    def __init__(self, rate: float) -> None:
        super().__init__(rate)
        self.full_rate = rate
