"""Reading a glossary."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from mtrans.config.schema import Files
from mtrans.data.readers import Reading, read_pairs
from mtrans.errors import UserError
from mtrans.formats.registry import corpus_format
from mtrans.languages import Direction
from mtrans.lines import tidy
from mtrans.segments.terms import Glossary
from mtrans.segments.word_forms import WordForms


def load_glossary(given: str | Path | Mapping[str, str], direction: Direction) -> Glossary:
    """From a termbase, a table in any format that a corpus may have, or a mapping."""
    if isinstance(given, Mapping):
        pairs = [(tidy(term), tidy(translation)) for term, translation in given.items()]
        if not all(map(all, pairs)):
            raise UserError("In a glossary, a term and its translation are both needed.")
    elif not (pairs := list(dict.fromkeys(_pairs(Path(given), direction)))):
        raise UserError(f"{given}: it holds no terms.")
    return Glossary(pairs, direction)


def _pairs(path: Path, direction: Direction) -> Iterator[tuple[str, str]]:
    """A termbase has synonyms. In a table they are a slip, but a verb may join its noun."""
    has_synonyms, forms = corpus_format(path) == "tbx", WordForms(direction.target)
    known: dict[tuple[str, bool], str] = {}
    reading = Reading(direction.source, direction.target, has_notes=True)
    for term, translation, _, line, *_ in read_pairs(Files(table=str(path)), reading):
        if not term and not translation:  # it is for other languages
            continue
        if not term or not translation:
            raise UserError(f"{path}:{line}: a term and its translation are both needed.")
        first = known.setdefault((term, forms.may_be_a_verb(translation)), translation)
        if first != translation and not has_synonyms:
            raise UserError(f"{path}:{line}: {term!r} already has the translation {first!r}.")
        yield term, translation
