"""The arguments that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from mtrans.errors import UserError


def option(*names: str, help: str, metavar: str | None = None, **more: Any) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, show_default=False, **more)


def argument(metavar: str, help: str) -> Any:
    return typer.Argument(metavar=metavar, help=help, show_default=False)


def given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def split_columns(columns: str | None) -> list[int | str] | None:
    if columns is None:
        return None
    if len(names := [name.strip() for name in columns.split(",")]) != 2 or not all(names):
        raise UserError("--columns takes two names or numbers, as in 2,4.")
    return [int(name) if name.isdecimal() else name for name in names]


Model = Annotated[Path, argument("MODEL", "A folder that `mtrans train` or `import` made.")]
Device = Annotated[
    str | None, option(metavar="D", help="auto (the default), cpu, cuda, mps, xpu and so on.")
]
Encoding = Annotated[
    str | None, option(metavar="NAME", help="Of text files without a BOM; by default UTF-8.")
]
Beam = Annotated[int | None, option(metavar="N", help="1 is greedy; by default the model's own.")]
LengthPenalty = Annotated[
    float | None, option(metavar="A", help="Scores are divided by length^A; higher is wordier.")
]
Coverage = Annotated[
    float | None, option(metavar="W", help="How much a word left out counts against a translation.")
]
Mend = Annotated[
    bool | None, option("--mend/--no-mend", help="Mend loops and lost pieces; by default on.")
]
BatchSize = Annotated[int | None, option(metavar="N", help="Sentences searched at once.")]
Json = Annotated[bool, option("--json", help="Print JSON.")]
Engine = Annotated[
    str | None, option(metavar="NAME", help="torch or ct2; by default the export, on a CPU.")
]
Ensemble = Annotated[
    list[Path] | None, option(metavar="MODEL", help="Average with this model too; may be repeated.")
]
Glossary = Annotated[
    Path | None, option(metavar="FILE", help="A table of terms and how they must come out.")
]
Columns = Annotated[
    str | None, option(metavar="A,B", help="The table's source and target, by name or from 1.")
]
