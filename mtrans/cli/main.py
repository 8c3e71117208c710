"""The `mtrans` command. Commands import their workflows late, so that --help is instant."""

import gc
import os
import signal
import sys
from collections.abc import Callable
from typing import Annotated, NoReturn

import typer

from mtrans import __version__
from mtrans.cli import aligning, experiments, scoring, shipping, training, translating
from mtrans.cli.command import Command, Sections
from mtrans.cli.streams import standard_streams
from mtrans.errors import UserError

_SECTIONS: dict[str, list[Callable[..., None]]] = {
    "Get a model": [aligning.align, training.prepare, training.train, training.import_model],
    "Use it": [translating.translate, shipping.serve, shipping.export],
    "Score it": [
        scoring.evaluate,
        scoring.score,
        scoring.rescore,
        scoring.report,
        experiments.info,
    ],
    "Try ideas": [experiments.compare, training.pretrain, training.distill],
}
app = typer.Typer(
    cls=Sections,
    epilog=training.RECIPES,
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for _section, _commands in _SECTIONS.items():
    for _command in _commands:
        _name = _command.__name__.removesuffix("_model")
        _epilog = training.RECIPES if _name in ("prepare", "train", "pretrain") else None
        app.command(_name, cls=Command, rich_help_panel=_section, epilog=_epilog)(_command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"mtrans {__version__}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Train a Transformer translation model from scratch, score it and translate with it."""
    from mtrans.cli.messages import show_messages

    show_messages()


def main() -> None:
    # OpenMP's threads spin while they wait, which is ruinous beside another busy process.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    if hasattr(signal, "SIGPIPE") and sys.argv[1:2] in (["translate"], ["rescore"], ["align"]):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # `| head` ends us quietly
    if sys.argv[1:2] == ["translate"]:
        gc.set_threshold(50_000)  # a parsed document is many small objects, and none is garbage
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so temporary files go
    try:
        with standard_streams():
            app(prog_name="mtrans")
    except UserError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))


def _fail(message: str) -> NoReturn:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(2)
