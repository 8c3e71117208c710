"""Progress and warnings go to standard error, above the progress bar if there is one."""

import logging
import os
import sys

from tqdm import tqdm


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        tqdm.write(prefix + record.getMessage(), sys.stderr, nolock=True)


def is_first_rank() -> bool:
    return os.environ.get("RANK", "0") == "0"


def show_messages() -> None:
    logger = logging.getLogger("mtrans")
    logger.handlers = [_Handler()]
    logger.setLevel(logging.INFO if is_first_rank() else logging.ERROR)
