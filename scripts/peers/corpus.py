"""Multi30k, English to German, as the files of subwords that the peers read."""

import gzip
from pathlib import Path
from typing import NamedTuple

import sentencepiece

from mtrans.data import multi30k
from scripts.peers import task

SOURCE, TARGET = "en", "de"


class Corpus(NamedTuple):
    folder: Path
    subwords: sentencepiece.SentencePieceProcessor

    def path(self, split: str, language: str) -> Path:
        return self.folder / f"{split}.{language}"

    def pieces(self) -> list[str]:
        """The vocabulary without special symbols: each peer adds its own four."""
        pieces = map(self.subwords.id_to_piece, range(len(self.subwords)))
        return [piece for piece in pieces if piece not in {"<unk>", "<s>", "</s>", "<pad>"}]

    def training_lengths(self) -> list[tuple[int, int]]:
        """Source and target tokens in each pair, EOS counted."""
        source, target = (
            [len(line.split()) + 1 for line in split_lines(self.path("train", side).read_bytes())]
            for side in (SOURCE, TARGET)
        )
        return list(zip(source, target, strict=True))


def split_lines(data: bytes) -> list[str]:
    return [line.decode("utf-8") for line in data.splitlines()]


def raw_lines(split: str, language: str) -> list[str]:
    lines = split_lines(gzip.decompress(multi30k.file_path(split, language).read_bytes()))
    return [line for line in lines if line]  # some files end with a blank line


def prepare(folder: Path) -> Corpus:
    """Learn joint BPE pieces, and write the training and validation sets split into them."""
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(raw_lines("train", SOURCE) + raw_lines("train", TARGET)),
        model_prefix=str(folder / "subwords"),
        model_type="bpe",
        vocab_size=task.VOCABULARY,
        character_coverage=1.0,
        pad_id=3,
        minloglevel=2,
    )
    corpus = Corpus(folder, sentencepiece.SentencePieceProcessor(str(folder / "subwords.model")))
    for split in ("train", "val"):
        for language in (SOURCE, TARGET):
            with corpus.path(split, language).open("w", encoding="utf-8") as output:
                for line in raw_lines(split, language):
                    print(*corpus.subwords.encode(line, out_type=str), file=output)
    return corpus
