"""Starting from a trained model, whose shape and vocabulary a new run keeps and adds to."""

import logging
from collections.abc import Collection
from typing import Any

import torch

from mtrans.config import kinds
from mtrans.config.loading import load_config
from mtrans.config.schema import Config, Description, Languages
from mtrans.data.prepared import TrainingData
from mtrans.errors import UserError
from mtrans.languages import is_same, listed
from mtrans.model.transformer import Transformer
from mtrans.store.saved import SavedModel
from mtrans.store.tensors import set_tensors, weights_of
from mtrans.tokenizers.imported import Imported
from mtrans.workflows.resuming import is_the_parents

log = logging.getLogger(__name__)
_LIKENESS = 0.8  # an exact copy would be written half of the time from the start


def config_for(parent: SavedModel, config: Config, asked: Collection[str] = ()) -> Config:
    """With the parent's tokenizer and shape. A key in `asked` that must give way is an error."""
    own, given, defaults = parent.config.flat(), config.flat(), Description(data=Languages()).flat()
    kept = {key: own[key] for key in own if is_the_parents(key)}
    unlike = [key for key in kept if kept[key] != given[key]]
    if refused := [key for key in unlike if {key, key.partition(".")[0]} & set(asked)]:
        raise UserError(
            f"--init keeps the parent's {refused[0]}={kept[refused[0]]}, so it cannot be "
            f"{given[refused[0]]}. Leave out that --set, or train from scratch."
        )
    if dropped := [f"{key}={kept[key]}" for key in unlike if given[key] != defaults[key]]:
        log.warning("The parent's settings take the config's place: %s.", ", ".join(dropped))
    if config.training.beat_parent:
        kept |= _same_task(parent, config)
    if kinds.unable(parent.config.model, "packs"):
        kept |= {"training.batching": "padded", "training.cuda_graph": False}
    return load_config(config, kept)


def _same_task(parent: SavedModel, config: Config) -> dict[str, Any]:
    """The parent's languages and search, where the config names none."""
    own = parent.config
    if parent.objective != "translation" or config.data.mono:
        raise UserError(
            "finetune needs a parent that translates. With pre-training, use a recipe such as tiny."
        )
    languages, directions = {}, parent.directions
    for side in sorted({"source", "target"} & config.data.model_fields_set):
        codes = getattr(config.data, side).split(",")
        for code in codes:
            if not any(is_same(code, getattr(each, side)) for each in directions):
                raise UserError(
                    f"{parent.path} translates {listed(parent.directions)}, so it cannot be "
                    f"fine-tuned with {code} as the {side}. "
                    + ("Change" if parent.directions[1:] else "Leave out")
                    + " --from and --to."
                )
        directions = [d for d in directions if any(is_same(c, getattr(d, side)) for c in codes)]
    for side, flag in (("source", "--from"), ("target", "--to")):
        if side not in config.data.model_fields_set:
            languages[side], *others = dict.fromkeys(getattr(each, side) for each in directions)
            if others:
                raise UserError(
                    f"{parent.path} translates {listed(parent.directions)}. Say with {flag} which "
                    "to fine-tune: one language, or several with commas."
                )
    search = own.decoding.model_dump(exclude=config.decoding.model_fields_set)
    return {"data": languages, "decoding": search}


@torch.no_grad()
def network_for(parent: SavedModel, config: Config, data: TrainingData) -> Transformer:
    """With the parent's weights, and with rows like its others for any new tokens."""
    torch.manual_seed(config.training.seed)
    tokenizers, directions = data.tokenizers, map(listed, (parent.directions, data.directions))
    if not all(map(parent.nearest, data.directions)):
        log.warning("%s translates %s, but this run trains %s.", parent.path, *directions)
    sizes = zip(parent.tokenizers.sizes, tokenizers.sizes, strict=True)
    for language, side, (old, new) in zip(config.data.as_asked, data.corpus, sizes, strict=True):
        known = ((side.ids < old) & (side.ids != tokenizers.specials.unknown)).mean()
        added = f", and gains {new - old:,} tokens" if new > old else ""
        log.info(f"The parent's vocabulary covers {known:.2%} of the new {language} tokens{added}.")

    network = Transformer(config.model, *tokenizers.sizes)
    own, given = weights_of(network), weights_of(parent.network())
    for name, weight in given.items():
        if weight.dim() and (more := len(own[name]) - len(weight)):
            noise = torch.randn(more, *weight.shape[1:])
            given[name] = torch.cat([weight, weight.mean(0) + 0.5 * weight.std(0) * noise])
    set_tensors(own, given)
    if isinstance(target := parent.tokenizers.target, Imported):
        _start_variants_near_their_plain_forms(network, target, tokenizers.target.subwords)
    if parent.manifest.origin and network.output.bias is not None:
        network.output.bias.requires_grad_(False)  # as in transformers, and the kernels need it
    return network


def _start_variants_near_their_plain_forms(
    network: Transformer, old: Imported, subwords: list[str]
) -> None:
    """A model of Chinese that wrote , for ， must learn the new comma, but not where it goes."""
    for i, letter in enumerate(subwords[len(old.subwords) :], len(old.subwords)):
        if (plain := old.plain(letter)) != letter and plain in old.subwords:
            for table in {network.decoder.embedding.weight, *network.output.parameters()}:
                table[i] = table.mean(0).lerp(table[old.subwords.index(plain)], _LIKENESS)
