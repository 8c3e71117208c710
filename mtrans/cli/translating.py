"""`mtrans translate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from mtrans.cli import options
from mtrans.cli.options import argument, given, option, taking
from mtrans.errors import Incomplete


def _options(
    format: Annotated[
        str | None,
        option(
            metavar="NAME",
            help="text, po, xliff, json, android, strings, xcstrings, yaml, properties, "
            "markdown, html, srt, vtt, csv, tsv or docx; by default "
            "what the file's name says.",
        ),
    ] = None,
    columns: Annotated[
        str | None,
        option(metavar="NAMES", help="A table's columns to translate, as in title,text."),
    ] = None,
    memory: Annotated[
        list[Path] | None,
        option(metavar="PATH", help="A corpus whose translations come first; may be repeated."),
    ] = None,
    protect: Annotated[
        list[str] | None, option(metavar="REGEX", help="What matches stays as is; may be repeated.")
    ] = None,
    review: Annotated[
        Path | None, option(metavar="FILE", help="Write a table of segments, most doubtful first.")
    ] = None,
    overwrite: Annotated[
        bool, option("--overwrite", help="Replace documents, with any corrections in them.")
    ] = False,
    retranslate: Annotated[
        bool, option("--retranslate", help="Translate anew all that nobody has corrected.")
    ] = False,
    accept: Annotated[
        bool, option("--accept", help="Forget the outdated corrections of earlier runs.")
    ] = False,
    strict: Annotated[
        bool,
        option("--strict", help="Exit with 1 if a text is untranslated, outdated or lacks a term."),
    ] = False,
    n_best: Annotated[
        int | None, option(metavar="N", help="Give N translations a line, as JSON.")
    ] = None,
    as_json: Annotated[
        bool, option("--json", help="Print a JSON object, with scores, a line.")
    ] = False,
    sample: Annotated[bool, option("--sample", help="Draw at random, and do not search.")] = False,
    temperature: Annotated[
        float | None, option(metavar="T", help="Sample; lower is safer.")
    ] = None,
    top_k: Annotated[int | None, option(metavar="K", help="Sample from the K best tokens.")] = None,
    top_p: Annotated[
        float | None, option(metavar="P", help="Sample from the best tokens that add up to P.")
    ] = None,
    seed: Annotated[int | None, option(metavar="N", help="Of the sampling.")] = None,
    attention: Annotated[
        Path | None,
        option(metavar="FILE", help="Draw where the model looks: .svg or .html."),
    ] = None,
    glossary: options.Glossary = None,
) -> None: ...


@taking(_options, options.search_options)
def translate(
    model: options.Model,
    paths: Annotated[
        list[Path] | None, argument("PATH", "Files or folders; by default, standard input.")
    ] = None,
    output: Annotated[
        str | None,
        option("-o", "--output", metavar="FILE|DIR", help="By default, standard output."),
    ] = None,
    **chosen: Any,
) -> None:
    """Translate text, documents, catalogues or folders of them."""
    from mtrans.workflows.translate import translate

    models = [model, *(chosen.pop("ensemble") or [])]
    chosen["sample"] = chosen["sample"] or None  # or it would overrule the model's own
    try:
        translate(models, paths or "-", output or "-", **given(**chosen))
    except Incomplete:  # the summary has said what is left
        raise typer.Exit(1) from None
