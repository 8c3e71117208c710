"""Listening, until SIGINT or SIGTERM."""

import gc
import logging
import signal
import socket
from ipaddress import ip_address

import uvicorn
from starlette.types import ASGIApp

from mtrans.errors import UserError

log = logging.getLogger(__name__)


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise UserError(f"Cannot listen on {host}, port {port}: {cause}.") from None
    # Connections inherit this. Without it, each answer waits 40 ms behind its own headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run(app: ASGIApp, listener: socket.socket, has_key: bool) -> None:
    """On a signal it takes no new requests, answers those that it has, and returns."""
    host, port = listener.getsockname()[:2]
    if not has_key and not ip_address(host).is_loopback:
        log.warning("Anyone who can reach this address may use the server. See --api-key.")
    # Full collections stop every request, and reading a large document would set off dozens.
    gc.set_threshold(*gc.get_threshold()[:2], 1000)
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False))
    for number in (signal.SIGINT, signal.SIGTERM):  # uvicorn raises it again once it has finished
        signal.signal(number, server.handle_exit)
    log.info("Serving on http://%s:%d", f"[{host}]" if ":" in host else host, port)
    server.run([listener])
