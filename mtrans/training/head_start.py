"""First weights from the corpus's own counts, which save the first epoch most of its work.

Subwords that keep the same company get like embeddings, a target subword leans towards the source
subwords that it translates, and cross-attention begins by copying what it looks at. So the
untrained model already guesses the source's words in translation, though in no order.
"""

import logging

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from mtrans.config.schema import ModelConfig
from mtrans.data.arrays import Corpus, Sentences, count_up
from mtrans.data.lexical_table import Lexicon, learn_lexicon, sample_pairs
from mtrans.model.attention import Attention, CrossAttention
from mtrans.model.layers import FeedForward
from mtrans.model.transformer import Transformer
from mtrans.model.variants.rms_norm import RmsNorm
from mtrans.speed.edits import has_stock_maps

log = logging.getLogger(__name__)

_MOST_LINKS = 2_000_000
_COMPANY_SHARE = 0.5  # of an embedding's variance
_TRANSLATION_SHARE = 0.6
_COPY_GAIN = 0.5
_POST_NORM_GAIN = 0.2


@torch.no_grad()
def give_head_start(
    model: Transformer, config: ModelConfig, corpus: Corpus, text: Corpus | None = None
) -> None:
    """A `text`, with each sentence on both sides, shows the company of more subwords."""
    if config.tie == "none" or config.layout != "plain":
        log.warning("training.head_start needs tied embeddings and layout=plain, and is left out.")
        return
    tables = list(dict.fromkeys([model.encoder.embedding.weight, model.output.weight]))
    table = torch.cat(tables)  # (V, D), with the target's own subwords after the source's
    shift = len(table) - len(tables[-1])
    corpora = [
        Corpus(each.source, Sentences(each.target.ids + shift, each.target.lengths))
        for each in filter(None, (corpus, text))
    ]
    embeddings = _embeddings(table, corpora).split([*map(len, tables)])
    for own, rows in zip(tables, embeddings, strict=True):
        own.copy_(rows)

    place = torch.zeros(config.width)
    if config.norm == "post":
        # Each sum is normalised, so sublayers of full strength would drown the embeddings.
        for module in model.modules():
            if isinstance(module, Attention | FeedForward):
                *_, last = (each for each in module.modules() if isinstance(each, nn.Linear))
                last.weight *= _POST_NORM_GAIN
        places = torch.arange(round(corpus.source.lengths.mean()))
        place = model.encoder.positions.add(place, places).view(-1, config.width).mean(dim=0)

    # With tied embeddings, the decoder's input would make it predict that same token again.
    # Alternating signs in the last norm cancel that, and the copy is flipped to match.
    norms = [each for each in model.decoder.modules() if isinstance(each, nn.LayerNorm | RmsNorm)]
    signs = norms[-1].weight if norms and norms[-1].weight is not None else torch.ones(config.width)
    signs[1::2] = -1
    attentions = [each for each in model.decoder.modules() if isinstance(each, CrossAttention)]
    for attention in filter(has_stock_maps, attentions):
        values = nn.init.orthogonal_(attention.key_value.weight.chunk(2)[1])
        attention.output.weight.copy_(_COPY_GAIN * signs[:, None] * values.T)
        if attention.key_value.bias is not None:  # what all positions share is not worth copying
            attention.key_value.bias.chunk(2)[1].sub_(values @ place)
    if not attentions or not all(map(has_stock_maps, attentions)):
        log.warning("The head start does not recognise the cross-attention, and leaves it alone.")


def _embeddings(table: Tensor, corpora: list[Corpus]) -> Tensor:
    lexicon = learn_lexicon(corpora[0], sample_pairs(corpora[0], _MOST_LINKS))
    table = _blend(table, _company(corpora, *table.shape), _COMPANY_SHARE)
    translations, as_target = _translations(lexicon, table)
    return _blend(table, translations, _TRANSLATION_SHARE * as_target)


def _blend(old: Tensor, new: Tensor, share: Tensor | float) -> Tensor:
    return normalize(normalize(old) * (1 - share) ** 0.5 + normalize(new) * share**0.5)


def _company(corpora: list[Corpus], size: int, width: int) -> Tensor:
    """(V, D): the main directions of the positive mutual information with each neighbour."""
    left, right = np.hstack([_neighbours(side) for corpus in corpora for side in corpus])
    places = torch.from_numpy(np.hstack([[left, right], [right, left + size]]))
    counts = _sparse(places, torch.ones(places.size(1)), (size, 2 * size))
    (subwords, contexts), together = counts.indices(), counts.values()
    context_share = normalize(contexts.bincount(together) ** 0.75, p=1, dim=0)
    expected = (subwords.bincount(together)[subwords] + 1) * context_share[contexts]
    information = _sparse(counts.indices(), (together / expected).log().relu(), (size, 2 * size))
    directions, strengths, _ = torch.svd_lowrank(information, min(width, size), niter=2)
    vectors = normalize(directions * strengths.sqrt())
    # Turned at random, so that no dimension is stronger than the others.
    return (vectors - vectors.mean(0)) @ nn.init.orthogonal_(torch.empty(len(strengths), width))


def _neighbours(sentences: Sentences) -> np.ndarray:
    """(2, N): each token that has another after it, and that other."""
    pairs = np.random.default_rng(0).permutation(len(sentences))[:100_000]
    counts = sentences.lengths[pairs] - 1
    places = np.repeat(sentences.starts[pairs], counts) + count_up(counts)
    return np.stack([sentences.ids[places], sentences.ids[places + 1]]).astype(np.int64)


def _translations(lexicon: Lexicon, table: Tensor) -> tuple[Tensor, Tensor]:
    """For each subword, the sum of its sources' embeddings, and how often it is itself a target."""
    sources, targets = torch.from_numpy(lexicon.sources), torch.from_numpy(lexicon.targets)
    counts, size = torch.from_numpy(lexicon.counts).float(), len(table)
    as_source, as_target = (side.bincount(counts, size) for side in (sources, targets))
    summed = _sparse(torch.stack([targets, sources]), counts, (size, size)) @ table
    return summed, (as_target / (as_source + as_target + 1))[:, None]


def _sparse(places: Tensor, values: Tensor, shape: tuple[int, int]) -> Tensor:
    return torch.sparse_coo_tensor(places, values, shape, check_invariants=True).coalesce()
