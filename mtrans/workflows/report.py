"""Translate a held-out set with each model, and write one page that compares them."""

import logging
import os
import re
from collections.abc import Sequence
from pathlib import Path

from mtrans import files
from mtrans.errors import UserError
from mtrans.pages.markup import as_page
from mtrans.pages.quality import example_sections, score_sections
from mtrans.pages.run import Run, Setting
from mtrans.pages.training import training_sections
from mtrans.pages.verdict import by_held_out_text, verdict
from mtrans.store.saved import SavedModel
from mtrans.store.tensors import count_parameters
from mtrans.translation.attention_maps import attention_maps
from mtrans.translation.translator import Translator
from mtrans.workflows.evaluate import read_split
from mtrans.workflows.score import Paths, as_list

log = logging.getLogger(__name__)

_MAPS = 2
_MAP_TOKENS = 11  # long enough to show reordering, and short enough to fit the page
_SEED_IN_NAME = re.compile(r"[-_./\\ ]*(seed)?[-_=]?\d+$")


def report(
    models: Paths, out: str | Path = "report.html", *, split: str = "val", device: str = "auto"
) -> Path:
    """Returns the page's path. Models with the same held-out text are tested against the first."""
    loaded = [SavedModel.load(model).require_translation() for model in as_list(models)]
    if not loaded:
        raise UserError("Name at least one model.")
    if Path(out).suffix.lower() not in (".html", ".htm"):
        raise UserError(f"{out}: the report is a web page, so end its name with .html.")
    texts = [read_split(saved, split) for saved in loaded]
    with files.atomic_file(Path(out)) as file:
        runs = [run_of(saved, *text, device) for saved, text in zip(loaded, texts, strict=True)]
        file.write(page_of(_grouped(runs), split))
    return Path(out)


def page_of(settings: Sequence[Setting], split: str) -> bytes:
    groups = by_held_out_text(settings)
    return as_page(
        "mtrans report",
        *(verdict(group, split) for group in groups),
        *(part for group in groups for part in score_sections(group, split)),
        *training_sections(settings),
        *(part for group in groups for part in example_sections(group)),
    ).encode(errors="replace")


def run_of(saved: SavedModel, sources: list[str], references: list[str], device: str) -> Run:
    log.info("Translating with %s", saved.path)
    translator = Translator.load(saved.path, device=device, engine="torch")
    lengths = [len(ids) for ids in saved.tokenizers.source.encode(sources)]
    shown = sorted(range(len(sources)), key=lambda i: abs(lengths[i] - _MAP_TOKENS))[:_MAPS]
    return Run(
        saved=saved,
        settings=(saved.folder.read_config() if saved.config.training else saved.config).flat(),
        parameters=count_parameters(saved.folder.weights),
        log=saved.history(),
        sources=sources,
        source_lengths=lengths,
        references=references,
        translations=translator.translate(sources),
        maps=attention_maps(saved, translator, [sources[i] for i in shown])[:_MAPS],
    )


def _grouped(runs: Sequence[Run]) -> list[Setting]:
    groups: list[list[Run]] = []
    for run in runs:
        if own := [g for g in groups if all(_is_another_seed(run, other) for other in g)]:
            own[0].append(run)
        else:
            groups.append([run])

    paths = {run: run.saved.path.resolve() for run in runs}
    top = os.path.commonpath([path.parent for path in paths.values()])
    names = [[os.path.relpath(paths[run], top) for run in group] for group in groups]
    stems = [{_SEED_IN_NAME.sub("", name) for name in own} if own[1:] else {*own} for own in names]
    short = [own.pop() if len(own) == 1 else "" for own in stems]
    return [
        Setting(name if name and short.count(name) == 1 else ", ".join(each), number, group)
        for number, (name, each, group) in enumerate(zip(short, names, groups, strict=True))
    ]


def _is_another_seed(run: Run, other: Run) -> bool:
    def rest(run: Run) -> object:
        made = run.saved.manifest
        origins = made.data, made.parent_sha256, made.edits, made.processes
        return run.settings | {"training.seed": None}, origins, run.sources, run.references

    return run.seed != other.seed and rest(run) == rest(other)
