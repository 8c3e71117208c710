"""Searching with CTranslate2, on a CPU. Nothing here imports torch."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import ctranslate2

from mtrans.config.schema import DecodingConfig
from mtrans.tokenizers.tokenizer import Tokenizers
from mtrans.translation.engines.engine import (
    USES_SHORTLIST,
    Engine,
    Hypothesis,
    batches,
    longest_completion,
    longest_translation,
)
from mtrans.workers import usable_cores

_FEWEST_FOR_SHORTLIST = 8  # sentences; fewer would shortlist too little, and save little time
_MOST_FOR_SHORTLIST = 10  # in a beam search; each more lengthens the list for all the beams
_MOST_ROWS = 100  # sentences times beams in a batch; with more, their logits leave the cache
_MOST_SENTENCES = 32  # with more, the encoder's states do
_MOST_SCORED = 8  # a translation that is given has the logits of all its tokens at once


class Ct2Engine:
    def __init__(self, folder: Path, tokenizers: Tokenizers, sampler: Callable[[], Engine]) -> None:
        """`sampler` loads an engine for sampling, which CTranslate2 cannot seed by sentence."""
        # Loading sets the thread's OpenMP limit, which would leave torch one core on this one.
        with ThreadPoolExecutor(1) as loader:
            self.translator = loader.submit(_load, folder).result()
        self.name = f"ct2 {self.translator.compute_type.partition('_')[0]}"
        self._has_shortlist = (folder / USES_SHORTLIST).exists()
        self.name += " shortlist" * self._has_shortlist
        self._source_subwords = tokenizers.source.subwords
        self._target_subwords = tokenizers.target.subwords
        self._target_ids = {subword: i for i, subword in enumerate(tokenizers.target.subwords)}
        self._never = [[tokenizers.target.subwords[i]] for i in tokenizers.specials.never_written]
        self._sampler = cache(sampler)

    def search(
        self, sources: Sequence[list[int]], config: DecodingConfig, seeds: Sequence[Sequence[int]]
    ) -> list[list[Hypothesis]]:
        if config.sample:
            return self._sampler().search(sources, config, seeds)
        most = min(config.batch_size, _MOST_SENTENCES, max(1, _MOST_ROWS // config.beam))
        if self._has_shortlist and config.beam > 1:
            most = min(most, _MOST_FOR_SHORTLIST)
        results = self._each(lambda part: self._submit(sources[part], config), sources, most)
        return list(map(self._read, sources, results))

    def complete(
        self, sources: Sequence[list[int]], starts: Sequence[list[int]]
    ) -> list[list[int]]:
        def submit(part: slice) -> list[ctranslate2.AsyncTranslationResult]:
            return self.translator.translate_batch(
                _spelt(sources[part], self._source_subwords),
                _spelt(starts[part], self._target_subwords),
                asynchronous=True,
                beam_size=1,
                max_input_length=0,
                max_decoding_length=max(limits[part]),
                suppress_sequences=self._never,
            )

        limits = list(map(longest_completion, sources, starts))
        return [
            [self._target_ids[subword] for subword in result.hypotheses[0][: limit - 1]]
            for result, limit in zip(self._each(submit, sources), limits, strict=True)
        ]

    def score(
        self, sources: Sequence[list[int]], targets: Sequence[list[int]]
    ) -> list[list[float]]:
        def submit(part: slice) -> list[ctranslate2.AsyncScoringResult]:
            return self.translator.score_batch(
                _spelt(sources[part], self._source_subwords),
                _spelt(targets[part], self._target_subwords),
                asynchronous=True,
                max_input_length=0,
            )

        return [result.log_probs for result in self._each(submit, sources, _MOST_SCORED)]

    def _each(
        self, submit: Callable[[slice], list], sources: Sequence, most: int = _MOST_SENTENCES
    ) -> list:
        workers, pending = self.translator.num_translators, []
        for batch in reversed(batches(len(sources), most, workers)):  # the longest first
            pending.append(submit(batch))
            if len(pending) > 2 * workers:  # Ctrl-C must wait for all that has been submitted
                pending[-2 * workers - 1][0].result()
        return [result.result() for batch in reversed(pending) for result in batch]

    def _submit(
        self, sources: Sequence[list[int]], config: DecodingConfig
    ) -> list[ctranslate2.AsyncTranslationResult]:
        return self.translator.translate_batch(
            _spelt(sources, self._source_subwords),
            asynchronous=True,
            beam_size=config.beam,
            num_hypotheses=config.beam,
            length_penalty=config.length_penalty,
            max_input_length=0,  # by default, a long source is cut in silence
            max_decoding_length=longest_translation(max(map(len, sources))),
            suppress_sequences=self._never,
            use_vmap=self._has_shortlist and len(sources) >= _FEWEST_FOR_SHORTLIST,
            return_scores=True,
        )

    def _read(self, source: list[int], result: ctranslate2.TranslationResult) -> list[Hypothesis]:
        limit = longest_translation(len(source))  # the batch had that of its longest source
        return [
            Hypothesis([self._target_ids[subword] for subword in subwords[:limit]], score)
            for subwords, score in zip(result.hypotheses, result.scores, strict=True)
        ]


def _spelt(rows: Sequence[list[int]], subwords: list[str]) -> list[list[str]]:
    return [[subwords[i] for i in ids] for ids in rows]


def _load(folder: Path) -> ctranslate2.Translator:
    if os.name == "nt":  # there, torch brings another copy of OpenMP, and the second one aborts
        os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "TRUE")
    # A batch for each core is much faster than all cores on each of these small products.
    return ctranslate2.Translator(
        str(folder), inter_threads=usable_cores(), intra_threads=1, max_queued_batches=-1
    )
