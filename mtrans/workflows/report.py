"""Score each model on a held-out set, and write one page that compares them."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from mtrans import files
from mtrans.data.held_out import Split
from mtrans.errors import UserError
from mtrans.files import Paths
from mtrans.languages import listed
from mtrans.metrics import Counts
from mtrans.pages.markup import as_page
from mtrans.pages.quality import example_sections, score_sections
from mtrans.pages.run import Setting
from mtrans.pages.training import training_sections
from mtrans.pages.verdict import by_held_out_text, verdict
from mtrans.store.own_code import SWITCH, is_other_code_allowed
from mtrans.store.saved import SavedModel, load_all
from mtrans.store.scores import digest_of_set, stored_counts
from mtrans.workflows.evaluate import read_split, split_names
from mtrans.workflows.report_runs import grouped, run_of

REPORT_BEGINNING = rb"<!doctype html>\n.*<title>mtrans report</title>"
_BEGINNING_BYTES = 10_000


def report(
    models: Paths,
    out: str | Path = "report.html",
    *,
    split: str = "val",
    source: str | None = None,
    target: str | None = None,
    device: str = "auto",
) -> Path:
    """Returns the page's path. Models with the same held-out text are tested against the first."""
    loaded = [view for saved in load_all(models) for view in _views(saved, split, source, target)]
    _require_free(out := Path(out), loaded)
    groups = _by_held_out_text(loaded, split)
    stored = [_stored_counts(group, text, split) for text, group in groups]
    with files.atomic_file(out) as file:
        runs = [
            run_of(saved, text, device, greedy=bool(counts), stored=counts.get(saved.path))
            for (text, group), counts in zip(groups, stored, strict=True)
            for saved in group
        ]
        file.write(page_of(grouped(runs), split))
    return out


def _views(
    saved: SavedModel, split: str, source: str | None, target: str | None
) -> list[SavedModel]:
    """Each direction is shown as a model of its own would be."""
    views = saved.each(source, target)
    return [view for view in views if split in split_names(view)] or views


def holds_other_than(path: Path, beginning: bytes) -> bool:
    """Whether there is a file to lose, one that does not begin as the pattern says."""
    if not path.is_file():
        return path.is_dir()
    with path.open("rb") as file:
        start = file.read(_BEGINNING_BYTES)
    return bool(start) and not re.match(beginning, start)


def _require_free(out: Path, models: Sequence[SavedModel]) -> None:
    if out.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"{out}: the report is a web page, so end its name with .html.")
    if holds_other_than(out, REPORT_BEGINNING):
        raise UserError(f"{out} exists and is not an mtrans report. Give -o another name.")
    for saved in models:  # a new file in tokenizer/ or ct2/ would fail their checksums
        if out.resolve().is_relative_to(saved.path.resolve()):
            raise UserError(
                f"{out} is inside the model {saved.path}, and a report quotes the corpus. "
                "Give -o a name outside it."
            )


def _by_held_out_text(
    models: Sequence[SavedModel], split: str
) -> list[tuple[Split, list[SavedModel]]]:
    """An imported model has none, so it is scored on each text in its languages."""
    texts = [read_split(saved, split) if saved.config.training else None for saved in models]
    groups = []
    for text in {digest_of_set(*text): text for text in texts if text}.values():
        way = models[texts.index(text)].direction
        fitting = (
            saved
            for saved, own in zip(models, texts, strict=True)
            if own == text or (not own and way.is_same(saved.direction))
        )
        groups.append((text, list(fitting)))
    for saved in models:
        if not any(saved.path == other.path for _, group in groups for other in group):
            own = [other.direction for other in models if other.path == saved.path]
            raise UserError(
                f"{saved.path} is imported, and has no held-out text. Name a model beside it that "
                f"was trained on {listed(own)}, or score it with `mtrans evaluate "
                f"{shlex.quote(str(saved.path))} --data FILE`."
            )
    return groups


def _stored_counts(models: Sequence[SavedModel], text: Split, split: str) -> dict[Path, Counts]:
    """Of those that must not be run, because the code at hand is not theirs."""
    found = {}
    for saved in models:
        if saved.code_difference and not is_other_code_allowed():
            if not (counts := stored_counts(saved, *text)):
                raise UserError(
                    f"{saved.path} {saved.code_difference}, and it has no stored scores on this "
                    f"text ({split}). A run stores those of its own val. Put its code back, or set "
                    f"{SWITCH}=1 to run it through this code on purpose."
                )
            found[saved.path] = counts
    return found


def page_of(settings: Sequence[Setting], split: str) -> bytes:
    groups = by_held_out_text(settings)
    once_each = {setting.number: setting for setting in settings}
    return as_page(
        "mtrans report",
        *(verdict(group, split) for group in groups),
        *(part for group in groups for part in score_sections(group, split)),
        *training_sections(list(once_each.values())),
        *(part for group in groups for part in example_sections(group)),
    ).encode(errors="replace")
