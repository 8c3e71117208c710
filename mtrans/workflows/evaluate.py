"""Translate held-out text just as `translate` would, and score it."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mtrans.config.checking import checked
from mtrans.config.schema import Files
from mtrans.data import held_out, multi30k
from mtrans.data.readers import Reading, as_corpora, need_aligning
from mtrans.data.sides import read_set
from mtrans.data.wrong_language import mostly_foreign
from mtrans.errors import UserError
from mtrans.files import Paths, as_list
from mtrans.languages import Direction
from mtrans.metrics import Scorer, Scores
from mtrans.store.saved import SavedModel, load_all
from mtrans.translation.translator import Translator
from mtrans.workflows.evaluate_output import Output
from mtrans.workflows.prepare import held_out_sets
from mtrans.workflows.score import read_parallel

log = logging.getLogger(__name__)
_OF_SAMPLING = {"temperature", "top_k", "top_p"}


def evaluate(
    model: str | Path | Sequence[str | Path],
    splits: str | Sequence[str] = (),
    *,
    source: str | None = None,
    target: str | None = None,
    src: str | Path | None = None,
    ref: Paths | None = None,
    data: Paths = (),
    columns: Sequence[int | str] | None = None,
    encoding: str = "utf-8",
    output: str | Path | None = None,
    metrics: str | Sequence[str] = (),
    tokenize: str | None = None,
    device: str = "auto",
    engine: str = "auto",
    **decoding: Any,
) -> dict[str, Scores]:
    """Scores by set: the splits named, or the corpora in `data`, or `src` and `ref`, or `val`.

    A split is scored in each direction that has it, and then named as `val.en-de` is.
    """
    members = load_all(model)
    views = [members[0].one(source, target)] if src or data else members[0].each(source, target)
    config = views[0].config
    scorers = {v.direction.name: Scorer(v.direction.target, metrics, tokenize) for v in views}
    names = [splits] if isinstance(splits, str) else splits
    corpora = as_corpora(as_list(data), columns, encoding)
    sets: dict[str, Sequence[list[str]]]
    view_of: dict[str, SavedModel] = {}
    reading = Reading(config.data.source, config.data.target, encoding, ("--columns",))
    if src and ref and not names and not corpora:
        sets = _read_sides([src, *as_list(ref)], reading, encoding)
    elif src or ref or (names and corpora):
        raise UserError(
            "Give --split, or --data for a catalogue or table, or both --src and --ref."
        )
    elif corpora:
        sets = _read_corpora([checked(Files, corpus, "--data") for corpus in corpora], reading)
    else:
        sets = {}
        for name in names or ["val"]:
            for view in [view for view in views if name in split_names(view)] or views:
                key = view.split_name(name) if views[1:] else name
                sets[key], view_of[key] = read_split(view, name), view
    for name in sets.keys() - view_of.keys():
        _require_languages(name, sets[name], views[0].direction)
    read = [*filter(None, [src]), *as_list(ref or ()), *as_list(data)]
    folder = Output(Path(output), sets, [Path(path) for path in read]) if output else None
    samples = decoding.get("sample", config.decoding.sample or decoding.keys() & _OF_SAMPLING)
    if samples and engine == "auto":  # the export would hand it on to PyTorch
        engine = "torch"
    loaded = Translator.load_each(model, source=source, target=target, device=device, engine=engine)
    translators, translator = {each.direction.name: each for each in loaded}, loaded[0]
    notice = None  # an export runs none of the model's code
    if translator.engine.startswith("ct2"):
        log.info("Scoring its %s copy. --engine torch scores the original.", translator.engine)
    else:
        told = (f"{each.path} {found}." for each in members if (found := each.require_own_code()))
        notice = " ".join(told) or None
    results = {}
    for name, (sources, *references) in sets.items():
        direction = view_of.get(name, views[0]).direction.name
        translations = translators[direction].translate(sources, **decoding)
        if folder:
            folder.save(name, translations)
        scores = scorers[direction]([translations], references)
        results[name] = replace(scores, engine=translator.engine, notice=notice)
    return results


def _require_languages(name: str, sides: Sequence[list[str]], direction: Direction) -> None:
    """A score against the wrong file would pass for that of a poor model."""
    for number, texts in enumerate(sides):
        role, wanted = ("references", direction.target) if number else ("sources", direction.source)
        if found := mostly_foreign(texts, wanted):
            raise UserError(
                f"{name}: most {role} look like {found}, and the model translates {direction}. "
                "Check the files, their order and --to. To score them as they are, use "
                "`mtrans translate` and then `mtrans score`."
            )


def _read_sides(
    paths: list[str | Path], reading: Reading, encoding: str
) -> dict[str, Sequence[list[str]]]:
    if not need_aligning(*paths):
        return {Path(paths[0]).name: read_parallel(paths, encoding)}
    if paths[2:]:
        raise UserError(f"{paths[0]}: several references go only with plain lines. Give one --ref.")
    return _read_corpora([Files(source=str(paths[0]), target=str(paths[1]))], reading)


def _read_corpora(corpora: list[Files], reading: Reading) -> dict[str, Sequence[list[str]]]:
    """Each is a set of its own, under its file's name, or its path if two names are the same."""
    paths = [Path(files.table or files.source or "") for files in corpora]
    names = [path.absolute().name for path in paths]
    sets: dict[str, Sequence[list[str]]] = {}
    for files, path, name in zip(corpora, paths, names, strict=True):
        pairs = read_set(files, reading, log.warning)
        whole = [pair for pair in pairs if pair.source and pair.target]
        if halves := len(pairs) - len(whole):
            log.warning("%s: pairs with an empty side are left out: %d.", path, halves)
        if (key := name if names.count(name) == 1 else str(path)) in sets:
            raise UserError(f"{path} is given twice. For several references, repeat --ref.")
        sets[key] = [pair.source for pair in whole], [pair.target for pair in whole]
    return sets


def read_split(saved: SavedModel, name: str) -> tuple[list[str], list[str]]:
    sources, references = read_parallel([*_split_paths(saved, name)], "utf-8")
    return sources, references


def split_names(saved: SavedModel) -> list[str]:
    """Its own held-out sets, and the published ones of its corpus."""
    data = saved.config.data
    has_more = data.corpus and multi30k.has(saved.direction)
    published = multi30k.splits(data.source, data.target) if has_more else []
    return list(dict.fromkeys([*saved.split_sizes, *published]))


def _split_paths(saved: SavedModel, name: str) -> Sequence[str | Path]:
    if name in saved.split_sizes:
        return held_out.split_paths(held_out_sets(saved), saved.split_name(name))
    if name in (names := split_names(saved)):
        return multi30k.files(name, *saved.config.data.as_asked).paths
    known = (
        ", ".join(names)
        or "none, so score it with `mtrans evaluate` and --data, or --src and --ref"
    )
    raise UserError(f"{saved.path} has no split {name!r}. Its splits: {known}.")
