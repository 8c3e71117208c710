"""Do tags come through a pretrained English-German model, in the right place?

It takes Multi30k's validation captions that have one of a few words, and sets that word in bold.
The tags are right if they hold the German word and no other.
"""

import argparse
import re
from pathlib import Path

from mtrans import Translator, metrics
from mtrans.data import multi30k
from mtrans.lines import read_lines

NOUNS = {"dog": "Hund", "woman": "Frau", "ball": "Ball", "street": "Straße", "hat": "Hut"}
COLOURS = {"black": "schwarz", "red": "rot", "blue": "blau", "white": "weiß", "green": "grün"}
LINES = 200


def captions_with(words: dict[str, str]) -> list[tuple[str, str, str]]:
    """Source, reference and the word, which both have."""
    paths = map(Path, multi30k.files("val", "en", "de").paths)
    pairs = zip(*map(read_lines, paths), strict=True)
    found = (
        (source, reference, word)
        for source, reference in pairs
        for word in words
        if source.split()[1:].count(word) == 1 and re.search(rf"\b{words[word]}", reference)
    )
    return list(found)[:LINES]


def bleu(translations: list[str], references: tuple[str, ...]) -> str:
    plain = [re.sub("</?b>", "", text) for text in translations]
    return f"{metrics.bleu(plain, list(references), 'de'):.1f}"


def tags(translator: Translator) -> str:
    german = NOUNS | COLOURS
    sources, references, words = zip(*captions_with(german), strict=True)
    bold = [s.replace(f" {w} ", f" <b>{w}</b> ") for s, w in zip(sources, words, strict=True)]
    found = translator.translate(bold)
    right = sum(
        bool(re.search(rf"<b>{german[word]}\w*</b>", text, re.IGNORECASE))
        for text, word in zip(found, words, strict=True)
    )
    return (
        f"Tags: around the right word in {right} of {len(found)} lines. BLEU "
        f"{bleu(found, references)}, and {bleu(translator.translate(sources), references)} with "
        "no tags."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    print(tags(Translator.load(parser.parse_args().model)))


if __name__ == "__main__":
    main()
