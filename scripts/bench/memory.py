"""What near matches add to exact ones, with a random half of a catalogue as the other's memory.

Each half is filled as `mtrans translate` would fill it, and all of its messages are scored. The
time is the processor's, for building the memory and filling, without loading the model.
"""

import argparse
import time
from pathlib import Path
from random import Random

from mtrans import Translator, metrics
from mtrans.formats.document import Finished
from mtrans.formats.reading import Reading, State
from mtrans.formats.registry import read_units
from mtrans.segments.address import Form, forms_in
from mtrans.segments.fragment import Fragment
from mtrans.segments.messages import Message
from mtrans.translation.filling import NEAR, Filler
from mtrans.translation.memory import Memory
from mtrans.translation.near.index import NearMatch
from scripts.measure import report


class ExactOnly(Memory):
    def near(self, sentence: Fragment) -> list[NearMatch]:
        return []

    def address(self) -> None:
        return None


def halves(path: Path, translator: Translator, is_in_order: bool) -> list[list[Finished]]:
    units = read_units(path, Reading(translator.source, translator.target))
    pairs = [Finished(*unit[:2], unit.label) for unit in units if unit.state is State.FINISHED]
    if not is_in_order:
        Random(1).shuffle(pairs)
    return [pairs[: len(pairs) // 2], pairs[len(pairs) // 2 :]]


def filled(
    translator: Translator, kind: type[Memory], known: list[Finished], wanted: list[Finished]
) -> list[tuple[str, bool]]:
    """Each translation, and whether a near match had a part in it."""
    messages = [Message([pair.source], "") for pair in wanted]
    for message, pair in zip(messages, wanted, strict=True):
        message.label = pair.label
    results = Filler(translator, kind([known], translator.direction)).fill(messages)
    both = zip(messages, results, strict=True)
    return [(" ".join(message.written().split()), NEAR in its.notes) for message, its in both]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("catalogues", type=Path, nargs="+")
    parser.add_argument("--engine", default="auto")
    parser.add_argument("--in-order", action="store_true", help="the file's first and second half")
    parser.add_argument(
        "--addressing", type=int, help="fill only so many of each half, with du or Sie in them"
    )
    arguments = parser.parse_args()
    translator = Translator.load(arguments.model, engine=arguments.engine)
    translator.translate(["The first search loads what later ones share."])

    def forms(source: str, translation: str) -> set[Form]:
        return forms_in(translation, source, translator.direction)

    for path in arguments.catalogues:
        first, second = halves(path, translator, arguments.in_order)
        wanted = [first, second]
        if arguments.addressing:
            wanted = [[p for p in half if forms(*p[:2])][: arguments.addressing] for half in wanted]
        pairs = wanted[0] + wanted[1]
        references = [" ".join(pair.target.split()) for pair in pairs]
        found, seconds = [], []
        for kind in (ExactOnly, Memory):
            start = time.process_time()
            found.append(filled(translator, kind, second, wanted[0]))
            found[-1] += filled(translator, kind, first, wanted[1])
            seconds.append(round(time.process_time() - start, 1))
        texts = [[text for text, _ in each] for each in found]
        scores = [metrics.all_scores(each, references, translator.target) for each in texts]
        report(
            catalogue=path.name,
            engine=translator.engine,
            messages=len(references),
            adapted=sum(is_near for _, is_near in found[1]),
            others_changed=sum(a != b and not b[1] for a, b in zip(*found, strict=True)),
            addressing=sum(bool(forms(*pair[:2])) for pair in pairs),
            in_peoples_form=[
                sum(
                    set() != forms(p.source, t) == forms(*p[:2])
                    for p, t in zip(pairs, each, strict=True)
                )
                for each in texts
            ],
            bleu=[round(each.bleu.value, 2) for each in scores],
            chrf=[round(each.chrf.value, 2) for each in scores],
            seconds=seconds,
        )


if __name__ == "__main__":
    main()
