"""Draw where a model looks as it translates a few lines."""

from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path
from typing import Any

from mtrans import files
from mtrans.errors import UserError
from mtrans.pages.heat_maps import heat_maps, heat_maps_for_page, key_to_maps
from mtrans.pages.markup import as_page, as_picture
from mtrans.store.saved import SavedModel
from mtrans.translation.attention_maps import attention_maps
from mtrans.translation.translator import Translator
from mtrans.workflows.translate_paths import has_content

_MOST_LINES, _MOST_CHARACTERS = 20, 5000
_SIGNATURE = "<!-- An attention map by mtrans -->\n"


def is_other_than_a_picture(out: Path) -> bool:
    """An earlier one may be replaced."""
    if out.suffix.lower() not in (".svg", ".html"):
        raise UserError(f"{out}: end the name of an attention map with .svg or .html.")
    return has_content(out) and not out.read_bytes().endswith(_SIGNATURE.encode())


def draw_attention(
    model: Path, translator: Translator, blocks: Iterable[list[str]], out: Path, **decoding: Any
) -> list[str]:
    """Returns the lines."""
    lines = list(islice(chain.from_iterable(blocks), _MOST_LINES + 1))
    if len(lines) > _MOST_LINES or sum(map(len, lines)) > _MOST_CHARACTERS:
        raise UserError(
            f"--attention draws at most {_MOST_LINES} lines and {_MOST_CHARACTERS:,} "
            "characters. Give it just the sentences that you want to see."
        )
    saved = SavedModel.load(model).one(translator.source, translator.target)
    if not (maps := attention_maps(saved, translator, lines, **decoding)):
        raise UserError("The input has no words, or the model no attention weights to draw.")
    if out.suffix.lower() == ".svg":
        text = as_picture(heat_maps(maps))
    else:
        text = as_page("Attention", key_to_maps(), *heat_maps_for_page(maps))
    files.write_atomically(out, text + _SIGNATURE)
    return lines
