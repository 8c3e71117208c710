"""Gather what a report shows of each model, and find the models that differ only in their seed."""

import logging
import os
import re
from collections.abc import Sequence
from contextlib import suppress

from mtrans import metrics
from mtrans.data.held_out import Split
from mtrans.errors import UserError
from mtrans.pages.run import Run, Setting
from mtrans.store.saved import SavedModel
from mtrans.store.scores import digest_of_set
from mtrans.store.tensors import count_parameters
from mtrans.translation.attention_maps import attention_maps
from mtrans.translation.scoring import GREEDY, scored
from mtrans.translation.translator import Translator
from mtrans.workflows.evaluate import read_split

log = logging.getLogger(__name__)

_MAPS = 2
_MAP_TOKENS = 11  # long enough to show reordering, and short enough to fit the page
_SEED_IN_NAME = re.compile(r"[-_./\\ ]*(seed)?[-_=]?\d+$")


def run_of(
    saved: SavedModel,
    text: Split,
    device: str,
    greedy: bool = False,
    stored: metrics.Counts | None = None,
) -> Run:
    """With `stored` counts, the model is not run."""
    sources, references = text
    lengths = [len(ids) for ids in saved.tokenizers.source.encode(sources)]
    translations, maps, counts = list[str](), [], stored or []
    notice: str | None = f"is shown by the scores that its run stored: it {saved.code_difference}"
    if not stored:
        notice = saved.require_own_code()
        log.info("Translating with %s", saved.path)
        source, target, _ = saved.direction
        translator = Translator.load(
            saved.path, source=source, target=target, device=device, engine="torch"
        )
        search = GREEDY if greedy else {}
        translations, counts = scored(translator, sources, references, **search)
        shown = sorted(range(len(sources)), key=lambda i: abs(lengths[i] - _MAP_TOKENS))[:_MAPS]
        maps = attention_maps(saved, translator, [sources[i] for i in shown], **search)[:_MAPS]
    return Run(
        saved=saved,
        settings=(saved.folder.read_config() if saved.config.training else saved.config).flat(),
        parameters=count_parameters(saved.folder.weights),
        log=saved.history(),
        sources=sources,
        source_lengths=lengths,
        references=references,
        validation_set=_validation_set(saved),
        beam=1 if greedy else saved.config.decoding.beam,
        counts=counts,
        translations=translations,
        maps=maps,
        notice=notice,
    )


def _validation_set(saved: SavedModel) -> str:
    if saved.manifest.directions:  # its curves are the mean of them all
        return saved.manifest.splits_sha256 or ""
    with suppress(UserError):
        return digest_of_set(*read_split(saved, "val"))
    return saved.manifest.data


def grouped(runs: Sequence[Run]) -> list[Setting]:
    """Into settings. A model that was scored on several texts has one number for all."""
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
    labels = [
        name if name and short.count(name) == 1 else ", ".join(each)
        for name, each in zip(short, names, strict=True)
    ]
    numbers = list(dict.fromkeys(labels))
    return [
        Setting(label, numbers.index(label), group)
        for label, group in zip(labels, groups, strict=True)
    ]


def _is_another_seed(run: Run, other: Run) -> bool:
    def rest(run: Run) -> object:
        made = run.saved.manifest
        origins = made.data, made.parent_sha256, made.edits, made.training_edits, made.processes
        return run.settings | {"training.seed": None}, origins, run.sources, run.references

    return run.seed != other.seed and rest(run) == rest(other)
