"""An imported model's original, translating and fine-tuning in transformers."""

import random
from collections.abc import Iterator
from contextlib import nullcontext

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from mtrans.store.saved import SavedModel
from mtrans.translation.engines.engine import longest_translation

BATCH_SENTENCES = 32


class Original:
    def __init__(self, imported: SavedModel, dtype: torch.dtype = torch.float32) -> None:
        name, source = imported.manifest.origin.name, imported.tokenizers.source
        self.model = AutoModelForSeq2SeqLM.from_pretrained(name, dtype=dtype, use_kernels=False)
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.prompt = f"{source.decode(imported.direction.source_prefix)} ".lstrip()

    @torch.inference_mode()
    def translate(self, lines: list[str], beam: int) -> list[str]:
        """In batches of like length, with mtrans's limit on a translation's length."""
        ids = self.tokenizer([self.prompt + line for line in lines]).input_ids
        order, found = sorted(range(len(lines)), key=lambda i: len(ids[i])), {}
        for start in range(0, len(lines), BATCH_SENTENCES):
            batch = order[start : start + BATCH_SENTENCES]
            given = self.tokenizer.pad({"input_ids": [ids[i] for i in batch]}, return_tensors="pt")
            limit = longest_translation(given.input_ids.size(1))
            written = self.model.generate(**given, num_beams=beam, max_new_tokens=limit)
            found |= zip(
                batch, self.tokenizer.batch_decode(written, skip_special_tokens=True), strict=True
            )
        return [found[i] for i in range(len(lines))]

    def steps(self, pairs: list[tuple[str, str]], batch_tokens: int, bf16: bool) -> Iterator[int]:
        """Takes a step with fused AdamW on pairs of like length, and yields its target tokens."""
        sources = self.tokenizer([self.prompt + source for source, _ in pairs]).input_ids
        targets = self.tokenizer(text_target=[target for _, target in pairs]).input_ids
        batches: list[list[tuple[list[int], list[int]]]] = [[]]
        for pair in sorted(zip(sources, targets, strict=True), key=lambda p: max(map(len, p))):
            if (len(batches[-1]) + 1) * max(map(len, pair)) > batch_tokens:
                batches.append([])
            batches[-1].append(pair)
        random.Random(0).shuffle(batches)
        optimizer = torch.optim.AdamW(self.model.train().parameters(), 1e-4, fused=True)
        for batch in batches:
            source, target = (
                self.tokenizer.pad({"input_ids": list(side)}, return_tensors="pt")
                for side in zip(*batch, strict=True)
            )
            labels = target.input_ids.masked_fill(target.attention_mask == 0, -100)
            with torch.autocast("cpu", torch.bfloat16) if bf16 else nullcontext():
                loss = self.model(**source, labels=labels).loss
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
            yield int(target.attention_mask.sum())
