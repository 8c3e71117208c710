"""What the commands that train share: their options, the config from those, and what comes next."""

import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mtrans.cli.options import Columns, Device, Encoding, given, option, split_columns
from mtrans.errors import Interrupted, UserError

if TYPE_CHECKING:
    from mtrans.config.schema import Config

Source = Annotated[
    str | None, option("--from", metavar="LANG", help="The source language, or several: de,fr.")
]
Target = Annotated[
    str | None, option("--to", metavar="LANG", help="The target language, or several: de,fr.")
]
_DATA = (
    "TSV, CSV, JSON, TMX, PO, MO, XLIFF or a folder of them; or a source and then its translation: "
    "aligned text files, locale files, documents or folders. May be repeated."
)
_SECTIONS = {"data": "train source target encoding", "training": "minutes steps seed device"}


def corpus_options(
    data: Annotated[list[str] | None, option(metavar="PATH", help=_DATA)] = None,
    source: Source = None,
    target: Target = None,
    columns: Columns = None,
    encoding: Encoding = None,
    settings: Annotated[
        list[str] | None,
        option("--set", metavar="KEY=VALUE", help="Change a setting, as in model.dropout=0.2."),
    ] = None,
) -> None: ...


def run_options(
    out: Annotated[Path | None, option(metavar="DIR", help="By default runs/CONFIG.")] = None,
    minutes: Annotated[float | None, option(metavar="N", help="For the whole command.")] = None,
    steps: Annotated[int | None, option(metavar="N", help="Or take this many steps.")] = None,
    seed: Annotated[int | None, option(metavar="N", help="Of weights, order and dropout.")] = None,
    device: Device = None,
    resume: Annotated[bool, option("--resume", help="Go on with the run, if it exists.")] = False,
    overwrite: Annotated[bool, option("--overwrite", help="Replace the run in DIR.")] = False,
    init: Annotated[Path | None, option(metavar="MODEL", help="Fine-tune this model.")] = None,
) -> None: ...


def config_from(name: str, chosen: dict[str, Any], resumed: Path | None = None) -> "Config":
    """With all that the options change. Only here is it known which keys were asked for by name."""
    from mtrans.config import strict_yaml
    from mtrans.data.readers import as_corpora
    from mtrans.store.saved import SavedModel
    from mtrans.workflows.resuming import as_begun

    corpora = as_corpora(chosen["data"] or [], split_columns(chosen["columns"]), chosen["encoding"])
    flags, asked = given(train=corpora or None, **chosen), []
    for setting in chosen["settings"] or []:
        key, equals, value = setting.partition("=")
        if not equals:
            raise UserError(f"--set {setting}: write KEY=VALUE, as in model.dropout=0.2.")
        asked.append((key.strip(), strict_yaml.parse(value, f"--set {key}")))
    for section, keys in _SECTIONS.items():
        asked += [(f"{section}.{key}", flags[key]) for key in keys.split() if key in flags]
    overrides: dict[str, Any] = {}
    for key, value in asked:
        if overrides.setdefault(key, value) not in [value]:  # `in` takes NaN for itself
            raise UserError(f"{key} is given twice, as {overrides[key]} and as {value}.")
    config = as_begun(name, overrides, resumed)
    if init := chosen.get("init"):
        from mtrans.workflows.fine_tuning import config_for

        return config_for(SavedModel.load(init), config, overrides)
    return config


@contextmanager
def a_run(name: str, chosen: dict[str, Any], advice: str = "") -> Iterator[dict[str, Any]]:
    """Yields the arguments of `train`. They are checked before torch is imported."""
    started = monotonic()
    from mtrans.config.names import default_folder, recipe_name

    out = chosen["out"] or default_folder(name)
    config = config_from(name, chosen, resumed=out if chosen["resume"] else None)
    how = {key: chosen[key] for key in ("resume", "overwrite", "init")}
    with telling_how_to_go_on(f"The run so far is in {out}"):
        yield {"config": config, "out": out, "recipe": recipe_name(name), "started": started} | how
    advice = advice or f"Score it with: mtrans evaluate {shlex.quote(str(out))}"
    tell(f"The model is in {out}. {advice}")


@contextmanager
def telling_how_to_go_on(state: str) -> Iterator[None]:
    try:
        yield
    except Interrupted as stop:
        same = [word for word in sys.argv[1:] if word not in ("--resume", "--overwrite")]
        command = shlex.join(["mtrans", *same, "--resume"])
        if int(os.environ.get("WORLD_SIZE", 1)) > 1:  # one process could not resume it
            command = f"torchrun, with its options as before, -m {command}"
        tell(f"Stopped. {state}. To go on:\n  {command}", sys.stderr)
        raise typer.Exit(128 + stop.signal) from None


def tell(message: object, stream: Any = None) -> None:
    from mtrans.cli.messages import is_first_rank

    if is_first_rank():
        print(message, file=stream)
