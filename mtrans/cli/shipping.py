"""`mtrans export` and `mtrans serve`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from mtrans.cli import options
from mtrans.cli.options import argument, given, option
from mtrans.errors import UserError


def export(
    model: options.Model,
    format: Annotated[
        str, option(metavar="NAME", help="ct2 (the default), or transformers.")
    ] = "ct2",
    out: Annotated[
        Path | None, option("--out", "-o", metavar="DIR", help="The new folder, for transformers.")
    ] = None,
    quantize: Annotated[
        str | None, option(metavar="KIND", help="int8 (the default), or none for float32.")
    ] = None,
    shortlist: Annotated[
        bool,
        option(
            "--shortlist/--no-shortlist",
            help="Score only a batch's likely words: faster, but lines then affect each other.",
        ),
    ] = False,
    source: options.Source = None,
    target: options.Target = None,
) -> None:
    """Convert a model to CTranslate2, which translates faster on a CPU, or to transformers."""
    from mtrans.workflows.export import export

    how = given(out=out, quantize=quantize, source=source, target=target)
    print(export(model, format=format, shortlist=shortlist, **how))


def serve(
    models: Annotated[
        list[Path],
        argument("MODEL", "Each serves its directions. --glossary and --ensemble go to the first."),
    ],
    host: Annotated[str, option(metavar="ADDRESS", help="By default 127.0.0.1.")] = "127.0.0.1",
    port: Annotated[
        int, option(metavar="N", min=0, max=65535, help="By default 5000; 0 takes a free one.")
    ] = 5000,
    api_key: Annotated[
        str | None, option(metavar="KEY", envvar="MTRANS_API_KEY", help="Ask clients for this.")
    ] = None,
    allow_origin: Annotated[
        list[str] | None,
        option(metavar="ORIGIN", help="A site whose pages may call, or *; may be repeated."),
    ] = None,
    max_bytes: Annotated[
        int, option(metavar="N", min=1, help="Of a request's body; by default 100,000.")
    ] = 100_000,
    max_file_bytes: Annotated[
        int, option(metavar="N", min=1, help="Of an uploaded file; by default 10,000,000.")
    ] = 10_000_000,
    max_queue: Annotated[
        int, option(metavar="N", min=1, help="Requests that may wait; by default 256.")
    ] = 256,
    source: options.Source = None,
    target: options.Target = None,
    beam: options.Beam = None,
    glossary: options.Glossary = None,
    ensemble: options.Ensemble = None,
    engine: options.Engine = None,
    device: options.Device = None,
) -> None:
    """Serve LibreTranslate's API, and a page to type in."""
    if not all(map(find_spec, ("fastapi", "uvicorn", "python_multipart"))):
        raise UserError('The server needs an extra. In a clone of mtrans: pip install ".[serve]"')
    if api_key == "":
        raise UserError("The API key is empty. Give one, or leave out --api-key.")
    from mtrans.serve.app import create_app
    from mtrans.serve.origins import checked_origin, open_to
    from mtrans.serve.run import listen, run
    from mtrans.translation.translator import Translator

    origins = list(map(checked_origin, allow_origin or []))
    with listen(host, port) as listener:
        loading = given(source=source, target=target, engine=engine, device=device)
        first = Translator.load_each([models[0], *(ensemble or [])], glossary=glossary, **loading)
        app = create_app(
            [
                *first,
                *(each for model in models[1:] for each in Translator.load_each(model, **loading)),
            ],
            api_key=api_key,
            max_bytes=max_bytes,
            max_file_bytes=max_file_bytes,
            max_queue=max_queue,
            beam=beam,
        )
        run(open_to(origins, app), listener, has_key=bool(api_key))
