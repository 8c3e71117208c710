"""Where in the source the decoder looked as it wrote each token of a translation."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from torch import Tensor

from mtrans.model.transformer import Transformer
from mtrans.store.saved import SavedModel
from mtrans.tokenizers.chunker import Chunk
from mtrans.tokenizers.tokenizer import PLACEHOLDERS, Specials, Tokenizer
from mtrans.translation.forced import forced
from mtrans.translation.translator import Translator

CONTINUES = "##"  # before a token that goes on with a word, as BERT writes it


class AttentionMap(NamedTuple):
    source: list[str]
    target: list[str]
    weights: list[list[list[float]]]  # (layers, T, S), each the mean of its heads


def attention_maps(
    saved: SavedModel, translator: Translator, lines: list[str], **decoding: Any
) -> list[AttentionMap]:
    """One for each sentence. The translator may be an export, so PyTorch goes over its result."""
    model, tokenizers = saved.network(), saved.tokenizers
    prefix = list(translator.direction.source_prefix)
    maps = []
    for chunk, ids in translator.best_ids(lines, **decoding):
        source = list(_labels(prefix + chunk.ids, tokenizers.source, chunk))
        target = list(_labels(ids, tokenizers.target, chunk))
        if not saved.config.model.has_encoder:  # its one attention also sees what it has written
            source += [tokenizers.target.subwords[tokenizers.specials.start], *target[:-1]]
        weights = attention_to_source(model, tokenizers.specials, prefix + chunk.ids, ids)
        if len(weights):  # edited heads may never show theirs
            maps.append(AttentionMap(source, target, weights.tolist()))
    return maps


def attention_to_source(
    model: Transformer, specials: Specials, source: list[int], target: list[int]
) -> Tensor:
    """(layers, T + 1, keys): both sides end with <eos>."""
    return forced(model, specials, [(source, target)])[0].attention


def _labels(ids: list[int], tokenizer: Tokenizer, chunk: Chunk) -> Iterator[str]:
    masked = chunk.masking.masked_texts()
    texts = {each: iter([text for its, text in masked if its == each]) for each in PLACEHOLDERS}
    for token in ids:
        text = chunk.masking.read(tokenizer.decode([token]))
        if text in texts:
            yield next(texts[text], "<placeholder>")
        elif text.strip("\ufffd"):
            yield text if tokenizer.starts_word(tokenizer.subwords[token]) else CONTINUES + text
        else:  # a space, or one byte of a character, shows nothing by itself
            yield tokenizer.subwords[token]
    yield tokenizer.subwords[tokenizer.specials.end]
