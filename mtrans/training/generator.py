import threading

import numpy as np


class _Generator(threading.local):
    """Each thread draws from its own generator, so that timing cannot change what it gets."""

    def __init__(self) -> None:
        self.random = np.random.default_rng(0)


generator = _Generator()
