"""The arguments that several commands share."""

from collections.abc import Callable
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from mtrans.errors import UserError


def option(*names: str, help: str, metavar: str | None = None, **more: Any) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, show_default=False, **more)


def argument(metavar: str, help: str) -> Any:
    return typer.Argument(metavar=metavar, help=help, show_default=False)


def taking(*groups: Callable[..., None]) -> Callable[[Any], Any]:
    """Gives a command those of the groups' options that it lacks. They reach it as keywords."""

    def with_options(command: Any) -> Any:
        *own, _ = signature(command).parameters.values()
        shared = (p for group in groups for p in signature(group).parameters.values())
        every = [*own, *(p for p in shared if p.name not in signature(command).parameters)]
        parameters = [parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in every]
        command.__signature__ = Signature(parameters)
        command.__annotations__ = {p.name: p.annotation for p in parameters}
        return command

    return with_options


def given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def split_columns(columns: str | None) -> list[int | str] | None:
    if columns is None:
        return None
    if len(names := [name.strip() for name in columns.split(",")]) != 2 or not all(names):
        raise UserError("--columns takes two names or numbers, as in 2,4.")
    return [int(name) if name.isdecimal() else name for name in names]


Model = Annotated[Path, argument("MODEL", "A folder that `mtrans train` or `import` made.")]
Source = Annotated[
    str | None, option("--from", metavar="LANG", help="The source, if the model has several.")
]
Target = Annotated[
    str | None, option("--to", metavar="LANG", help="The target, if the model has several.")
]
Device = Annotated[
    str | None, option(metavar="D", help="auto (the default), cpu, cuda, mps, xpu and so on.")
]
Encoding = Annotated[
    str | None, option(metavar="NAME", help="Of text files without a BOM; by default UTF-8.")
]
Beam = Annotated[int | None, option(metavar="N", help="1 is greedy; by default the model's own.")]
Json = Annotated[bool, option("--json", help="Print JSON.")]
Engine = Annotated[
    str | None, option(metavar="NAME", help="torch or ct2; by default ct2, once exported.")
]
Ensemble = Annotated[
    list[Path] | None, option(metavar="MODEL", help="Average with this model too; may be repeated.")
]
Glossary = Annotated[
    Path | None, option(metavar="FILE", help="A table or TBX file of terms and their translations.")
]
Columns = Annotated[
    str | None, option(metavar="A,B", help="The table's source and target, by name or from 1.")
]


def search_options(
    source: Source = None,
    target: Target = None,
    beam: Beam = None,
    length_penalty: Annotated[
        float | None, option(metavar="A", help="Scores are divided by length^A; higher is wordier.")
    ] = None,
    coverage: Annotated[
        float | None, option(metavar="W", help="How much a word that is left out counts against.")
    ] = None,
    mend: Annotated[
        bool | None,
        option("--mend/--no-mend", help="Repair loops, lost numbers and tags; by default on."),
    ] = None,
    raw: Annotated[
        bool | None,
        option("--raw/--no-raw", help="The model alone: no masking, sentence splitting or repair."),
    ] = None,
    batch_size: Annotated[int | None, option(metavar="N", help="Sentences at once.")] = None,
    ensemble: Ensemble = None,
    engine: Engine = None,
    device: Device = None,
    encoding: Encoding = None,
) -> None: ...
