"""Only the record shows that a source was changed beside its translation, in one catalogue."""

from collections.abc import Collection

from mtrans.formats.document import File
from mtrans.formats.in_place import Translated, translations_in
from mtrans.updates.record import digest


def pairs_in(file: File, format: str) -> set[tuple[str, str]]:
    return set(map(_pair, translations_in(file, format)[0]))


def with_outdated_marked(file: File, format: str, recorded: Collection[tuple[str, str]]) -> File:
    """Those that have left their source for another. A key would not do: PO's is the source."""
    found, marked = translations_in(file, format)
    pairs = list(map(_pair, found))
    left = {translation for _, translation in set(recorded).difference(pairs)}
    both = zip(found, pairs, strict=True)
    stale = [one for one, pair in both if pair[1] in left and pair not in recorded]
    return file._replace(content=marked(stale)) if stale else file


def _pair(one: Translated) -> tuple[str, str]:
    return digest(one.source), digest(one.translation)
