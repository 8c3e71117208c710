"""`mtrans prepare`, `mtrans train`, `mtrans import` and `mtrans distill`."""

import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mtrans.cli.options import Columns, Device, Encoding, argument, given, option, split_columns
from mtrans.errors import Interrupted, UserError

if TYPE_CHECKING:
    from mtrans.config.schema import Config

ConfigName = Annotated[
    str,
    argument(
        "CONFIG", "A YAML file, or demo, tiny, finetune, best, student, base, paper, variants/NAME."
    ),
]
Data = Annotated[
    list[str] | None,
    option(
        metavar="PATH",
        help="TSV, CSV, JSON, TMX, PO, MO, XLIFF or a folder of them; or two aligned text files, "
        "source first. May be repeated.",
    ),
]
Source = Annotated[str | None, option("--from", metavar="LANG", help="The source language.")]
Target = Annotated[str | None, option("--to", metavar="LANG", help="The target language.")]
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

    chosen = _data(data, source, target, columns, encoding)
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
    from mtrans.config.names import default_folder

    run = given(minutes=minutes, steps=steps, seed=seed, device=device)
    out = out or default_folder(config)
    corpus = data, source, target, columns, encoding
    checked = config_from(config, init, *corpus, settings, out if resume else None, **run)
    from mtrans.workflows.train import train

    with telling_what_next(out):
        train(checked, out, started=started, **how_to_start(config, resume, overwrite, init))


def import_model(
    name: Annotated[
        str,
        argument("NAME", "A Marian (opus-mt) or T5 model on the Hugging Face Hub, or its folder."),
    ],
    out: Annotated[Path, option(metavar="DIR", help="The new model folder.")],
    source: Source = None,
    target: Target = None,
) -> None:
    """Make a model folder of a pretrained model."""
    from mtrans.workflows.importing import import_model

    shown = shlex.quote(str(import_model(name, out, source=source, target=target)))
    print(f"The model is in {out}. Make it fast with: mtrans export {shown}")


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
    from mtrans.config.names import default_folder
    from mtrans.store.saved import SavedModel

    taught = SavedModel.load(teacher).config.data
    if source not in (None, taught.source) or target not in (None, taught.target):
        raise UserError(f"{teacher} translates {taught.direction}, and so will its student.")
    source, target = taught.source, taught.target
    run = given(minutes=minutes, steps=steps, seed=seed, device=device)
    out = out or default_folder(config)
    corpus = data, source, target, columns, encoding
    checked = config_from(config, init, *corpus, settings, out if resume else None, **run)
    from mtrans.cli.messages import is_first_rank
    from mtrans.workflows.distill import distill

    with telling_what_next(out):
        start = how_to_start(config, resume, overwrite, init)
        found = distill(teacher, checked, out, mono=mono or (), **start)
        if is_first_rank():
            print(found)


def how_to_start(config: str, resume: bool, overwrite: bool, init: Path | None) -> dict[str, Any]:
    from mtrans.config.names import recipe_name

    return {"recipe": recipe_name(config), "resume": resume, "overwrite": overwrite, "init": init}


@contextmanager
def telling_what_next(out: Path, advice: str = "") -> Iterator[None]:
    from mtrans.cli.messages import is_first_rank

    with telling_how_to_go_on(f"The run so far is in {out}"):
        yield
    if is_first_rank():
        advice = advice or f"Score it with: mtrans evaluate {shlex.quote(str(out))}"
        print(f"The model is in {out}. {advice}")


@contextmanager
def telling_how_to_go_on(state: str) -> Iterator[None]:
    from mtrans.cli.messages import is_first_rank

    try:
        yield
    except Interrupted as stop:
        if is_first_rank():
            same = [word for word in sys.argv[1:] if word not in ("--resume", "--overwrite")]
            command = shlex.join(["mtrans", *same, "--resume"])
            if int(os.environ.get("WORLD_SIZE", 1)) > 1:  # one process could not resume it
                command = f"torchrun, with its options as before, -m {command}"
            print(f"Stopped. {state}. To go on:\n  {command}", file=sys.stderr)
        raise typer.Exit(128 + stop.signal) from None


def config_from(
    name: str,
    init: Path | None,
    data: list[str] | None,
    source: str | None,
    target: str | None,
    columns: str | None,
    encoding: str | None,
    settings: list[str] | None,
    resumed: Path | None = None,
    **training: Any,
) -> "Config":
    """With all that the options of `train` change."""
    chosen = _data(data, source, target, columns, encoding)
    config = _config(name, settings, resumed, data=chosen, training=given(**training))
    return _for_parent(config, init, settings)


def _data(
    data: list[str] | None,
    source: str | None,
    target: str | None,
    columns: str | None,
    encoding: str | None,
) -> dict[str, Any]:
    from mtrans.data.readers import as_corpora

    train = as_corpora(data or [], split_columns(columns), encoding) or None
    return given(train=train, source=source, target=target, encoding=encoding)


def _for_parent(config: "Config", init: Path | None, settings: list[str] | None) -> "Config":
    """Only here is it known which settings the user asked for by name."""
    if not init:
        return config
    from mtrans.store.saved import SavedModel
    from mtrans.workflows.fine_tuning import config_for

    asked = [setting.partition("=")[0].strip() for setting in settings or []]
    return config_for(SavedModel.load(init), config, asked)


def _config(
    name: str, settings: list[str] | None, resumed: Path | None = None, **sections: dict[str, Any]
) -> "Config":
    from mtrans.config import strict_yaml
    from mtrans.config.loading import load_config
    from mtrans.store.folder import ModelDir
    from mtrans.workflows.resuming import as_begun

    chosen = []
    for setting in settings or []:
        key, equals, value = setting.partition("=")
        if not equals:
            raise UserError(f"--set {setting}: write KEY=VALUE, as in model.dropout=0.2.")
        chosen.append((key.strip(), strict_yaml.parse(value, f"--set {key}")))
    for section, values in sections.items():
        chosen += [(f"{section}.{key}", value) for key, value in values.items()]
    overrides: dict[str, Any] = {}
    for key, value in chosen:
        if overrides.setdefault(key, value) not in [value]:  # `in` takes NaN for itself
            raise UserError(f"{key} is given twice, as {overrides[key]} and as {value}.")
    return as_begun(name, overrides, ModelDir(resumed)) if resumed else load_config(name, overrides)
