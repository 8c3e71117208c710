"""Train a Transformer translation model from scratch, score it and translate with it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"
__all__ = [
    "Translator",
    "UserError",
    "compare",
    "distill",
    "evaluate",
    "export",
    "import_model",
    "info",
    "load_config",
    "prepare",
    "pretrain",
    "report",
    "score",
    "train",
    "translate",
    "translate_document",
]

# Imported on first use, so that `mtrans --help` does not wait for torch.
_MODULES = {
    "Translator": "translation.translator",
    "UserError": "errors",
    "compare": "workflows.compare",
    "distill": "workflows.distill",
    "evaluate": "workflows.evaluate",
    "export": "workflows.export",
    "import_model": "workflows.importing",
    "info": "workflows.info",
    "load_config": "config.loading",
    "prepare": "workflows.prepare",
    "pretrain": "workflows.pretrain",
    "report": "workflows.report",
    "score": "workflows.score",
    "train": "workflows.train",
    "translate": "workflows.translate",
    "translate_document": "workflows.translate_document",
}

if TYPE_CHECKING:
    from mtrans.config.loading import load_config
    from mtrans.errors import UserError
    from mtrans.translation.translator import Translator
    from mtrans.workflows.compare import compare
    from mtrans.workflows.distill import distill
    from mtrans.workflows.evaluate import evaluate
    from mtrans.workflows.export import export
    from mtrans.workflows.importing import import_model
    from mtrans.workflows.info import info
    from mtrans.workflows.prepare import prepare
    from mtrans.workflows.pretrain import pretrain
    from mtrans.workflows.report import report
    from mtrans.workflows.score import score
    from mtrans.workflows.train import train
    from mtrans.workflows.translate import translate
    from mtrans.workflows.translate_document import translate_document


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'mtrans' has no attribute {name!r}")
    return getattr(import_module(f"mtrans.{_MODULES[name]}"), name)
