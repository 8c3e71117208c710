"""The models behind data.teacher and data.back_translation."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from time import monotonic

from mtrans import files
from mtrans.config.schema import DataConfig, Synthetic
from mtrans.errors import UserError
from mtrans.store.saved import SavedModel

log = logging.getLogger(__name__)
_REPORT_SECONDS = 30


def describe_models(data: DataConfig) -> list[object]:
    """Checks each model's direction, and returns all that its translations depend on."""
    described: list[object] = []
    for key, given, wanted in (
        ("teacher", data.teacher, data.direction),
        ("back_translation", data.back_translation, data.direction.reversed()),
    ):
        if given:
            saved = SavedModel.load(given.model)
            own = saved.config
            if own.data.direction != wanted:
                raise UserError(
                    f"{given.model} translates {own.data.direction}, but data.{key} needs a model "
                    f"that translates {wanted}."
                )
            texts = [files.sha256(files.require_file(Path(path))) for path in given.text]
            # Later keys are listed only if they are set, so that runs from before them resume.
            unset = {"mend", "coverage"} - own.decoding.model_dump(exclude_defaults=True).keys()
            search = own.decoding.model_dump(exclude=unset)
            described.append([key, files.sha256(saved.folder.weights), search, texts])
            if saved.require_own_code() and saved.code_difference:
                described.append(saved.code_difference)
    return described


def translations(given: Synthetic, lines: Iterable[str], device: str) -> Iterator[str]:
    from mtrans.conversion.fastest import fastest_translator  # late: it imports torch

    translator, reported = fastest_translator(SavedModel.load(given.model), device), monotonic()
    log.info("Translating with %s (%s)", given.model, translator.engine)
    for done, result in enumerate(translator.results(lines), 1):
        yield result.text
        if monotonic() - reported >= _REPORT_SECONDS:
            reported = monotonic()
            log.info(f"{done:,} lines are translated")
