"""`mtrans translate`."""

from pathlib import Path
from typing import Annotated

import typer

from mtrans.cli import options
from mtrans.cli.options import argument, given, option
from mtrans.errors import Incomplete


def translate(
    model: options.Model,
    paths: Annotated[
        list[Path] | None, argument("[PATH]...", "Files or folders; by default, standard input.")
    ] = None,
    output: Annotated[
        str | None,
        option("-o", "--output", metavar="FILE|DIR", help="By default, standard output."),
    ] = None,
    format: Annotated[
        str | None,
        option(
            metavar="NAME",
            help="text, po, xliff, json, markdown, html, srt, vtt, csv, tsv or docx; by default "
            "what the file's name says.",
        ),
    ] = None,
    columns: Annotated[
        str | None,
        option(metavar="NAMES", help="A table's columns to translate, as in title,text."),
    ] = None,
    memory: Annotated[
        list[Path] | None,
        option(metavar="FILE", help="A corpus whose translations come first; may be repeated."),
    ] = None,
    protect: Annotated[
        list[str] | None, option(metavar="REGEX", help="What matches stays as is; may be repeated.")
    ] = None,
    review: Annotated[
        Path | None, option(metavar="FILE", help="Write a table of segments, most doubtful first.")
    ] = None,
    overwrite: Annotated[
        bool, option("--overwrite", help="Replace existing documents. Catalogues are still merged.")
    ] = False,
    strict: Annotated[
        bool, option("--strict", help="Exit with 1 if any text is left untranslated.")
    ] = False,
    beam: options.Beam = None,
    length_penalty: options.LengthPenalty = None,
    coverage: options.Coverage = None,
    mend: options.Mend = None,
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
    ensemble: options.Ensemble = None,
    engine: options.Engine = None,
    batch_size: options.BatchSize = None,
    device: options.Device = None,
    encoding: options.Encoding = None,
) -> None:
    """Translate text, documents, catalogues or folders of them."""
    from mtrans.workflows.translate import translate

    settings = given(glossary=glossary, engine=engine, device=device, encoding=encoding)
    settings |= given(format=format, columns=columns, memory=memory, protect=protect, review=review)
    settings |= given(n_best=n_best, as_json=as_json, attention=attention, mend=mend)
    settings |= given(beam=beam, length_penalty=length_penalty, coverage=coverage)
    settings |= given(batch_size=batch_size, seed=seed, overwrite=overwrite, strict=strict)
    settings |= given(sample=sample or None, temperature=temperature, top_k=top_k, top_p=top_p)
    try:
        translate([model, *(ensemble or [])], paths or "-", output or "-", **settings)
    except Incomplete:  # the summary has said what is left
        raise typer.Exit(1) from None
