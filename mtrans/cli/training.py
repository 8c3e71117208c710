"""`mtrans prepare`, `mtrans train` and `mtrans distill`."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mtrans.cli.options import Device, Encoding, argument, given, option
from mtrans.errors import Interrupted, UserError

if TYPE_CHECKING:
    from mtrans.config.schema import Config

ConfigName = Annotated[
    str, argument("CONFIG", "A YAML file, or demo, tiny, best, student, base, variants/NAME.")
]
Data = Annotated[
    list[str] | None,
    option(
        metavar="FILE",
        help="Once: a table of pairs (TSV, CSV, JSON Lines, TMX). Twice: source and target files.",
    ),
]
Source = Annotated[str | None, option("--from", metavar="LANG", help="The source language.")]
Target = Annotated[str | None, option("--to", metavar="LANG", help="The target language.")]
Columns = Annotated[
    str | None, option(metavar="A,B", help="The table's source and target, by name or from 1.")
]
Settings = Annotated[
    list[str] | None,
    option("--set", metavar="KEY=VALUE", help="Change a setting, as in model.dropout=0.2."),
]
Out = Annotated[
    Path | None, option(metavar="DIR", help="The model folder; by default runs/CONFIG.")
]
Minutes = Annotated[float | None, option(metavar="N", help="Fit the whole command to this time.")]
Steps = Annotated[int | None, option(metavar="N", help="Or take this many steps.")]
Seed = Annotated[int | None, option(metavar="N", help="Of weights, order and dropout.")]
Resume = Annotated[bool, option("--resume", help="Go on with the run, if there is one.")]
Overwrite = Annotated[bool, option("--overwrite", help="Replace the run in DIR.")]
Init = Annotated[
    Path | None, option(metavar="MODEL", help="Fine-tune this model, with its vocabulary.")
]


def prepare(
    config: ConfigName,
    data: Data = None,
    source: Source = None,
    target: Target = None,
    columns: Columns = None,
    encoding: Encoding = None,
    settings: Settings = None,
) -> None:
    """Read a corpus, learn its vocabulary and report on it."""
    from mtrans.workflows.prepare import prepare

    chosen = given(train=_files(data, columns), source=source, target=target, encoding=encoding)
    print(prepare(_config(config, settings, data=chosen)))


def train(
    config: ConfigName,
    data: Data = None,
    source: Source = None,
    target: Target = None,
    columns: Columns = None,
    encoding: Encoding = None,
    settings: Settings = None,
    out: Out = None,
    minutes: Minutes = None,
    steps: Steps = None,
    seed: Seed = None,
    device: Device = None,
    resume: Resume = False,
    overwrite: Overwrite = False,
    init: Init = None,
) -> None:
    """Train a model, preparing the data first if need be."""
    started = monotonic()
    checked = _config(
        config,
        settings,
        data=given(train=_files(data, columns), source=source, target=target, encoding=encoding),
        training=given(minutes=minutes, steps=steps, seed=seed, device=device),
    )
    from mtrans.workflows.train import default_folder, train

    out = out or default_folder(config)
    with _telling_what_next(out):
        train(checked, out, resume=resume, overwrite=overwrite, init=init, started=started)


def distill(
    teacher: Annotated[Path, argument("TEACHER", "The model whose translations are learnt.")],
    config: Annotated[str, argument("CONFIG", "The student's: a YAML file, or student.")],
    mono: Annotated[
        list[Path] | None,
        option(metavar="FILE", help="More text in the source language; may be repeated."),
    ] = None,
    data: Data = None,
    source: Source = None,
    target: Target = None,
    columns: Columns = None,
    encoding: Encoding = None,
    settings: Settings = None,
    out: Out = None,
    minutes: Minutes = None,
    steps: Steps = None,
    seed: Seed = None,
    device: Device = None,
    resume: Resume = False,
    overwrite: Overwrite = False,
    init: Init = None,
) -> None:
    """Train a smaller, faster model on a teacher's translations."""
    from mtrans.model_dir import ModelDir

    taught = ModelDir.open(teacher).read_config().data
    if source not in (None, taught.source) or target not in (None, taught.target):
        raise UserError(f"{teacher} translates {taught.direction}, and so will its student.")
    source, target = taught.source, taught.target
    checked = _config(
        config,
        settings,
        data=given(train=_files(data, columns), source=source, target=target, encoding=encoding),
        training=given(minutes=minutes, steps=steps, seed=seed, device=device),
    )
    from mtrans.cli.messages import is_first_rank
    from mtrans.workflows.distill import distill
    from mtrans.workflows.train import default_folder

    out = out or default_folder(config)
    with _telling_what_next(out):
        found = distill(
            teacher, checked, out, mono=mono or (), resume=resume, overwrite=overwrite, init=init
        )
        if is_first_rank():
            print(found)


@contextmanager
def _telling_what_next(out: Path) -> Iterator[None]:
    from mtrans.cli.messages import is_first_rank

    try:
        yield
    except Interrupted as stop:
        if is_first_rank():
            same = [word for word in sys.argv[1:] if word not in ("--resume", "--overwrite")]
            command = shlex.join(["mtrans", *same, "--resume"])
            print(f"Stopped. {out} holds a usable model. To go on:\n  {command}", file=sys.stderr)
        raise typer.Exit(128 + stop.signal) from None
    if is_first_rank():
        print(f"The model is in {out}. Score it with: mtrans evaluate {shlex.quote(str(out))}")


def _files(data: list[str] | None, columns: str | None) -> dict[str, Any] | None:
    if columns and (len(data or []) != 1 or columns.count(",") != 1):
        raise UserError(
            "--columns takes two names or numbers, as in 2,4, and goes with one --data."
        )
    if not data:
        return None
    if len(data) > 2:
        raise UserError("Give --data once or twice. List more files under data.train in a config.")
    if len(data) == 2:
        return {"source": data[0], "target": data[1]}
    names = [name.strip() for name in columns.split(",")] if columns else []
    return {"table": data[0], "columns": [int(n) if n.isdecimal() else n for n in names] or None}


def _config(name: str, settings: list[str] | None, **sections: dict[str, Any]) -> "Config":
    from mtrans.config import strict_yaml
    from mtrans.config.loading import load_config

    overrides = {}
    for setting in settings or []:
        key, equals, value = setting.partition("=")
        if not equals:
            raise UserError(f"--set {setting}: write KEY=VALUE, as in model.dropout=0.2.")
        overrides[key.strip()] = strict_yaml.parse(value, f"--set {key}")
    for section, values in sections.items():
        overrides |= {f"{section}.{key}": value for key, value in values.items()}
    return load_config(name, overrides)
