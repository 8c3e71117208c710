"""`mtrans pretrain`, `mtrans compare` and `mtrans info`."""

import shlex
from collections.abc import Callable, Iterator
from inspect import Parameter, signature
from pathlib import Path
from time import monotonic
from typing import Annotated, Any

from mtrans.cli import options, training
from mtrans.cli.options import argument, option
from mtrans.errors import UserError

_CORPUS_FLAGS = {
    "data": "--data",
    "source": "--from",
    "target": "--to",
    "columns": "--columns",
    "encoding": "--encoding",
    "settings": "--set",
}


def _with_the_options_of_train(command: Callable[..., None]) -> Callable[..., None]:
    """Those that the command does not declare itself reach it as keywords."""
    *own, _ = signature(command).parameters.values()
    taken = {"config", *(parameter.name for parameter in own)}
    more = (p for p in signature(training.train).parameters.values() if p.name not in taken)
    parameters = [p.replace(kind=Parameter.KEYWORD_ONLY) for p in (*own, *more)]
    vars(command)["__signature__"] = signature(command).replace(parameters=parameters)
    command.__annotations__ = {p.name: p.annotation for p in parameters}
    return command


def _same_corpus(chosen: dict[str, Any]) -> Iterator[str]:
    """The options without which `train` would take its recipe's own data."""
    for name, flag in _CORPUS_FLAGS.items():
        given = chosen[name] or []
        for value in [given] if isinstance(given, str) else given:
            yield from (flag, value)


@_with_the_options_of_train
def pretrain(
    config: training.ConfigName,
    mono: Annotated[list[Path], option(metavar="FILE...", help="Text, one sentence a line.")],
    objective: Annotated[
        str, option(metavar="NAME", help="masked (BERT's), spans (T5's) or causal (GPT's).")
    ],
    out: Annotated[
        Path | None, option(metavar="DIR", help="By default runs/CONFIG-OBJECTIVE.")
    ] = None,
    resume: training.Resume = False,
    overwrite: training.Overwrite = False,
    init: training.Init = None,
    **chosen: Any,
) -> None:
    """Train on plain text, for `train --init` to start from."""
    started = monotonic()
    from mtrans.workflows.pretrain import pretrain, pretraining_folder

    out = out or pretraining_folder(config, objective)
    checked = training.config_from(config, init, resumed=out if resume else None, **chosen)
    run = training.how_to_start(config, resume, overwrite, init)
    next_command = ["mtrans", "train", config, *_same_corpus(chosen), "--init", str(out)]
    with training.telling_what_next(out, f"Go on with: {shlex.join(next_command)}"):
        pretrain(checked, out, mono=mono, objective=objective, started=started, **run)


@_with_the_options_of_train
def compare(
    configs: Annotated[
        list[str], argument("CONFIG", "As for train; each of several is a setting.")
    ],
    out: Annotated[Path, option(metavar="DIR", help="For the runs, results.csv and report.html.")],
    vary: Annotated[
        list[str] | None,
        option(metavar="KEY=A,B", help="Values to try; the first is the base. May be repeated."),
    ] = None,
    seeds: Annotated[int, option(metavar="N", help="Runs of each setting; by default 3.")] = 3,
    seed: Annotated[int | None, option(metavar="N", help="The first seed.")] = None,
    minutes: Annotated[float | None, option(metavar="N", help="Of training, for each run.")] = None,
    resume: Annotated[bool, option("--resume", help="It always goes on where it stopped.")] = False,
    overwrite: Annotated[bool, option("--overwrite", help="Train every run again.")] = False,
    init: training.Init = None,
    **chosen: Any,
) -> None:
    """Train several settings with several seeds, and test their differences."""
    if resume and overwrite:
        raise UserError("Give --resume or --overwrite, not both.")
    chosen |= {"seed": seed, "minutes": minutes}
    loaded = [training.config_from(config, init, **chosen) for config in configs]
    varied = _varied(vary or [], chosen)
    from mtrans.workflows.compare import compare, names_of

    named = dict(zip(names_of(configs), loaded, strict=True))
    with training.telling_how_to_go_on(f"The runs so far are in {out}"):
        print(compare(named, out, vary=varied, seeds=seeds, overwrite=overwrite, init=init))
    print(f"See {out / 'report.html'} and {out / 'results.csv'}.")


def _varied(vary: list[str], chosen: dict[str, Any]) -> dict[str, list[Any]]:
    from mtrans.config import strict_yaml

    fixed = {setting.partition("=")[0].strip() for setting in chosen["settings"] or []}
    if chosen["minutes"] or chosen["steps"]:
        fixed |= {"training.minutes", "training.steps"}
    varied: dict[str, list[Any]] = {}
    for given in vary:
        key, _, values = (part.strip() for part in given.partition("="))
        if key in fixed or key in varied:
            raise UserError(f"{key} is given twice. Put all of its values in one --vary.")
        varied[key] = strict_yaml.parse(f"[{values}]", f"--vary {key}")
        if not values:
            raise UserError(f"--vary {given}: write KEY=A,B, as in model.dropout=0.1,0.2.")
    return varied


def info(
    model: options.Model,
    tokenize: Annotated[
        str | None, option(metavar="TEXT", help="Show what the model sees of this text instead.")
    ] = None,
) -> None:
    """Show a model's languages, shape, data, training and scores."""
    from mtrans.workflows.info import info

    print(info(model, tokenize=tokenize))
