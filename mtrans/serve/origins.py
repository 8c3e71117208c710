"""Which other sites' pages may call the server."""

import re
from collections.abc import Sequence

from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp

from mtrans.errors import UserError

_ORIGIN = re.compile(r"\*|[a-z][a-z0-9+.-]*://(?:[a-z0-9._-]+|\[[0-9a-f:]+\])(?::\d+)?")
_USUAL_PORT = re.compile(r"^(http://.+):80$|^(https://.+):443$")


def checked_origin(given: str) -> str:
    """As a browser sends it, since anything else would never match."""
    origin = given.lower().removesuffix("/")
    if not _ORIGIN.fullmatch(origin):
        raise UserError(
            f"--allow-origin takes a scheme and a host, such as https://example.org, or * for "
            f"any; not {given!r}."
        )
    return _USUAL_PORT.sub(r"\1\2", origin)


def open_to(origins: Sequence[str], app: ASGIApp) -> ASGIApp:
    """Around the whole app, so that a page can read a failure's message too."""
    return CORSMiddleware(
        app,
        allow_origins=origins,
        allow_methods=["GET", "POST"],
        allow_headers=["*"],
        expose_headers=["Content-Disposition", "Retry-After"],
    )
