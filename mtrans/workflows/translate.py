"""Translate standard input, files or folders."""

import logging
import sys
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from typing import Any

from mtrans.errors import Incomplete, UserError
from mtrans.files import Paths, as_list, rewritten
from mtrans.formats.document import File
from mtrans.formats.registry import format_named
from mtrans.lines import find_encoding, read_checked_blocks
from mtrans.translation.filling import Filler
from mtrans.translation.memory import Memory
from mtrans.translation.review import Review, Summary
from mtrans.translation.translator import Translator
from mtrans.updates.records import Records
from mtrans.workflows.translate_files import FileTranslator, check_text
from mtrans.workflows.translate_losses import (
    Resources,
    refuse_collisions,
    refuse_replacing,
    replaced_documents,
)
from mtrans.workflows.translate_paths import Jobs, plan, with_locales
from mtrans.workflows.translate_terms import Terms, digests, direction_of, missed_terms
from mtrans.workflows.translate_texts import corrected, forget, is_document
from mtrans.workflows.translate_updates import Updates

log = logging.getLogger(__name__)
_SAMPLING = ("sample", "temperature", "top_k", "top_p")


def translate(
    model: Paths,
    path: Paths = "-",
    output: str | Path = "-",
    *,
    source: str | None = None,
    target: str | None = None,
    format: str | None = None,
    columns: str | Sequence[str | int] = (),
    memory: Paths = (),
    protect: str | Sequence[str] = (),
    review: str | Path | None = None,
    overwrite: bool = False,
    retranslate: bool = False,
    accept: bool = False,
    strict: bool = False,
    n_best: int | None = None,
    as_json: bool = False,
    attention: str | Path | None = None,
    glossary: str | Path | Mapping[str, str] | None = None,
    engine: str = "auto",
    device: str = "auto",
    encoding: str = "utf-8",
    **decoding: Any,
) -> Summary:
    """A dash for a name is standard input or output. Several models make an ensemble."""
    models, memories = as_list(model), as_list(memory)
    planned = plan(as_list(path), output, format and format_named(format))
    load = cache(  # late, and not at all if nothing is new
        lambda: Translator.load(
            models,
            source=source,
            target=target,
            glossary=glossary,
            protect=protect,
            engine=engine,
            device=device,
        )
    )
    direction = cache(lambda: direction_of(models, source, target) or load().direction)
    planned = with_locales(planned, direction)
    first, table = planned.jobs[0], Path(review) if review else None
    picture = Path(attention) if attention else None
    as_json = as_json or n_best is not None
    is_plain = first.is_one_text and not memories and not table
    if not is_plain and (as_json or attention):
        raise UserError(
            "--json, --n-best and --attention are for one plain text, with no memory or review."
        )
    chosen = columns.split(",") if isinstance(columns, str) else list(map(str, columns))
    _check(planned, chosen, encoding)
    terms = Path(glossary) if isinstance(glossary, str | Path) else None
    resources = Resources(list(map(Path, models)), list(map(Path, memories)), terms)
    refuse_collisions(planned, table, picture, resources)
    records = Records(planned.folder or (first.target or Path()).parent)
    is_trial = as_json or picture or any(map(decoding.get, _SAMPLING))
    is_stream = first.is_one_text and bool(is_trial or not is_document(first, records))
    rows = Review(table) if table else None
    replaced = list(replaced_documents(planned, is_stream, as_json))
    replaced += corrected(first, records) if is_stream else []
    replaced += [table] if table and rows and rows.is_other_file else []
    if picture:
        from mtrans.workflows import attention as maps  # late, as it needs torch

        replaced += [picture] * maps.is_other_than_a_picture(picture)
    refuse_replacing([] if overwrite else replaced)

    asked: dict[str, Any] = decoding | {
        "n": 1 if n_best is None else n_best,
        "with_confidence": bool(table),
    }

    @cache
    def filler() -> Filler:
        list(load().results([], **asked))  # refuses a wrong option before any work
        return Filler(load(), Memory.load(memories, direction()) if memories else None, **asked)

    files = FileTranslator(
        filler,
        File("", b"", direction(), encoding, [name.strip() for name in chosen]),
        checks_text=not format,
        review=rows,
        summary=Summary(other_files=planned.other_files, broken_links=len(planned.broken_links)),
    )
    for link in planned.broken_links:
        log.warning("%s: the link leads nowhere.", link)
    if planned.folder and table and table.parent == planned.folder:
        planned.folder.mkdir(parents=True, exist_ok=True)
    with rewritten(table) if table else nullcontext() as review_sink:
        if is_stream:
            filler()
            if not format:
                check_text(first, direction().source, encoding)
            blocks, count = read_checked_blocks(first.source, encoding)
            if picture:
                lines = maps.draw_attention(Path(models[0]), load(), blocks, picture, **decoding)
                blocks = iter([lines])
            files.stream(blocks, count, first, as_json)
            forget(first, records)
        else:
            model_sum, tried = digests(resources, glossary, [protect, engine, decoding])
            missed = missed_terms(glossary, direction()) if glossary else None
            wishes = Terms(model_sum, tried, overwrite, retranslate, missed)
            for job in planned.jobs if accept else ():
                if job.target and job.is_recorded and (record := records.get(job.target)):
                    records.put(job.target, record.accepted())
            files.translate(planned, Updates(planned, files.settings, records, wishes))
        if rows and review_sink:
            review_sink.write(rows.table())
    faults = files.summary.untranslated + files.summary.outdated + files.summary.missed_terms
    is_incomplete = faults or planned.broken_links
    if is_incomplete or files.summary.doubtful or files.summary.kept or not is_plain:
        log.info("%s", files.summary)
    if failed := files.failed:
        names = ", ".join(failed[:5]) + (" and others" if failed[5:] else "")
        raise UserError(f"{len(failed)} of {len(planned.jobs)} files were not translated: {names}.")
    if strict and is_incomplete:
        raise Incomplete(f"Not everything was translated. {files.summary}")
    return files.summary


def _check(planned: Jobs, columns: list[str], encoding: str) -> None:
    find_encoding(encoding)
    first = planned.jobs[0]
    if columns and not any(job.format in ("csv", "tsv") for job in planned.jobs):
        raise UserError("--columns is for a table. If this is one, give --format csv or tsv.")
    if first.format == "docx" and not first.target and sys.stdout.isatty():
        raise UserError("A Word file cannot be shown here. Name a file with -o.")
    if first.target and not planned.folder and not first.target.parent.is_dir():
        raise UserError(f"{first.target}: the folder {first.target.parent} does not exist.")
