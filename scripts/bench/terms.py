"""Do a glossary's terms come out, and how good is the translation then?

Each line of the file is a record such as {"en": ..., "de": ..., "terms": {"space": "Space"}}.
A term counts if the translation holds it as it is given, in any case.
The method was tuned on every fifth record, so the others are also scored alone.
"""

import argparse
import json
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from pathlib import Path

import sacrebleu

from mtrans import Translator
from mtrans.lines import read_lines
from mtrans.serve.batcher import Batcher, Lanes
from scripts.measure import report


def scores(records: list[dict], translations: list[str], language: str) -> dict[str, float]:
    both = zip(records, translations, strict=True)
    present = [its.lower() in text.lower() for each, text in both for its in each["terms"].values()]
    chrf = sacrebleu.corpus_chrf(translations, [[each[language] for each in records]]).score
    return {"chrf": round(chrf, 1), "terms": round(sum(present) / len(present), 3)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("records", type=Path)
    arguments = parser.parse_args()
    records = list(map(json.loads, read_lines(arguments.records)))
    # Each sentence has a glossary of its own, so only the server's queue can batch them.
    translator = Translator.load(arguments.model).through(lambda engine: Batcher(engine, Lanes()))

    def translate(record: dict, has_glossary: bool) -> str:
        own = translator.with_glossary(record["terms"]) if has_glossary else translator
        return own.translate([record[translator.source]])[0]

    for has_glossary in (True, False):
        start = time.process_time()
        with ThreadPoolExecutor(64) as pool:
            found = list(pool.map(translate, records, repeat(has_glossary)))
        seconds = round(time.process_time() - start)
        untuned = [[x for at, x in enumerate(its) if at % 5] for its in (records, found)]
        report(
            glossary=has_glossary,
            processor_seconds=seconds,
            all=scores(records, found, translator.target),
            but_every_fifth=scores(untuned[0], untuned[1], translator.target),
        )


if __name__ == "__main__":
    main()
