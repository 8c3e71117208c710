"""From the body of a request, JSON or a form, to checked fields."""

import asyncio
import json
from typing import Annotated, Any, Literal
from urllib.parse import parse_qsl

from fastapi import HTTPException, Request
from pydantic import BaseModel, Field, ValidationError
from starlette.requests import ClientDisconnect

_BODY_SECONDS = 20  # a stalled client must not hold up a shutdown for ever
_EXPECTED = {
    "q": "a text or a list of texts",
    "source": "a language code or auto",
    "target": "a language code",
    "format": "text or html",
    "alternatives": "a number from 0 to 9",
}


class Query(BaseModel):
    q: str | list[str]
    source: str
    target: str
    format: Literal["text", "html"] = "text"  # tags and entities come through either way
    alternatives: Annotated[int, Field(ge=0, le=9)] = 0


async def read_fields(request: Request, most_bytes: int) -> dict[str, Any]:
    body = await _read_body(request, most_bytes)
    kind = request.headers.get("content-type", "").lower()
    # `curl -d` calls everything a form.
    if "json" in kind or body.lstrip().startswith(b"{"):
        try:
            fields = json.loads(body)
        except (ValueError, RecursionError):
            fields = None
        if not isinstance(fields, dict):
            raise HTTPException(400, "The body is not a JSON object in UTF-8.")
        return fields
    if kind.startswith("multipart/"):
        return await _multipart(request, body, most_bytes)
    try:
        return dict(parse_qsl(body.decode(), keep_blank_values=True, errors="strict"))
    except UnicodeDecodeError:
        raise HTTPException(400, "The form is not in UTF-8.") from None


def checked_query(fields: dict[str, Any]) -> Query:
    try:
        return Query.model_validate({k: v for k, v in fields.items() if v is not None})
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        raise HTTPException(400, f"Invalid request: {name} must be {_EXPECTED[name]}.") from None


async def _read_body(request: Request, most_bytes: int) -> bytes:
    too_large = HTTPException(413, f"A request may hold {most_bytes:,} bytes. Send it in parts.")
    if int(request.headers.get("content-length", 0)) > most_bytes:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > most_bytes:
                    raise too_large
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, "The request's body did not arrive.") from None
    return bytes(body)


async def _multipart(request: Request, body: bytes, most_bytes: int) -> dict[str, Any]:
    async def replay() -> dict[str, Any]:
        return {"type": "http.request", "body": body}

    return dict(await Request(request.scope, replay).form(max_files=0, max_part_size=most_bytes))
