"""`mtrans translate`."""

import json
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from mtrans.cli import options
from mtrans.cli.options import argument, given, option

if TYPE_CHECKING:
    from mtrans.translation.repair import Translation


def translate(
    model: options.Model,
    file: Annotated[Path | None, argument("FILE", "By default, standard input.")] = None,
    output: Annotated[
        Path | None, option("-o", "--output", metavar="FILE", help="By default, standard output.")
    ] = None,
    beam: options.Beam = None,
    length_penalty: options.LengthPenalty = None,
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
    from tqdm import tqdm

    from mtrans.files import atomic_file
    from mtrans.lines import read_checked_blocks
    from mtrans.translation.translator import Translator

    blocks, count = read_checked_blocks(None if file == Path("-") else file, encoding or "utf-8")
    decoding = given(beam=beam, length_penalty=length_penalty, batch_size=batch_size, seed=seed)
    decoding |= given(sample=sample or None, temperature=temperature, top_k=top_k, top_p=top_p)
    if attention:
        from mtrans.workflows.attention import draw_attention, lines_to_draw

        drawn = lines_to_draw(blocks, attention)
        blocks = iter([drawn])
    output = None if output == Path("-") else output
    with atomic_file(output) if output else nullcontext(sys.stdout.buffer) as sink:
        loading = given(glossary=glossary, engine=engine, device=device)
        translator = Translator.load([model, *(ensemble or [])], **loading)
        if attention:
            draw_attention(model, translator, drawn, attention, **decoding)
        hidden = not count or not sys.stderr.isatty() or sink.isatty()
        with tqdm(total=count, unit=" lines", disable=hidden, leave=False, delay=1) as bar:
            for block in translator.stream(blocks, 1 if n_best is None else n_best, **decoding):
                lines = (_as_json(found) if as_json or n_best else found[0].text for found in block)
                sink.write("".join(f"{line}\n" for line in lines).encode())
                sink.flush()
                bar.update(len(block))


def _as_json(found: "list[Translation]") -> str:
    entries = [{"text": text, "score": round(score, 5)} for text, score in found]
    return json.dumps(entries[0] | {"n_best": entries}, ensure_ascii=False)
