"""Translate a held-out set with each model, and write one page that compares them."""

import json
import logging
from collections.abc import Sequence
from pathlib import Path

from mtrans import files
from mtrans.errors import UserError
from mtrans.lines import read_lines
from mtrans.pages.markup import as_page
from mtrans.pages.quality import quality_sections
from mtrans.pages.run import Run
from mtrans.pages.training import training_sections
from mtrans.store.saved import SavedModel
from mtrans.store.tensors import count_parameters
from mtrans.translation.attention_maps import attention_maps
from mtrans.translation.translator import Translator
from mtrans.workflows.evaluate import read_split

log = logging.getLogger(__name__)

_MAPS = 2
_MAP_TOKENS = 11  # long enough to show reordering, and short enough to fit the page


def report(
    models: str | Path | Sequence[str | Path],
    out: str | Path = "report.html",
    *,
    split: str = "val",
    device: str = "auto",
) -> Path:
    """Returns the page's path. Models with the same held-out text are tested against the first."""
    loaded = [SavedModel.load(m) for m in ([models] if isinstance(models, str | Path) else models)]
    if not loaded:
        raise UserError("Name at least one model.")
    if Path(out).suffix.lower() not in (".html", ".htm"):
        raise UserError(f"{out}: the report is a web page, so end its name with .html.")
    texts = [read_split(saved, split) for saved in loaded]
    names = [saved.path.resolve().name for saved in loaded]
    if len(set(names)) < len(names):
        names = [str(saved.path) for saved in loaded]

    with files.atomic_file(Path(out)) as file:
        runs = [
            _run(saved, name, number, *text, device)
            for number, (saved, name, text) in enumerate(zip(loaded, names, texts, strict=True))
        ]
        groups: dict[object, list[Run]] = {}
        for run in runs:
            groups.setdefault((*run.sources, *run.references), []).append(run)
        quality = [part for group in groups.values() for part in quality_sections(group, split)]
        page = as_page("mtrans report", *training_sections(runs), *quality)
        file.write(page.encode(errors="replace"))
    return Path(out)


def _run(
    saved: SavedModel,
    name: str,
    number: int,
    sources: list[str],
    references: list[str],
    device: str,
) -> Run:
    log.info("Translating with %s", saved.path)
    translator = Translator.load(saved.path, device=device, engine="torch")
    lengths = [len(ids) for ids in saved.tokenizers.source.encode(sources)]
    shown = sorted(range(len(sources)), key=lambda i: abs(lengths[i] - _MAP_TOKENS))[:_MAPS]
    return Run(
        name=name,
        number=number,
        config=saved.folder.read_config() if saved.config.training else saved.config,
        parameters=count_parameters(saved.folder.weights),
        log=_read_log(saved),
        sources=sources,
        source_lengths=lengths,
        references=references,
        translations=translator.translate(sources),
        maps=attention_maps(saved, translator, [sources[i] for i in shown])[:_MAPS],
    )


def _read_log(saved: SavedModel) -> list[dict]:
    try:
        return [json.loads(line) for line in read_lines(saved.folder.metrics) if line]
    except (UserError, ValueError):
        log.warning("%s is missing or damaged, so this model has no curves.", saved.folder.metrics)
        return []
