"""What a run must know of its model to update files, and can without loading it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from textwrap import wrap
from typing import NamedTuple

from mtrans.errors import UserError
from mtrans.languages import Direction
from mtrans.segments.fragment import Fragment
from mtrans.segments.inlines import with_all_inlines
from mtrans.store.folder import ModelDir
from mtrans.store.saved import load_together
from mtrans.translation.confidence import MISSED_A_TERM
from mtrans.translation.glossary import load_glossary
from mtrans.updates.outcome import Missed
from mtrans.updates.record import digest
from mtrans.workflows.translate_losses import Resources

_DIGEST = len(digest())
_SAMPLE = 2**16  # bytes from the middle of the weights, which any training changes


class Terms(NamedTuple):
    """Those of a run, as far as they decide what is translated again."""

    model: str  # a digest of it, with its glossary
    tried: str  # digests of all that may help with a text that was left, end to end
    overwrite: bool
    retranslate: bool
    missed: Missed | None = None  # by its glossary

    def adds_to(self, tried: str) -> bool:
        """A run that only lacks one of the earlier memories would do no better."""
        return not set(wrap(self.tried, _DIGEST)) <= set(wrap(tried, _DIGEST))


def direction_of(
    models: Sequence[str | Path], source: str | None, target: str | None
) -> Direction | None:
    """Nothing for a model at fault. Loading it says why."""
    with suppress(UserError):
        return load_together(models, source, target)[0].direction
    return None


def missed_terms(given: str | Path | Mapping[str, str], direction: Direction) -> Missed:
    load = cache(lambda: load_glossary(given, direction))

    def missed(source: Fragment, translation: str) -> str:
        uses = list(load().uses(with_all_inlines(source).text))
        terms = dict.fromkeys(use.translations[0] for use in load().missed(uses, translation))
        return f"{MISSED_A_TERM}: {', '.join(terms)}" * bool(terms)

    return missed


def digests(resources: Resources, glossary: object, options: object) -> tuple[str, str]:
    """They are the same on every machine, wherever the files lie."""
    weights = (_sample(ModelDir(model).weights) for model in resources.models)
    terms = sorted(glossary.items()) if isinstance(glossary, Mapping) else ()
    own = map(Path.read_bytes, Resources((), (), resources.glossary).files())
    memories = (Resources((), [memory], None).files() for memory in resources.memories)
    model = digest(*weights, *terms, *own)
    return model, digest(model, options) + "".join(digest(*map(_sample, one)) for one in memories)


def _sample(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        file.seek(max(0, (size := path.stat().st_size) - _SAMPLE) // 2)
        return digest(size, file.read(_SAMPLE))
