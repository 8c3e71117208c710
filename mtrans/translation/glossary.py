from collections.abc import Mapping
from pathlib import Path

from mtrans.config.schema import Files
from mtrans.data.readers import Reading, read_pairs
from mtrans.errors import UserError
from mtrans.languages import Direction
from mtrans.lines import tidy
from mtrans.segments.inlines import Glossary


def load_glossary(given: str | Path | Mapping[str, str], direction: Direction) -> Glossary:
    """From a table of terms, in any format that a corpus may have, or from a mapping."""
    if isinstance(given, Mapping):
        return Glossary({tidy(term): tidy(translation) for term, translation in given.items()})
    terms: dict[str, str] = {}
    reading = Reading(direction.source, direction.target, has_notes=True)
    for term, translation, _, line, _ in read_pairs(Files(table=str(given)), reading):
        if not term and not translation:  # it is for other languages
            continue
        if not term or not translation:
            raise UserError(f"{given}:{line}: a term and its translation are both needed.")
        if terms.setdefault(term, translation) != translation:
            raise UserError(
                f"{given}:{line}: {term!r} already has the translation {terms[term]!r}."
            )
    if not terms:
        raise UserError(f"{given}: it holds no terms.")
    return Glossary(terms)
