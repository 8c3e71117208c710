"""The fastest way to run a model, whether or not it has been exported."""

from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from mtrans.conversion.check import checked_export
from mtrans.devices import pick_device
from mtrans.errors import UserError
from mtrans.store.saved import SavedModel
from mtrans.translation.translator import Translator


def fastest_translator(saved: SavedModel, device: str) -> Translator:
    """On a CPU, with int8 if the model can be exported. Its folder is left as it is."""
    if pick_device(device).type == "cpu":
        with suppress(UserError), TemporaryDirectory() as scratch:  # the engine reads it at once
            engine, _ = checked_export(saved, Path(scratch), int8=True, sentences=10)
            return Translator(engine, saved.tokenizers, saved.config, saved.manifest.max_length)
    return Translator.load(saved.path, device=device, engine="torch")
