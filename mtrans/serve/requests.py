"""From a request's query string and body, JSON or a form, to checked fields."""

import asyncio
import csv
import json
from collections.abc import Iterable
from typing import Annotated, Any, Literal, NamedTuple, TypeVar
from urllib.parse import parse_qsl

from fastapi import HTTPException, Request
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, InstanceOf, ValidationError
from starlette.requests import ClientDisconnect

_EXPECTED = {
    "q": "a text or a list of texts",
    "source": "a language code or auto",
    "target": "a language code",
    "format": "text or html",
    "alternatives": "a number from 0 to 9",
    "file": "one file, in a multipart form",
    "encoding": "a name such as cp1252",
    "columns": "names with commas between them, quoted as in CSV",
}
_Text = Annotated[str, Field(min_length=0)]  # with a constraint, half a surrogate pair is refused
_Language = Annotated[_Text, AfterValidator(lambda code: code.strip().lower())]
_Fields = TypeVar("_Fields", bound=BaseModel)


class Limit(NamedTuple):
    bytes: int
    seconds: int  # a stalled client must not hold up a shutdown for ever
    refusal: str


class Upload(NamedTuple):
    name: str
    content: bytes


class Texts(BaseModel):
    q: _Text | list[_Text]

    @property
    def texts(self) -> list[str]:
        return [self.q] if isinstance(self.q, str) else self.q


class Query(Texts):
    source: _Language
    target: _Language
    format: Literal["text", "html"] = "text"
    alternatives: Annotated[int, Field(le=9), AfterValidator(lambda count: max(0, count))] = 0


def _names(row: Any) -> list[str]:
    """As in CSV, so that a name may hold a comma."""
    try:
        names = next(csv.reader([row], skipinitialspace=True, strict=True))
    except csv.Error as error:
        raise ValueError(error) from None
    return [name.strip() for name in names if name.strip()]


class FileQuery(BaseModel):
    file: InstanceOf[Upload]
    source: _Language
    target: _Language
    encoding: _Text = "utf-8"
    columns: Annotated[list[_Text], BeforeValidator(_names)] = []


async def read_fields(request: Request, limit: Limit) -> dict[str, Any]:
    body = await _read_body(request, limit)
    in_address = _form(request.scope["query_string"])
    kind = request.headers.get("content-type", "").lower()
    if kind.startswith("multipart/"):
        return _gathered([*in_address, *await _multipart(request, body)])
    # `curl -d` calls everything a form.
    if (body and "json" in kind) or body.lstrip().startswith(b"{"):
        return _gathered(in_address) | _json(body)
    return _gathered([*in_address, *_form(body)])


def checked(kind: type[_Fields], fields: dict[str, Any]) -> _Fields:
    """An empty field counts as not given, unless it is the text."""
    given = {name: value for name, value in fields.items() if value or name == "q"}
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        raise HTTPException(400, f"Invalid request: {name} must be {_EXPECTED[name]}.") from None


def _gathered(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Several of `q` make a list. So do different values of another field, which is refused."""
    values: dict[str, list[Any]] = {}
    for name, value in pairs:
        if name == "q" or [value] != values.get(name):
            values.setdefault(name, []).append(value)
    return {name: found[0] if len(found) == 1 else found for name, found in values.items()}


def _json(body: bytes) -> dict[str, Any]:
    try:
        fields = json.loads(body)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise HTTPException(400, "The body is not a JSON object in UTF-8.")
    return fields


def _form(encoded: bytes) -> list[tuple[str, str]]:
    try:
        return parse_qsl(encoded.decode(), keep_blank_values=True, errors="strict")
    except UnicodeDecodeError:
        raise HTTPException(400, "The form is not in UTF-8.") from None


async def _multipart(request: Request, body: bytes) -> list[tuple[str, str | Upload]]:
    async def replay() -> dict[str, Any]:
        return {"type": "http.request", "body": body}

    async with Request(request.scope, replay).form(max_files=1, max_part_size=len(body)) as form:
        return [
            (name, v if isinstance(v, str) else Upload(v.filename or "", await v.read()))
            for name, v in form.multi_items()
        ]


async def _read_body(request: Request, limit: Limit) -> bytes:
    if int(request.headers.get("content-length", 0)) > limit.bytes:
        raise HTTPException(413, limit.refusal)
    body = bytearray()
    try:
        async with asyncio.timeout(limit.seconds):
            async for chunk in request.stream():
                body += chunk
                if len(body) > limit.bytes:
                    raise HTTPException(413, limit.refusal)
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, "The request's body did not arrive.") from None
    return bytes(body)
