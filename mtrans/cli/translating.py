"""`mtrans translate`."""

from pathlib import Path
from typing import Annotated

from mtrans.cli import options
from mtrans.cli.options import argument, given, option


def translate(
    model: options.Model,
    file: Annotated[Path | None, argument("FILE", "By default, standard input.")] = None,
    output: Annotated[
        Path | None, option("-o", "--output", metavar="FILE", help="By default, standard output.")
    ] = None,
    beam: options.Beam = None,
    length_penalty: options.LengthPenalty = None,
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
    """Translate a file or standard input, one line out for each line in."""
    from mtrans.workflows.translate import translate

    settings = given(glossary=glossary, engine=engine, device=device, encoding=encoding)
    settings |= given(n_best=n_best, as_json=as_json, attention=attention, mend=mend)
    settings |= given(beam=beam, length_penalty=length_penalty, batch_size=batch_size, seed=seed)
    settings |= given(sample=sample or None, temperature=temperature, top_k=top_k, top_p=top_p)
    translate([model, *(ensemble or [])], file or "-", output or "-", **settings)
