"""Choosing a translation token by token: beam search, which is greedy at width 1, and sampling."""

import math
from itertools import count

import torch
from torch import Tensor

from mtrans.config.schema import DecodingConfig
from mtrans.model.protocols import Searchable, State
from mtrans.tokenizers.tokenizer import Specials
from mtrans.translation.engines.engine import Hypothesis

_BLOCK = 64


def beam_search(
    model: Searchable,
    specials: Specials,
    cache: State,
    limits: Tensor,
    beam: int,
    length_penalty: float,
) -> list[list[Hypothesis]]:
    """`limits` (B,) holds each translation's greatest length. K is the number of live beams."""
    finished: list[list[Hypothesis]] = [[] for _ in limits]
    sentences = list(range(len(limits)))  # those still being searched
    prefixes = limits.new_full((len(limits), 1), specials.start)  # (B*K, length)
    totals = torch.zeros(len(limits), 1, device=limits.device)  # (B, K), log-probabilities

    for length in count(1):
        live = totals.size(1)
        must_end = (limits <= length).repeat_interleave(live)
        log_probs = next_log_probs(model, specials, prefixes, cache, must_end)  # (B*K, V)
        vocab = log_probs.size(1)
        candidates = log_probs.add_(totals.view(-1, 1)).view(len(sentences), -1)  # (B, K*V)

        # At most K candidates end the sentence, so twice the beam leaves enough that go on.
        totals, chosen = largest(candidates, min(2 * beam, live * vocab))  # (B, 2*beam)
        first_rows = live * torch.arange(len(sentences), device=limits.device)
        rows, tokens = first_rows[:, None] + chosen // vocab, chosen % vocab
        norm = length**length_penalty

        ends = (tokens == specials.end) & totals.isfinite()
        ends[:, beam:] = False
        ended = (ends.nonzero()[:, 0], prefixes[rows[ends], 1:], totals[ends])
        for sentence, ids, total in zip(*(part.tolist() for part in ended), strict=True):
            finished[sentences[sentence]].append(Hypothesis(ids, total / norm))

        totals, kept = totals.masked_fill(tokens == specials.end, -math.inf).topk(
            min(beam, totals.size(1))
        )
        rows, tokens = rows.gather(1, kept), tokens.gather(1, kept)  # (B, K)
        going = [
            place
            for place, best_live in enumerate((totals[:, 0] / norm).tolist())
            if _may_improve(finished[sentences[place]], best_live, beam)
        ]
        if not going:
            break
        if len(going) < len(sentences):
            sentences = [sentences[place] for place in going]
            places = limits.new_tensor(going)
            totals, rows, tokens, limits = (x[places] for x in (totals, rows, tokens, limits))
            cache.select_sentences(places)
        cache.select_beams(rows.flatten())
        prefixes = torch.cat([prefixes[rows.flatten()], tokens.view(-1, 1)], dim=1)

    return [sorted(found, key=lambda hypothesis: -hypothesis.score)[:beam] for found in finished]


def largest(x: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """`x.topk(k)` for long rows. The k largest lie in the k blocks with the largest maxima."""
    rows, length = x.shape
    whole = length // _BLOCK * _BLOCK
    if whole < 4 * k * _BLOCK or not x.is_cpu:
        return x.topk(k)
    # A block takes every n-th column, so that the maxima are taken side by side in vectors.
    blocks = x[:, :whole].unflatten(1, (_BLOCK, -1)).amax(dim=1).topk(k).indices  # (B, k)
    places = (blocks[:, :, None] + torch.arange(0, whole, whole // _BLOCK)).flatten(1)
    places = torch.cat([places, torch.arange(whole, length).expand(rows, -1)], dim=1)
    values, chosen = x.gather(1, places).topk(k)
    return values, places.gather(1, chosen)


def _may_improve(finished: list[Hypothesis], best_live: float, beam: int) -> bool:
    if not best_live > -math.inf:
        return False
    # Poor hypotheses often end first, and must not stop a better one that is still growing.
    return len(finished) < beam or best_live > max(found.score for found in finished)


def sample(
    model: Searchable,
    specials: Specials,
    cache: State,
    limits: Tensor,
    draws: Tensor,
    config: DecodingConfig,
) -> list[Hypothesis]:
    """`draws` (B, longest) holds uniform numbers, so a sample does not depend on its batch."""
    prefixes = limits.new_full((len(limits), 1), specials.start)
    totals = torch.zeros(len(limits), device=limits.device)
    ended = torch.zeros_like(limits, dtype=torch.bool)
    while not ended.all():
        length = prefixes.size(1)
        log_probs = next_log_probs(model, specials, prefixes, cache, must_end=limits <= length)
        tokens = _draw(log_probs, draws[:, length - 1], config)  # (B, 1)
        totals += log_probs.gather(1, tokens)[:, 0].masked_fill(ended, 0)
        ended |= tokens[:, 0] == specials.end
        prefixes = torch.cat([prefixes, tokens], dim=1)
    texts = [row[1 : row.index(specials.end)] for row in prefixes.tolist()]
    return [
        Hypothesis(ids, total / (len(ids) + 1) ** config.length_penalty)
        for ids, total in zip(texts, totals.tolist(), strict=True)
    ]


def complete(
    model: Searchable, specials: Specials, cache: State, limits: Tensor, starts: Tensor
) -> tuple[Tensor, Tensor]:
    """Greedy search, but for the tokens given in `starts` (B, longest), where -1 gives none.

    Returns the tokens and their log-probabilities, each (B, T). A row is of use up to its <eos>.
    """
    prefixes, chances = limits.new_full((len(limits), 1), specials.start), []
    while not (prefixes[:, 1:] == specials.end).any(dim=1).all():
        length = prefixes.size(1)
        log_probs = next_log_probs(model, specials, prefixes, cache, must_end=limits <= length)
        given = starts[:, length - 1]
        tokens = given.where(given >= 0, log_probs.argmax(dim=1))[:, None]  # (B, 1)
        chances.append(log_probs.gather(1, tokens))
        prefixes = torch.cat([prefixes, tokens], dim=1)
    return prefixes[:, 1:], torch.cat(chances, dim=1)


def _draw(log_probs: Tensor, uniform: Tensor, config: DecodingConfig) -> Tensor:
    ranked, tokens = log_probs.topk(min(config.top_k or log_probs.size(1), log_probs.size(1)))
    # Within what float32 can hold.
    temperature, top_p = (min(max(x, 1e-30), 1e30) for x in (config.temperature, config.top_p))
    probs = ((ranked - ranked[:, :1]) / temperature).softmax(dim=1)
    probs[probs.cumsum(dim=1) - probs >= top_p] = 0  # keep the fewest that reach top_p
    # Back in the vocabulary's order, which rounding cannot change as it can the ranking.
    cumulative = torch.zeros_like(log_probs).scatter_(1, tokens, probs).cumsum(dim=1)
    return torch.searchsorted(cumulative, (1 - uniform[:, None]) * cumulative[:, -1:])


def next_log_probs(
    model: Searchable, specials: Specials, prefixes: Tensor, cache: State, must_end: Tensor
) -> Tensor:
    """(B, V). The tokens that may come share all the probability, as they do in CTranslate2."""
    logits = model.step(prefixes[:, -1], cache).float()
    logits[:, specials.never_written] = -math.inf
    if prefixes.size(1) == 1:
        logits[:, specials.end] = -math.inf  # no empty translation
    log_probs = logits.log_softmax(dim=1)
    if must_end.any():
        goes_on = torch.arange(logits.size(1), device=logits.device) != specials.end
        log_probs.masked_fill_(must_end[:, None] & goes_on, -math.inf)
    return log_probs
