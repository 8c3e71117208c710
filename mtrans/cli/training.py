"""`mtrans prepare`, `mtrans train`, `mtrans pretrain`, `mtrans distill` and `mtrans import`."""

import shlex
from inspect import signature
from pathlib import Path
from typing import Annotated, Any

import typer

from mtrans.cli import runs
from mtrans.cli.options import argument, option, taking
from mtrans.errors import UserError

RECIPES = """\b
Recipes for `mtrans train`, with their times on two cores:
  demo      half a minute, on synthetic text
  tiny      ten minutes, made for Multi30k
  auto      ten minutes or --minutes, fitted to your own --data
  finetune  ten minutes, from the model in --init
  student   ten minutes, for `mtrans distill`
  best      55 minutes
  base      two to three hours: the classic model
  paper     base on the 2017 schedule, which needs a GPU"""
ConfigName = Annotated[str, argument("CONFIG", "A recipe, variants/NAME or a YAML file.")]


@taking(runs.corpus_options)
def prepare(config: ConfigName, **chosen: Any) -> None:
    """Read a corpus, learn its vocabulary and report on it."""
    from mtrans.workflows.prepare import prepare

    print(prepare(runs.config_from(config, chosen)))


@taking(runs.corpus_options, runs.run_options)
def train(config: ConfigName, **chosen: Any) -> None:
    """Train a model, preparing the data first if need be."""
    with runs.a_run(config, chosen) as run:
        from mtrans.workflows.train import train

        train(**run)


@taking(runs.corpus_options, runs.run_options)
def pretrain(
    context: typer.Context,
    config: ConfigName,
    mono: Annotated[list[Path], option(metavar="FILE...", help="Text, one sentence a line.")],
    objective: Annotated[
        str, option(metavar="NAME", help="masked (BERT's), spans (T5's) or causal (GPT's).")
    ],
    out: Annotated[
        Path | None, option(metavar="DIR", help="By default runs/CONFIG-OBJECTIVE.")
    ] = None,
    **chosen: Any,
) -> None:
    """Train on plain text, for `train --init` to start from."""
    from mtrans.config.names import default_folder

    out, next_command = out or default_folder(config, objective), ["mtrans", "train", config]
    for flag in context.command.params:  # without them, it would take its recipe's own data
        if flag.name in signature(runs.corpus_options).parameters and (given := chosen[flag.name]):
            values = [given] if isinstance(given, str) else given
            next_command += (word for value in values for word in (flag.opts[0], value))
    advice = f"Go on with: {shlex.join([*next_command, '--init', str(out)])}"
    with runs.a_run(config, chosen | {"out": out}, advice) as run:
        from mtrans.workflows.train import pretrain

        pretrain(mono=mono, objective=objective, **run)


@taking(runs.corpus_options, runs.run_options)
def distill(
    teacher: Annotated[Path, argument("TEACHER", "The model whose translations are learnt.")],
    config: Annotated[str, argument("CONFIG", "The student's: a YAML file, or student.")],
    mono: Annotated[
        list[Path] | None,
        option(metavar="FILE", help="More text in the source language; may be repeated."),
    ] = None,
    **chosen: Any,
) -> None:
    """Train a smaller, faster model on a teacher's translations."""
    from mtrans.store.saved import SavedModel

    taught = SavedModel.load(teacher).require_one_direction("distill").direction
    languages = {"source": taught.source, "target": taught.target}
    if any(chosen[side] not in (None, language) for side, language in languages.items()):
        raise UserError(f"{teacher} translates {taught}, and so will its student.")
    with runs.a_run(config, chosen | languages) as run:
        from mtrans.workflows.distill import distill

        runs.tell(distill(teacher, mono=mono or (), **run))


def import_model(
    name: Annotated[
        str,
        argument("NAME", "A Marian (opus-mt) or T5 model on the Hugging Face Hub, or its folder."),
    ],
    out: Annotated[Path, option(metavar="DIR", help="The new model folder.")],
    source: runs.Source = None,
    target: runs.Target = None,
) -> None:
    """Make a model folder of a pretrained model."""
    from mtrans.workflows.importing import import_model

    shown = shlex.quote(str(import_model(name, out, source=source, target=target)))
    print(f"The model is in {out}. Make it fast with: mtrans export {shown}")
