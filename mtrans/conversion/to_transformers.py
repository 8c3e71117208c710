"""A model as a folder of Hugging Face's transformers, if it has the parts of one of FAMILIES."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import safetensors.torch
import yaml

from mtrans import files
from mtrans.config.showing import shown
from mtrans.conversion import marian_vocabulary
from mtrans.conversion.pretrained import FAMILIES
from mtrans.errors import UserError
from mtrans.languages import listed, sides_of
from mtrans.speed.edits import edits
from mtrans.store.saved import SavedModel
from mtrans.translation.engines.engine import longest_translation

_ALL_NEED = {"layout": ["plain"], "encoder_attention": ["full"]}


def family_of(saved: SavedModel) -> str:
    """Or else an error with the settings that keep it from the nearest."""
    if saved.config.tokenizer.kind == "words":
        raise UserError("transformers has no tokenizer for tokenizer.kind=words, only subwords.")
    own = saved.config.model.model_dump()
    unfit = {
        kind: [
            f"model.{key}={shown(own[key])} (it has {' or '.join(map(shown, values))})"
            for key, values in (_ALL_NEED | family.NEEDS).items()
            if own[key] not in values
        ]
        for kind, family in FAMILIES.items()
    }
    nearest = min(unfit, key=lambda kind: len(unfit[kind]))
    if unfit[nearest]:
        raise UserError(
            f"{saved.path} fits neither Marian nor T5. {FAMILIES[nearest].NAME} is the nearer, "
            f"but cannot express {', '.join(unfit[nearest])}."
        )
    return nearest


def prefix_of(saved: SavedModel) -> str:
    """What must stand before each source."""
    ids, tokenizer = saved.direction.source_prefix, saved.tokenizers.source
    return f"{tokenizer.decode(ids) or tokenizer.subwords[ids[0]]} " if ids else ""


def prefixes_of(views: Sequence[SavedModel]) -> dict[str, str]:
    return {str(view.direction): prefix_of(view) for view in views}


def how_to_ask(prefixes: Mapping[str, str], quote: str) -> list[str]:
    if len(distinct := set(prefixes.values())) == 1:
        return [f"Begin each text with {quote}{own}{quote}." for own in distinct if own]
    return [
        f"For {way}, begin each text with {quote}{own}{quote}."
        for way, own in prefixes.items()
        if own
    ]


def write(views: Sequence[SavedModel], kind: str, folder: Path) -> None:
    """`views` are one model towards each of the directions that the folder is to name."""
    network, saved = views[0].network(), views[0]
    directions = [view.direction for view in views]
    if edited := saved.manifest.edits or [*edits(network, constructors=True).values()]:
        changed = ", ".join(dict.fromkeys(edited))
        raise UserError(f"transformers cannot express what was changed in {changed}.")
    config, weights = FAMILIES[kind].exported(dict(network.state_dict()), saved.config.model)
    _, pad, start, end = saved.tokenizers.specials
    ids = {"pad_token_id": pad, "decoder_start_token_id": start, "bos_token_id": start}
    ids |= {"eos_token_id": end}
    task = {
        f"translation_{each.source}_to_{each.target}": {"prefix": prefix_of(view)}
        for each, view in zip(directions, views, strict=True)
    }
    config |= {"model_type": kind, "is_encoder_decoder": True, "task_specific_params": task}
    contents = marian_vocabulary.contents(saved.tokenizers, directions) | {
        "config.json": json.dumps(config | ids, indent=2).encode(),
        "generation_config.json": json.dumps(_search(saved) | ids, indent=2).encode(),
        "README.md": _card(views).encode(),
    }
    files.write_contents(folder, contents)
    weights = {name: weight.contiguous().clone() for name, weight in weights.items()}
    tensors = safetensors.torch.save(weights, {"format": "pt"})
    files.write_atomically(folder / "model.safetensors", tensors)


def _search(saved: SavedModel) -> dict[str, Any]:
    """As near to ours as its settings come."""
    decoding, specials = saved.config.decoding, saved.tokenizers.specials
    return {
        "num_beams": decoding.beam,
        "length_penalty": decoding.length_penalty if decoding.beam > 1 else 1.0,
        "min_length": 2,  # the start counts
        "max_length": longest_translation(saved.manifest.max_length),
        "forced_eos_token_id": specials.end,
        "suppress_tokens": specials.never_written,
        "renormalize_logits": True,
    }


def _card(views: Sequence[SavedModel]) -> str:
    """It carries the licence of the model that this one descends from."""
    directions, origin = [view.direction for view in views], views[0].manifest.origin
    sources, targets = sides_of(directions)
    front = {"pipeline_tag": "translation", "language": list(dict.fromkeys(sources + targets))}
    front |= {"license": origin.licence} if origin and origin.licence else {}
    text = f"Translates {listed(directions)}. Exported by mtrans."
    text += f" It descends from {origin}." if origin else ""
    text += "".join(f" {line}" for line in how_to_ask(prefixes_of(views), "`"))
    return f"---\n{yaml.safe_dump(front)}---\n{text}\n"
