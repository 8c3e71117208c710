"""`mtrans export` and `mtrans serve`."""

from importlib.util import find_spec
from typing import Annotated

from mtrans.cli import options
from mtrans.cli.options import given, option
from mtrans.errors import UserError


def export(
    model: options.Model,
    quantize: Annotated[
        str, option(metavar="KIND", help="int8 (the default), or none for float32.")
    ] = "int8",
    shortlist: Annotated[
        bool,
        option("--shortlist", help="Score only likely words: faster, but batches sway the result."),
    ] = False,
) -> None:
    """Convert a model for fast translation on a CPU."""
    from mtrans.workflows.export import export

    print(export(model, quantize=quantize, shortlist=shortlist))


def serve(
    model: options.Model,
    host: Annotated[str, option(metavar="ADDRESS", help="By default 127.0.0.1.")] = "127.0.0.1",
    port: Annotated[
        int, option(metavar="N", min=0, max=65535, help="By default 5000; 0 takes a free one.")
    ] = 5000,
    api_key: Annotated[
        str | None, option(metavar="KEY", envvar="MTRANS_API_KEY", help="Ask clients for this.")
    ] = None,
    max_bytes: Annotated[
        int, option(metavar="N", min=1, help="Of a request's body; by default 100,000.")
    ] = 100_000,
    max_queue: Annotated[
        int, option(metavar="N", min=1, help="Requests that may wait; by default 256.")
    ] = 256,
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
    from mtrans.serve.run import listen, run
    from mtrans.translation.translator import Translator

    with listen(host, port) as listener:
        loading = given(glossary=glossary, engine=engine, device=device)
        translator = Translator.load([model, *(ensemble or [])], **loading)
        limits = given(max_bytes=max_bytes, max_queue=max_queue, beam=beam)
        run(create_app(translator, api_key=api_key, **limits), listener, has_key=bool(api_key))
