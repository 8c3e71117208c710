"""The reply to a request for texts."""

from itertools import islice
from typing import Any

from mtrans.formats.document import File
from mtrans.languages import Direction
from mtrans.lines import refuse_long_lines
from mtrans.serve.files import words_of
from mtrans.serve.models import AUTO, Models
from mtrans.serve.requests import Query
from mtrans.serve.route import Route
from mtrans.workflows.translate_document import translate_document


def translate_texts(models: Models, query: Query) -> dict[str, Any]:
    texts, source, is_html = query.texts, query.source, query.format == "html"
    reply: dict[str, list[Any]] = {}
    if source == AUTO:
        words = "\n".join(texts)
        if is_html:
            page = File("q", words.encode("utf-8-sig"), Direction(source, query.target))
            words = words_of(page, "html", models.codes)
        guess = models.detect_source(words, query.target)
        source, reply["detectedLanguage"] = guess.language, [guess._asdict()] * len(texts)
    route = models.route(source, query.target)
    if not route.translators:
        versions = [[text] for text in texts]
    elif is_html:
        versions = [[translate_document(route, text, "html", name="q")] for text in texts]
    else:
        versions = _versions(route, texts, 1 + query.alternatives)
    reply["translatedText"] = [best for best, *_ in versions]
    if query.alternatives:
        reply["alternatives"] = [others for _, *others in versions]
    return {key: values[0] for key, values in reply.items()} if isinstance(query.q, str) else reply


def _versions(route: Route, texts: list[str], n: int) -> list[list[str]]:
    """Of each whole text, best first. A line with too few of its own repeats its last."""
    lines = [line for text in texts for line in text.split("\n")]
    refuse_long_lines(lines, "q", 0)
    found = ([each.text for each in result.n_best] for result in route.results(lines, n=n))
    answers = (list(islice(found, 1 + text.count("\n"))) for text in texts)
    return [
        list(dict.fromkeys("\n".join(line[: i + 1][-1] for line in answer) for i in range(n)))
        for answer in answers
    ]
