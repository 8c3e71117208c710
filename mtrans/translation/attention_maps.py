"""Where in the source the decoder looked as it wrote each token of a translation."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor

from mtrans.data.arrays import Corpus
from mtrans.data.batching import Plan
from mtrans.model.attention import CrossAttention, attention_weights
from mtrans.model.masks import Rows
from mtrans.model.transformer import Transformer
from mtrans.store.saved import SavedModel
from mtrans.text.pieces import Piece
from mtrans.text.tokenizer import SLOTS, Specials, Tokenizer
from mtrans.translation.translator import Translator


class AttentionMap(NamedTuple):
    source: list[str]
    target: list[str]
    weights: list[list[list[float]]]  # (layers, T, S), each the mean of its heads


def attention_maps(
    saved: SavedModel, translator: Translator, lines: list[str], **decoding: Any
) -> list[AttentionMap]:
    """One for each sentence. The translator may be an export, so PyTorch goes over its result."""
    model, tokenizers = saved.network(), saved.tokenizers
    prompt = list(tokenizers.source.prompt)
    return [
        AttentionMap(
            list(_labels(prompt + piece.ids, tokenizers.source, piece)),
            list(_labels(ids, tokenizers.target, piece)),
            cross_attention(model, tokenizers.specials, prompt + piece.ids, ids).tolist(),
        )
        for piece, ids in translator.best_ids(lines, **decoding)
    ]


@torch.no_grad()
def cross_attention(
    model: Transformer, specials: Specials, source: list[int], target: list[int]
) -> Tensor:
    """(layers, T + 1, S + 1): both sides end with <eos>."""
    layers = []

    def record(attention: Any, inputs: tuple[Any, ...]) -> None:
        x, memory, _ = inputs
        queries, keys = map(attention.heads.split, (attention.query(x), memory.chunk(2, -1)[0]))
        layers.append(attention_weights(queries, keys, None)[0].mean(dim=0))

    watched = [module for module in model.modules() if isinstance(module, CrossAttention)]
    hooks = [module.register_forward_pre_hook(record) for module in watched]
    batch = Plan(Corpus.of([(source, target)]), [[0]], specials).batch()
    model.states(Rows(*torch.from_numpy(batch.source)), Rows(*torch.from_numpy(batch.target)))
    for hook in hooks:
        hook.remove()
    return torch.stack(layers)


def _labels(ids: list[int], tokenizer: Tokenizer, piece: Piece) -> Iterator[str]:
    texts = {slot: iter([f.span.text for f in piece.fillings if f.slot == slot]) for slot in SLOTS}
    for token in ids:
        text = piece.with_slots(tokenizer.decode([token])).strip()
        if text in texts:
            yield next(texts[text], "<slot>")
        else:  # a space, or one byte of a character, shows nothing by itself
            yield text if text.strip("\ufffd") else tokenizer.pieces[token]
    yield tokenizer.pieces[tokenizer.specials.end]
