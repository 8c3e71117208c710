"""Do a glossary's terms come out, and how good is the translation then?

Each line of the file is a record such as {"en": ..., "de": ..., "terms": {"space": "Space"}}.
A term counts if the translation holds it as it is given, in any case.
"""

import argparse
import json
import time
from pathlib import Path

import sacrebleu

from mtrans import Translator
from mtrans.lines import read_lines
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
    translator = Translator.load(arguments.model)
    for has_glossary in (False, True):
        start, found = time.process_time(), []
        for each in records:  # one at a time, as each has a glossary of its own
            own = translator.with_glossary(each["terms"]) if has_glossary else translator
            found += own.translate([each[translator.source]])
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
