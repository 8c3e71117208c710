"""Train each combination of some settings with several seeds, and say which differences hold."""

import csv
import io
import logging
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from mtrans import files
from mtrans.config.loading import load_config
from mtrans.config.schema import Config
from mtrans.config.showing import shown
from mtrans.errors import UserError
from mtrans.formats.table_columns import as_text
from mtrans.pages.run import Setting
from mtrans.pages.verdict import Difference, by_held_out_text, differences
from mtrans.store.folder import ModelDir
from mtrans.store.own_code import difference_in_words, edits_of
from mtrans.store.saved import SavedModel
from mtrans.training.loss import Objective
from mtrans.training.step import Step
from mtrans.workflows import fine_tuning
from mtrans.workflows.auto import as_before
from mtrans.workflows.evaluate import read_split
from mtrans.workflows.report import REPORT_BEGINNING, holds_other_than, page_of
from mtrans.workflows.report_runs import run_of
from mtrans.workflows.train import train

log = logging.getLogger(__name__)
Named = str | Path | Config
_MOST_RUNS = 1000
_RESULTS_BEGINNING = rb"setting,.*,verdict,folder(,tokens_per_second)?\r?\n"


@dataclass(frozen=True)
class Results:
    folder: Path
    rows: list[dict[str, Any]]  # those of results.csv: one for each run

    def __str__(self) -> str:
        lines = [["", "seeds", "val BLEU", "spread", "difference", ""]]
        for row in {row["setting"]: row for row in self.rows}.values():
            seeds = sum(other["setting"] == row["setting"] for other in self.rows)
            forms = {"mean": ".2f", "spread": ".2f", "difference": "+.2f"}
            figures = ["" if row[k] is None else f"{row[k]:{form}}" for k, form in forms.items()]
            lines.append([row["setting"], str(seeds), *figures, row["verdict"]])
        width = max(len(line[0]) for line in lines)
        form = "{:{width}}  {:>5}  {:>8}  {:>6}  {:>10}  {}"
        return "\n".join(form.format(*line, width=width).rstrip() for line in lines)


def compare(
    configs: Named | Sequence[Named] | Mapping[str, Named],
    out: str | Path,
    *,
    vary: Mapping[str, Sequence[Any]] | None = None,
    seeds: int = 3,
    overwrite: bool = False,
    init: str | Path | None = None,
) -> Results:
    """Finished runs in `out` are kept, and unfinished ones go on. Seeds count from the config's."""
    out, chosen = Path(out), _combinations(_named(configs), vary or {}, init)
    if not 1 <= seeds * len(chosen) <= _MOST_RUNS:
        raise UserError(f"A comparison has 1 to {_MOST_RUNS:,} runs, not {seeds * len(chosen):,}.")
    _require_free(out)
    if os.environ.get("WORLD_SIZE", "1") != "1":
        raise UserError("A comparison runs in one process. Start it without torchrun.")

    # Seed by seed, so that a machine's drift falls on all settings alike.
    order = [(name, chosen[name].training.seed + i) for i, name in product(range(seeds), chosen)]
    places = {(name, seed): out / _folder_name(name) / f"seed-{seed}" for name, seed in order}
    for folder in places.values():
        if not overwrite and ModelDir(folder).weights.exists():
            _require_same_code(SavedModel.load(folder))
    models: dict[str, list[Path]] = {name: [] for name in chosen}
    for number, ((name, seed), folder) in enumerate(places.items(), 1):
        log.info("Run %d of %d: %s, seed %d", number, len(places), name, seed)
        config = load_config(chosen[name], {"training.seed": seed})
        # The first run alone would pay for preparing and compiling, or gain by a second budget.
        alike: dict[str, Any] = {"count_setup": False, "may_refit": False}
        train(config, folder, resume=not overwrite, overwrite=overwrite, init=init, **alike)
        run = ModelDir(folder)  # one that is kept may be asked for another beam
        run.write_config(as_before(config, run.read_config()))
        models[name].append(folder)

    settings = []
    for number, (name, folders) in enumerate(models.items()):
        device, loaded = chosen[name].training.device, map(SavedModel.load, folders)
        runs = [run_of(saved, read_split(saved, "val"), device) for saved in loaded]
        settings.append(Setting(name, number, runs))
    rows = [row for group in by_held_out_text(settings) for row in _rows(group, vary or {})]
    files.write_atomically(out / "results.csv", _as_csv(rows))
    files.write_atomically(out / "report.html", page_of(settings, "val"))
    return Results(out, rows)


def _require_free(out: Path) -> None:
    advice = "Give the comparison a folder of its own."
    if out.is_file() or ModelDir(out).manifest_file.exists():
        raise UserError(f"{out} is a file or a model. {advice}")
    results, page = out / "results.csv", out / "report.html"
    if holds_other_than(results, _RESULTS_BEGINNING):
        raise UserError(f"{results} is not as a comparison wrote it. {advice}")
    is_alone = page.exists() and not (results.exists() or any(out.glob("*/seed-*/manifest.json")))
    if is_alone or holds_other_than(page, REPORT_BEGINNING):
        raise UserError(f"{page} is not a comparison's report. {advice}")


def _require_same_code(kept: SavedModel) -> None:
    """The runs that are still to come would be averaged with it, or tested against it."""
    difference = kept.code_difference
    if (then := kept.manifest.training_edits) != (now := edits_of(Objective, Step)):
        difference = difference_in_words(then, now)
    if difference:
        raise UserError(
            f"{kept.path} {difference}. Give this comparison another --out, and then compare the "
            "runs of both with `mtrans report`."
        )


def _named(configs: Named | Sequence[Named] | Mapping[str, Named]) -> dict[str, Config]:
    if isinstance(configs, Mapping):
        return {name: load_config(config) for name, config in configs.items()}
    listed = [configs] if isinstance(configs, str | Path | Config) else configs
    return dict(zip(names_of(listed), map(load_config, listed), strict=True))


def names_of(configs: Sequence[Named]) -> list[str]:
    names = ["config" if isinstance(each, Config) else Path(each).stem for each in configs]
    return [f"{name}-{i}" if names.count(name) > 1 else name for i, name in enumerate(names, 1)]


def _combinations(
    configs: dict[str, Config], vary: Mapping[str, Sequence[Any]], init: str | Path | None
) -> dict[str, Config]:
    """By name. All are checked before any trains."""
    if "training.seed" in vary:
        raise UserError("Seeds are not a setting to vary. Give their number, as in --seeds 3.")
    parent, found = SavedModel.load(init) if init else None, dict[str, Config]()
    for (stem, config), *values in product(configs.items(), *vary.values()):
        changes = dict(zip(vary, values, strict=True))
        parts = [stem] if len(configs) > 1 or not vary else []
        parts += [f"{key.split('.', 1)[-1]}={shown(value)}" for key, value in changes.items()]
        name = " ".join(parts)
        config = load_config(config, changes)
        config = fine_tuning.config_for(parent, config, vary) if parent else config
        if config.data.mono:
            raise UserError("Pre-training has no BLEU. Compare the runs that follow it: --init.")
        if config.data.directions[1:]:
            raise UserError(
                "compare takes one direction. Train each model, and give them to `mtrans report`."
            )
        for other in found:
            if config.flat() == found[other].flat() or _folder_name(name) == _folder_name(other):
                raise UserError(f"{other} and {name} are the same. Leave one of them out.")
        found[name] = config
    return found


def _folder_name(name: str) -> str:
    return re.sub(r"[^\w=.+-]+", "_", name).lstrip(".")


def _rows(settings: Sequence[Setting], vary: Mapping[str, object]) -> Iterator[dict[str, Any]]:
    """For settings with the same held-out text, each against the first."""
    found: list[Difference | None] = [None, *differences(settings)]
    for setting, difference in zip(settings, found, strict=True):
        for run in setting.runs:
            scores = run.scores
            yield {
                "setting": setting.name,
                **{key: shown(run.settings[key]) for key in vary if key in run.settings},
                "seed": run.seed,
                "bleu": scores.bleu.value,
                "bleu_lc_tok": scores.bleu_lc_tok.value,
                "chrf": scores.chrf.value,
                "parameters": run.parameters,
                "steps": run.last("step"),
                "seconds": run.last("seconds"),
                "mean": setting.mean,
                "spread": setting.spread,
                "against": difference and difference.base.name,
                "difference": difference and difference.size,
                "p": difference and difference.p,
                "verdict": difference.test if difference else "the base",
                "folder": f"{run.saved.path.parent.name}/{run.saved.path.name}",
                "tokens_per_second": run.tokens_per_second,
            }


def _as_csv(rows: list[dict[str, Any]]) -> str:
    def cell(value: object) -> object:
        if isinstance(value, float):
            return f"{value:.6g}"
        return as_text(value) if isinstance(value, str) else value

    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerows([rows[0], *(map(cell, row.values()) for row in rows)])
    return text.getvalue()
