"""The fastest way to run a model, whether or not it has been exported."""

from pathlib import Path
from tempfile import TemporaryDirectory

from mtrans.config import kinds
from mtrans.conversion.check import compare, sources_to_check
from mtrans.conversion.convert import convert
from mtrans.devices import pick_device
from mtrans.model_dir import ModelDir
from mtrans.text import vocabulary
from mtrans.translation.engines.ct2 import Ct2Engine
from mtrans.translation.engines.pytorch import TorchEngine, load_model
from mtrans.translation.translator import Translator


def fastest_translator(model: str | Path, device: str) -> Translator:
    """On a CPU, with int8 if the architecture allows. The model's folder is left as it is."""
    folder = ModelDir.open(model)
    config = folder.read_config()
    if pick_device(device).type != "cpu" or kinds.unable(config.model, "exports"):
        return Translator.load(model, device=device, engine="torch")
    tokenizers = vocabulary.load(folder.tokenizer)
    network = load_model(folder, config.model, tokenizers.sizes).eval()
    with TemporaryDirectory() as scratch:  # the engine reads all of it at once
        convert(network, config.model, tokenizers, Path(scratch), int8=True)
        engine = Ct2Engine(Path(scratch), tokenizers, lambda: TorchEngine(network))
        found = compare(engine, network, sources_to_check(folder, tokenizers.source)[:10])
    if not found.is_close(int8=True):
        return Translator.load(model, device=device, engine="torch")
    max_length = folder.read_manifest().max_length
    return Translator(engine, tokenizers, config, max_length, engine_name=engine.name)
