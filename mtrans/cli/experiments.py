"""`mtrans compare` and `mtrans info`."""

from pathlib import Path
from typing import Annotated, Any

from mtrans.cli import options, runs
from mtrans.cli.options import argument, option, taking
from mtrans.errors import UserError


@taking(runs.corpus_options, runs.run_options)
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
    **chosen: Any,
) -> None:
    """Train several settings with several seeds, and test their differences."""
    if resume and overwrite:
        raise UserError("Give --resume or --overwrite, not both.")
    chosen |= {"seed": seed, "minutes": minutes}
    loaded = [runs.config_from(config, chosen) for config in configs]
    varied = _varied(vary or [], chosen)
    from mtrans.workflows.compare import compare, names_of

    named, init = dict(zip(names_of(configs), loaded, strict=True)), chosen["init"]
    with runs.telling_how_to_go_on(f"The runs so far are in {out}"):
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
    source: options.Source = None,
    target: options.Target = None,
) -> None:
    """Show a model's languages, shape, data, training and scores."""
    from mtrans.workflows.info import info

    print(info(model, tokenize=tokenize, source=source, target=target))
