"""`mtrans align`."""

from pathlib import Path
from typing import Annotated

from mtrans.cli import options
from mtrans.cli.options import argument, given, option

_LANGUAGE = "language; by default what its name or its text says."


def align(
    original: Annotated[Path, argument("SOURCE", "A locale file, a document or a folder.")],
    translation: Annotated[
        Path | None, argument("TARGET", "Its translation, unless the folder holds that too.")
    ] = None,
    output: Annotated[
        str,
        option("-o", "--output", metavar="FILE", help="TSV or CSV; by default standard output."),
    ] = "-",
    source: Annotated[
        str | None, option("--from", metavar="LANG", help=f"The source's {_LANGUAGE}")
    ] = None,
    target: Annotated[
        str | None, option("--to", metavar="LANG", help=f"The target's {_LANGUAGE}")
    ] = None,
    encoding: options.Encoding = None,
    overwrite: Annotated[bool, option("--overwrite", help="Replace an existing table.")] = False,
) -> None:
    """Make a table of pairs from texts and their translations."""
    from mtrans.workflows.align import align

    how = given(source=source, target=target, encoding=encoding)
    align(original, translation, output, overwrite=overwrite, **how)
