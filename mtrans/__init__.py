"""Train a Transformer translation model from scratch, score it and translate with it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Imported on first use, so that `mtrans --help` does not wait for torch.
_MODULES = {
    "Translator": "translation.translator",
    "UserError": "errors",
    "align": "workflows.align",
    "compare": "workflows.compare",
    "distill": "workflows.distill",
    "evaluate": "workflows.evaluate",
    "export": "workflows.export",
    "import_model": "workflows.importing",
    "info": "workflows.info",
    "load_config": "config.loading",
    "prepare": "workflows.prepare",
    "pretrain": "workflows.train",
    "report": "workflows.report",
    "rescore": "workflows.rescore",
    "score": "workflows.score",
    "train": "workflows.train",
    "translate": "workflows.translate",
    "translate_document": "workflows.translate_document",
}
__all__ = list(_MODULES)

if TYPE_CHECKING:
    from mtrans.config.loading import load_config as load_config
    from mtrans.errors import UserError as UserError
    from mtrans.translation.translator import Translator as Translator
    from mtrans.workflows.align import align as align
    from mtrans.workflows.compare import compare as compare
    from mtrans.workflows.distill import distill as distill
    from mtrans.workflows.evaluate import evaluate as evaluate
    from mtrans.workflows.export import export as export
    from mtrans.workflows.importing import import_model as import_model
    from mtrans.workflows.info import info as info
    from mtrans.workflows.prepare import prepare as prepare
    from mtrans.workflows.report import report as report
    from mtrans.workflows.rescore import rescore as rescore
    from mtrans.workflows.score import score as score
    from mtrans.workflows.train import pretrain as pretrain
    from mtrans.workflows.train import train as train
    from mtrans.workflows.translate import translate as translate
    from mtrans.workflows.translate_document import translate_document as translate_document


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'mtrans' has no attribute {name!r}")
    return getattr(import_module(f"mtrans.{_MODULES[name]}"), name)
