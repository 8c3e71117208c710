"""How many right translations the rules alter: an engine answers with the human reference.

Each corpus is tried with a vocabulary that is learnt here, and with one like a pretrained model's.
"""

import argparse
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from random import Random

import sentencepiece

from mtrans.config.schema import DecodingConfig, Files
from mtrans.data.readers import Reading, as_corpora, read_pairs
from mtrans.languages import Direction
from mtrans.segments.fragment import Fragment
from mtrans.segments.inlines import NUMBER
from mtrans.segments.sentences import sentence_starts
from mtrans.segments.width import narrowed
from mtrans.tokenizers.chunker import Chunk, Chunker
from mtrans.tokenizers.habits import Habits
from mtrans.tokenizers.imported import Imported
from mtrans.tokenizers.spacing import mark_after
from mtrans.tokenizers.subwords import Subwords
from mtrans.tokenizers.tokenizer import PLACEHOLDERS, Specials, Tokenizers
from mtrans.translation.engines.engine import Hypothesis
from mtrans.translation.translator import Translator

UNCHANGED, ALTERED, LOSES, UNPAIRED = "unchanged", "altered", "lacks an inline", "unpaired"
_MAX_LENGTH = 400
_LETTERS = "".join(map(chr, range(33, 127)))


class Reference:
    """An engine. Asked for anything but a reference's source, as in a retry, it copies that."""

    name = "reference"

    def __init__(self) -> None:
        self.answers: dict[tuple[int, ...], list[int]] = {}

    def search(self, sources: Sequence[list[int]], *_: object) -> list[list[Hypothesis]]:
        return [[Hypothesis(self.answers.get(tuple(ids), ids), -0.1)] for ids in sources]


def learnt(pairs: Sequence[tuple[str, str]], tried: int, direction: Direction) -> Tokenizers:
    """It can spell the first pairs, which are tried."""
    sources, targets = [narrowed(pair[0]) for pair in pairs], [pair[1] for pair in pairs]
    letters = " ".join(sorted({*"".join(sources[:tried] + targets[:tried])}))
    joint = Subwords.learn([*sources, *targets], 4000)
    for start in range(0, len(letters), 400):
        joint = joint.grown([letters[start : start + 400]])
    return Tokenizers(joint, joint, habits=Habits.learn(sources, targets, direction))


def pretrained(pairs: Sequence[tuple[str, str]], tried: int, _: Direction) -> Tokenizers:
    texts, model = [text for pair in pairs for text in (narrowed(pair[0]), pair[1])], io.BytesIO()
    size = 4000 + len({*"".join(texts)})
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([*texts, " ".join(_LETTERS)]),
        model_writer=model,
        model_type="bpe",
        vocab_size=size,
        hard_vocab_limit=False,
        character_coverage=1,
        normalization_rule_name="identity",
        minloglevel=2,
    )
    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    subwords = processor.id_to_piece(list(range(len(processor))))
    joint = Imported.of(model.getvalue(), subwords, Specials(0, 1, 1, 2))
    return Tokenizers(joint, joint)


def as_the_model_writes(reference: str, chunk: Chunk, tokenizers: Tokenizers) -> str | None:
    """Without the layout that the source has too, and with placeholders. None if it lacks one."""
    lead, tail = (chunk.source.with_text(edge).restored().strip() for edge in chunk[1:3])
    edges = chunk.source.with_text(chunk.lead + chunk.tail)
    lacks_layout = (lead and reference[0].isalnum()) or (
        tail and reference.rstrip(".")[-1].isalnum()
    )
    text = reference.removeprefix(lead).removesuffix(tail)
    if any(edges[at : at + 1].restored() not in reference for at in edges.places()):
        return None
    if lacks_layout and len(text) == len(reference):
        return None
    masked = sorted(chunk.masking.masked_texts(), key=lambda each: -len(each[1]))
    numbers = {each.raw for each in chunk.source.inlines.values() if each.name == NUMBER}
    for placeholder, own in masked:
        apart = r"(?<![\d.,]){}(?![.,]?\d)" if own in numbers else "{}"
        text, found = re.subn(apart.format(re.escape(own)), placeholder, text, count=1)
        if not found and own not in numbers:
            return None
    if any(chunk.masking.inlines[place].kind.is_word for place in chunk.masking.lost(text)):
        return None
    if tokenizers.target.placeholders:
        return text.translate(str.maketrans(chunk.masking.shown_as))

    def spaced(found: re.Match[str]) -> str:
        mark = mark_after(text[: found.end() - 1])
        return f"{mark} {found[1]}"

    return re.sub(f" ?([{PLACEHOLDERS}])", spaced, text)


def outcomes(
    pairs: Sequence[tuple[str, str]], tokenizers: Tokenizers, direction: Direction
) -> Iterator[tuple[str, str, str, str]]:
    """For each pair: what became of it, its two texts, and the translation."""
    engine, chunker = Reference(), Chunker(tokenizers, direction, _MAX_LENGTH)
    translator = Translator(engine, tokenizers, direction, DecodingConfig(), _MAX_LENGTH)
    for source, reference in pairs:
        chunks = chunker.cut(Fragment.of([source]))
        starts = sentence_starts(Fragment.of([reference]), direction.target) if chunks[1:] else []
        sentences = [reference[a:b].strip() for a, b in pairwise([0, *starts, len(reference)])]
        if len(sentences) != len(chunks) or not all(chunk.ids for chunk in chunks):
            yield UNPAIRED, source, reference, ""
            continue
        answers = [
            as_the_model_writes(s, c, tokenizers) for s, c in zip(sentences, chunks, strict=True)
        ]
        if None in answers:
            yield LOSES, source, reference, ""
            continue
        ids = tokenizers.target.encode([answer or "" for answer in answers])
        engine.answers = {tuple(chunk.ids): its for chunk, its in zip(chunks, ids, strict=True)}
        (text,) = translator.translate([source])
        is_same = re.fullmatch(" ?".join(map(re.escape, sentences)), text)
        yield UNCHANGED if is_same else ALTERED, source, reference, text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+", help="as for --data")
    parser.add_argument("--from", dest="source", default="en")
    parser.add_argument("--to", dest="target", required=True)
    parser.add_argument("--pairs", type=int, default=2000, help="how many to try")
    parser.add_argument("--show", action="store_true", help="print those that are altered")
    arguments = parser.parse_args()
    direction = Direction(arguments.source, arguments.target)
    corpora = (Files(**files) for files in as_corpora(arguments.data, None, None))
    read = (pair for files in corpora for pair in read_pairs(files, Reading(*direction[:2])))
    pairs = list(dict.fromkeys(pair[:2] for pair in read if pair.source and pair.target))
    Random(2).shuffle(pairs)
    for make in (learnt, pretrained):
        tokenizers = make(pairs[:30_000], arguments.pairs, direction)
        found = list(outcomes(pairs[: arguments.pairs], tokenizers, direction))
        counts = Counter(outcome for outcome, *_ in found)
        for outcome, *texts in found if arguments.show else ():
            if outcome == ALTERED:
                print(*texts, "", sep="\n")
        share = counts[ALTERED] / (counts[ALTERED] + counts[UNCHANGED])
        print(f"{direction}, {make.__name__}: {share:.2%} altered; {dict(counts)}")


if __name__ == "__main__":
    main()
