"""The models behind data.teacher and data.back_translation."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from time import monotonic

from mtrans import files
from mtrans.config.schema import DataConfig, Synthetic
from mtrans.errors import UserError
from mtrans.languages import Direction, listed
from mtrans.store.saved import SavedModel

log = logging.getLogger(__name__)
_REPORT_SECONDS = 30


def describe_models(data: DataConfig) -> list[object]:
    """Checks each model's direction, and returns all that its translations depend on."""
    described: list[object] = []
    for key, given in (("teacher", data.teacher), ("back_translation", data.back_translation)):
        if given:
            saved = _model(key, given, data.directions)
            own = saved.config
            texts = [files.sha256(files.require_file(Path(path))) for path in given.text]
            # Later keys are listed only if they are set, so that runs from before them resume.
            unset = {"mend", "coverage"} - own.decoding.model_dump(exclude_defaults=True).keys()
            search = own.decoding.model_dump(exclude=unset)
            described.append([key, files.sha256(saved.folder.weights), search, texts])
            if given.tagged is not None:
                described.append(given.tagged)
            if saved.require_own_code() and saved.code_difference:
                described.append(saved.code_difference)
    return described


def _model(key: str, given: Synthetic, directions: Sequence[Direction]) -> SavedModel:
    """Towards the one of a run's directions that it serves."""
    saved = SavedModel.load(given.model)
    wanted = [each if key == "teacher" else each.reversed() for each in directions]
    found = [own for own in saved.directions if own[:2] in [each[:2] for each in wanted]]
    if not found:
        raise UserError(
            f"{given.model} translates {listed(saved.directions)}, but data.{key} needs a model "
            f"that translates {' or '.join(map(str, wanted))}."
        )
    if found[1:]:
        raise UserError(
            f"{given.model} translates {listed(found)}, so the language of data.{key}.text is "
            "unclear. "
            "Make the pairs with `mtrans translate`, and list them in data.train with "
            "`back_translated: true`."
        )
    return saved.one(found[0].source, found[0].target)


def with_own_models(each: Sequence[DataConfig]) -> list[DataConfig]:
    """Of several directions, only one is back-translated. Its pairs are tagged by default."""
    if not (given := each[0].back_translation):
        return list(each)
    served = _model("back_translation", given, [data.direction for data in each]).direction
    own = given.model_copy(update={"tagged": len(each) > 1} if given.tagged is None else {})
    return [
        data.model_copy(
            update={"back_translation": own if data.direction == served.reversed() else None}
        )
        for data in each
    ]


def translations(
    given: Synthetic, lines: Iterable[str], each: Sequence[DataConfig], device: str
) -> Iterator[str]:
    from mtrans.conversion.fastest import fastest_translator  # late: it imports torch

    key = "back_translation" if any(data.back_translation is given for data in each) else "teacher"
    saved = _model(key, given, [data.direction for data in each])
    translator, reported = fastest_translator(saved, device), monotonic()
    log.info("Translating with %s (%s)", given.model, translator.engine)
    for done, result in enumerate(translator.results(lines), 1):
        yield result.text
        if monotonic() - reported >= _REPORT_SECONDS:
            reported = monotonic()
            log.info(f"{done:,} lines are translated")
