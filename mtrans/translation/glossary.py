from collections.abc import Mapping
from pathlib import Path

from mtrans.config.schema import DataConfig, Files
from mtrans.data.readers import read_pairs
from mtrans.errors import UserError
from mtrans.lines import tidy
from mtrans.text.verbatim import Glossary


def load_glossary(given: str | Path | Mapping[str, str], data: DataConfig) -> Glossary:
    """From a table of terms, in any format that a corpus may have, or from a mapping."""
    if isinstance(given, Mapping):
        return Glossary({tidy(term): tidy(translation) for term, translation in given.items()})
    terms: dict[str, str] = {}
    for term, translation, _, line in read_pairs(Files(table=str(given)), data):
        if not term or not translation:
            raise UserError(f"{given}:{line}: a term and its translation are both needed.")
        if terms.setdefault(term, translation) != translation:
            raise UserError(
                f"{given}:{line}: {term!r} already has the translation {terms[term]!r}."
            )
    return Glossary(terms)
