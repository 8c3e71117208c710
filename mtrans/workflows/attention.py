"""Draw where a model looks as it translates a few lines."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from mtrans import files
from mtrans.errors import UserError
from mtrans.pages.heat_maps import heat_maps, heat_maps_for_page, key_to_maps
from mtrans.pages.markup import as_page, as_picture
from mtrans.store.saved import SavedModel
from mtrans.translation.attention_maps import attention_maps
from mtrans.translation.translator import Translator

_MOST_LINES, _MOST_CHARACTERS = 20, 5000
_SIGNATURE = "<!-- An attention map by mtrans -->\n"


def check_name(out: Path) -> None:
    if out.suffix.lower() not in (".svg", ".html"):
        raise UserError(f"{out}: end the name of an attention map with .svg or .html.")


def is_picture(path: Path) -> bool:
    """Whether it is an earlier one, which may be replaced."""
    return path.read_bytes().endswith(_SIGNATURE.encode())


def lines_to_draw(blocks: Iterable[list[str]]) -> list[str]:
    lines: list[str] = []
    for block in blocks:
        lines += block
        if len(lines) > _MOST_LINES or sum(map(len, lines)) > _MOST_CHARACTERS:
            raise UserError(
                f"--attention draws at most {_MOST_LINES} lines and {_MOST_CHARACTERS:,} "
                "characters. Give it just the sentences that you want to see."
            )
    return lines


def draw_attention(
    model: Path, translator: Translator, lines: list[str], out: Path, **decoding: Any
) -> None:
    if not (maps := attention_maps(SavedModel.load(model), translator, lines, **decoding)):
        raise UserError("The input has no words, or the model no attention weights to draw.")
    if out.suffix.lower() == ".svg":
        text = as_picture(heat_maps(maps))
    else:
        text = as_page("Attention", key_to_maps(), *heat_maps_for_page(maps))
    files.write_atomically(out, text + _SIGNATURE)
