"""One plain text is a stream of lines that replaces its output, unless it is a document."""

from pathlib import Path

from mtrans.files import open_bytes
from mtrans.formats.registry import TEXT, format_of
from mtrans.updates.record import digest
from mtrans.updates.records import Records
from mtrans.workflows.translate_paths import Job, has_content

_MOST_BYTES = 1_000_000  # more is a corpus


def is_document(job: Job, records: Records) -> bool:
    if not (job.source and job.source.is_file() and job.target and job.is_recorded):
        return False
    if job.is_in_place or format_of(job.target.name) not in (None, TEXT):
        return False
    is_small = job.source.suffix.lower() == ".txt" and job.source.stat().st_size <= _MOST_BYTES
    return is_small or bool(records.get(job.target))


def corrected(job: Job, records: Records) -> list[Path]:
    """Its output, if that was a document's and people have worked on it."""
    if not (job.target and has_content(job.target) and (record := records.get(job.target))):
        return []
    with open_bytes(job.target) as file:
        is_edited = digest(file.read()) != record.output
    return [job.target] * bool(is_edited or record.corrections() or record.asides)


def forget(job: Job, records: Records) -> None:
    if job.target and job.is_recorded:
        records.put(job.target, None)
        records.save()
