"""Translated files, kept in memory for a short time. Their names never reach a disk."""

import asyncio
import re
import secrets
from urllib.parse import quote

from fastapi import HTTPException, Response

MINUTES = 10
_MOST_BYTES = 200_000_000


class Downloads:
    def __init__(self, seconds: float = 60 * MINUTES, most_bytes: int = _MOST_BYTES) -> None:
        self._files: dict[str, bytes] = {}  # the oldest first
        self._seconds, self._most_bytes = seconds, most_bytes

    def add(self, name: str, content: bytes) -> str:
        """Returns the key, which cannot be guessed, and ends in the name."""
        while self._files and sum(map(len, [content, *self._files.values()])) > self._most_bytes:
            del self._files[next(iter(self._files))]
        key = f"{secrets.token_hex(16)}.{name}"
        self._files[key] = content
        asyncio.get_running_loop().call_later(self._seconds, self._files.pop, key, None)
        return key

    def response(self, key: str) -> Response:
        if key not in self._files:
            raise HTTPException(404, f"No such file. A translation is kept for {MINUTES} minutes.")
        name = key.partition(".")[2]
        plain = re.sub(r"[^\w. -]", "_", name, flags=re.ASCII)
        saved_as = f"filename=\"{plain}\"; filename*=UTF-8''{quote(name, safe='')}"
        headers = {
            "Content-Disposition": f"attachment; {saved_as}",
            "Cache-Control": "no-store",
            "X-Content-Type-Options": "nosniff",  # a translated page must not run as one of ours
        }
        return Response(self._files[key], headers=headers, media_type="application/octet-stream")


def bare_name(name: str) -> str:
    """Without folders, and without characters that cannot be seen."""
    return "".join(filter(str.isprintable, " ".join(re.split(r"[/\\]", name)[-1].split())))[-200:]
