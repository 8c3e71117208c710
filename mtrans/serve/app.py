"""The routes. See docs/serving.md."""

from collections.abc import Sequence
from functools import partial
from hmac import compare_digest
from pathlib import Path
from typing import Any
from urllib.parse import quote

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException as AnyHTTPException

from mtrans.errors import UserError
from mtrans.serve.downloads import Downloads
from mtrans.serve.files import SUFFIXES, translate_upload
from mtrans.serve.jobs import Jobs
from mtrans.serve.models import Models, named
from mtrans.serve.requests import FileQuery, Limit, Query, Texts, checked, read_fields
from mtrans.serve.texts import translate_texts
from mtrans.translation.translator import Translator

_PAGE_PARTS = "page.css", "page.js", "page-requests.js", "page-upload.js"
_PAGE = {"/": "page.html"} | {f"/{name}": name for name in _PAGE_PARTS}
_MEDIA = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}
_FILES_AT_ONCE, _FILES_WAITING = 3, 16  # each takes much memory
_FORM_BYTES = 4096  # around a file


def create_app(
    translators: Sequence[Translator],
    *,
    api_key: str | None,
    max_bytes: int,
    max_file_bytes: int,
    max_queue: int,
    beam: int | None = None,
) -> FastAPI:
    app = FastAPI(openapi_url=None)  # its documentation pages would load outside scripts
    models, downloads = Models(translators, beam), Downloads()
    text_jobs, file_jobs = Jobs(max_queue), Jobs(min(max_queue, _FILES_WAITING), _FILES_AT_ONCE)
    text_limit = Limit(max_bytes, 20, f"A request may hold {max_bytes:,} bytes. Send it in parts.")
    file_limit = Limit(
        max_file_bytes + _FORM_BYTES, 120, f"A file may hold {max_file_bytes:,} bytes."
    )

    async def admitted(request: Request, limit: Limit) -> dict[str, Any]:
        fields = await read_fields(request, limit)
        _require_key(fields.get("api_key"), api_key)
        return fields

    @app.post("/translate")
    async def translate(request: Request) -> Response:
        query = checked(Query, await admitted(request, text_limit))
        return JSONResponse(await text_jobs.run(request, partial(translate_texts, models, query)))

    @app.post("/detect")
    async def detect(request: Request) -> Response:
        text = "\n".join(checked(Texts, await admitted(request, text_limit)).texts)
        best, *others = await text_jobs.run(request, partial(models.detect, text))
        return JSONResponse([best._asdict(), *(g._asdict() for g in others if g.confidence)])

    @app.post("/translate_file")
    async def translate_file(request: Request) -> Response:
        query = checked(FileQuery, await admitted(request, file_limit))
        if len(query.file.content) > max_file_bytes:
            raise HTTPException(413, file_limit.refusal)
        file, reply = await file_jobs.run(request, partial(translate_upload, models, query))
        address = f"{request.base_url}download_file/{quote(downloads.add(*file), safe='')}"
        return JSONResponse({"translatedFileUrl": address} | reply)

    @app.get("/download_file/{key}")
    async def download_file(key: str) -> Response:
        return downloads.response(key)

    @app.api_route("/languages", methods=["GET", "POST"])
    async def languages() -> Response:
        return JSONResponse(models.languages())

    @app.get("/frontend/settings")
    async def settings() -> Response:
        first = translators[0]
        return JSONResponse(
            {
                "apiKeys": bool(api_key),
                "keyRequired": bool(api_key),
                "charLimit": max_bytes // 10,  # in a form, a Chinese character takes nine bytes
                "fileLimit": max_file_bytes,
                "filesTranslation": True,
                "supportedFilesFormat": SUFFIXES,
                "frontendTimeout": 200,  # milliseconds from the last key to the request
                "language": {"source": named(first.source), "target": named(first.target)},
                "suggestions": False,
            }
        )

    @app.api_route("/health", methods=["GET", "HEAD"])
    async def health() -> Response:
        engines = ", ".join(dict.fromkeys(translator.engine for translator in translators))
        waiting = text_jobs.unanswered + file_jobs.unanswered
        queues = {"waiting": waiting, "fileQueueFull": file_jobs.is_full}
        return JSONResponse({"status": "ok", "engine": engines} | queues)

    for route in _PAGE:
        app.add_route(route, _page)
    for kind in (UserError, AnyHTTPException, Exception):
        app.add_exception_handler(kind, _refusal)
    return app


async def _page(request: Request) -> Response:
    path = Path(__file__).with_name(_PAGE[request.url.path])
    return Response(path.read_bytes(), headers=_PAGE_HEADERS, media_type=_MEDIA[path.suffix])


async def _refusal(_: Request, error: Exception) -> Response:
    if isinstance(error, AnyHTTPException):
        reply = error.detail if isinstance(error.detail, dict) else {"error": error.detail}
        return JSONResponse(reply, error.status_code, error.headers)
    if isinstance(error, UserError):
        return JSONResponse({"error": str(error)}, 400)
    return JSONResponse({"error": "The server failed. Its log has the cause."}, 500)


def _require_key(given: object, key: str | None) -> None:
    # As ASCII, because compare_digest takes no other text.
    if key and not (isinstance(given, str) and compare_digest(ascii(given), ascii(key))):
        raise HTTPException(403, "Invalid API key." if given else "This server needs an api_key.")
