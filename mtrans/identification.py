"""Which language a text is in."""

import io
import lzma
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Any
from zipfile import BadZipFile

from mtrans.errors import UserError
from mtrans.files import cache_dir, sha256, write_atomically
from mtrans.languages import Language, matching

_MOST_TO_IDENTIFY = 2000  # characters; more would only take longer
_NO_LANGUAGE = "zxx"
_SURE = 100  # times likelier
# What the identifier tells apart, but a corpus may well not.
_VARIETY_OF = {"wuu": "zh", "yue": "zh", "ary": "ar", "arz": "ar", "nn": "no", "pcm": "en"}


def identify(text: str, among: Sequence[str], others: float = 0) -> list[tuple[str, float]]:
    """Languages, likeliest first, with confidences that add up to 1.

    `others` is the prior of each language that was not given, where a given one's is 1.
    """
    codes = {language: Language.of(language).code for language in among}
    ranked = _identifier().rank(text[:_MOST_TO_IDENTIFY])
    chances = {Language.of(label).code: chance for label, chance in reversed(ranked)}
    rest = {code: chance for code, chance in chances.items() if code not in codes.values()}
    # A language that the identifier does not know may look like any that was not asked about.
    unknown = max(rest.values())
    found = {language: chances.get(code, unknown) + 1e-30 for language, code in codes.items()}
    if others:
        found |= {code: others * chance for code, chance in rest.items() if code != _NO_LANGUAGE}
    total = sum(found.values())
    return sorted(((name, c / total) for name, c in found.items()), key=lambda pair: -pair[1])


def likeness(text: str, language: str) -> float | None:
    """Above a half if the text is more like the language than like any other, if that is known."""
    if not matching(language, _identifier().labels):
        return None
    return dict(identify(text, [language, "und"]))[language]


def other_language(text: str, language: str) -> str | None:
    """The one that it is surely in instead. Of a language or script that it does not know, none."""
    if not (own := _labels_of(language)):
        return None
    ranked = _identifier().rank(text[:_MOST_TO_IDENTIFY])
    (best, chance), own_chance = ranked[0], next(its for label, its in ranked if label in own)
    return Language.of(best).code if chance > _SURE * own_chance and best != _NO_LANGUAGE else None


@cache
def _labels_of(language: str) -> set[str]:
    asked = Language.of(language)
    codes = {label: Language.of(label).code for label in _identifier().labels}
    is_transcribed = asked.script == "latn" != Language(asked.code).usual_script
    if is_transcribed or asked.code not in codes.values():
        return set()
    family = _VARIETY_OF.get(asked.code, asked.code)
    return {label for label, code in codes.items() if _VARIETY_OF.get(code, code) == family}


@cache
def _identifier() -> Any:
    """Its model takes a second to decompress, so the cache has it unpacked."""
    import numpy as np
    from py3langid.langid import MODEL_DIR, MODEL_FILE, LanguageIdentifier

    unpacked = cache_dir() / f"langid-{sha256(MODEL_DIR / MODEL_FILE)[:16]}.npz"
    try:
        with unpacked.open("rb") as file:
            model = dict(np.load(file))
    except (OSError, ValueError, EOFError, BadZipFile):
        content = lzma.decompress((MODEL_DIR / MODEL_FILE).read_bytes())
        model = dict(np.load(io.BytesIO(content)))
        with suppress(OSError, UserError):  # the cache may be read-only
            unpacked.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(unpacked, content)
    classes, features, rows = (model[k].tolist() for k in ("classes", "out_feat", "nextmove_row"))
    tables = model["ptc"], model["pc"], classes, memoryview(model["nextmove"]), features
    return LanguageIdentifier(*tables, norm_probs=True, tk_row=rows)
