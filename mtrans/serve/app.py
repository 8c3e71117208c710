"""The routes. See docs/serving.md."""

from hmac import compare_digest
from itertools import islice
from pathlib import Path
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException as AnyHTTPException

from mtrans.errors import UserError
from mtrans.languages import base_code, english_name
from mtrans.lines import refuse_long_lines
from mtrans.serve.batcher import Answer, Batcher, QueueFull
from mtrans.serve.requests import Query, checked_query, read_fields
from mtrans.translation.translator import Translator

_PAGE = {"/": "page.html", "/page.css": "page.css", "/page.js": "page.js"}
_MEDIA = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


def create_app(
    translator: Translator, *, api_key: str | None, max_bytes: int, max_queue: int, **decoding: Any
) -> FastAPI:
    app = FastAPI(openapi_url=None)  # its documentation pages would load outside scripts

    def n_best(lines: list[str], n: int) -> Answer:
        wide_enough = {key: max(v, n) if key == "beam" else v for key, v in decoding.items()}
        (answer,) = translator.stream([lines], n, warn=False, **wide_enough)
        return answer

    n_best(["a"], 1)  # so that a wrong option fails now, and the first request is not slow
    batcher = Batcher(n_best, max_queue)

    @app.post("/translate")
    async def translate(request: Request) -> Response:
        fields = await read_fields(request, max_bytes)
        _require_key(fields.get("api_key"), api_key)
        query = checked_query(fields)
        _require_languages(query, translator)
        texts = [text.split("\n") for text in ([query.q] if isinstance(query.q, str) else query.q)]
        lines = [line for text in texts for line in text]
        try:
            refuse_long_lines(lines, "q", 0)
            found = iter(await batcher.translate(lines, 1 + query.alternatives))
        except UserError as error:
            raise HTTPException(400, str(error)) from None
        except QueueFull:
            message = f"The queue is full ({max_queue} requests). Try again in a moment."
            raise HTTPException(429, message, {"Retry-After": "1"}) from None
        answers = [list(islice(found, len(text))) for text in texts]
        return JSONResponse(_reply(query, answers, translator.source))

    @app.api_route("/languages", methods=["GET", "POST"])
    async def languages() -> Response:
        targets = {translator.source: [translator.target], translator.target: []}
        return JSONResponse(
            [{"code": c, "name": english_name(c), "targets": to} for c, to in targets.items()]
        )

    @app.api_route("/health", methods=["GET", "HEAD"])
    async def health() -> Response:
        state = {"engine": translator.engine, "waiting": len(batcher.waiting)}
        return JSONResponse({"status": "ok"} | state)

    async def page(request: Request) -> Response:
        path = Path(__file__).with_name(_PAGE[request.url.path])
        return Response(path.read_bytes(), headers=_PAGE_HEADERS, media_type=_MEDIA[path.suffix])

    for route in _PAGE:
        app.add_route(route, page)

    @app.exception_handler(AnyHTTPException)
    async def refusal(_: Request, error: AnyHTTPException) -> Response:
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)

    @app.exception_handler(Exception)
    async def failure(_: Request, error: Exception) -> Response:
        return JSONResponse({"error": "The server failed. Its log has the cause."}, 500)

    return app


def _require_key(given: object, key: str | None) -> None:
    # As ASCII, because compare_digest takes no other text.
    if key and not (isinstance(given, str) and compare_digest(ascii(given), ascii(key))):
        raise HTTPException(403, "Invalid API key." if given else "This server needs an api_key.")


def _require_languages(query: Query, translator: Translator) -> None:
    source = translator.source if query.source == "auto" else query.source
    asked, offered = (source, query.target), (translator.source, translator.target)
    if list(map(base_code, asked)) != list(map(base_code, offered)):
        raise HTTPException(400, "This server only translates {} to {}.".format(*offered))


def _reply(query: Query, answers: list[Answer], source: str) -> dict[str, Any]:
    versions = [_versions(answer, 1 + query.alternatives) for answer in answers]
    reply: dict[str, list[Any]] = {"translatedText": [best for best, *_ in versions]}
    if query.alternatives:
        reply["alternatives"] = [others for _, *others in versions]
    if query.source == "auto":  # nothing is detected: the text is taken to be the model's language
        reply["detectedLanguage"] = [{"language": source, "confidence": 0}] * len(answers)
    return {key: values[0] for key, values in reply.items()} if isinstance(query.q, str) else reply


def _versions(answer: Answer, n: int) -> list[str]:
    """Of a whole text, best first. A line with too few of its own repeats its last."""
    texts = ("\n".join(line[: rank + 1][-1].text for line in answer) for rank in range(n))
    return list(dict.fromkeys(texts))
