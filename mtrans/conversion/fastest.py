"""The fastest way to run a model, whether or not it has been exported."""

from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from mtrans.conversion.shortlist import write_shortlist
from mtrans.devices import pick_device
from mtrans.errors import UserError
from mtrans.store.saved import SavedModel
from mtrans.translation.coverage import WithCoverage
from mtrans.translation.engines.choice import load_engine
from mtrans.translation.engines.engine import Engine
from mtrans.translation.translator import Translator


def fastest_engine(saved: SavedModel, device: str, shortlist: bool = False) -> Engine:
    """On a CPU, with int8 if the model can be exported. Its folder is left as it is."""
    if pick_device(device).type == "cpu":
        from mtrans.conversion.check import checked_export  # late: a GPU needs no CTranslate2

        with suppress(UserError), TemporaryDirectory() as scratch:  # the engine reads it at once
            if shortlist and saved.lexical_table:
                write_shortlist([saved.lexical_table], saved.tokenizers, Path(scratch))
            engine, _ = checked_export(saved, Path(scratch), int8=True, sentences=10)
            return WithCoverage(engine, saved.lexical_table)
    return load_engine([saved.require_translation()], "torch", device)


def fastest_translator(saved: SavedModel, device: str) -> Translator:
    own = saved.tokenizers, saved.direction, saved.config.decoding, saved.manifest.max_length
    return Translator(fastest_engine(saved, device), *own)
