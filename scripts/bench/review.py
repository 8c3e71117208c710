"""Of the fifth of messages with the lowest chrF, how many are in the first fifth of `--review`."""

import argparse
import csv
import tempfile
from bisect import bisect_right
from pathlib import Path

import polib
import sacrebleu

import mtrans
from mtrans.lines import read_lines
from mtrans.store.saved import SavedModel
from mtrans.workflows.prepare import held_out_sets
from scripts.measure import report


def held_out(model: Path) -> list[polib.POEntry]:
    return [
        polib.POEntry(msgid=source, msgstr=target)
        for path in sorted(held_out_sets(SavedModel.load(model)).glob("*.source"))
        for source, target in zip(
            *map(read_lines, (path, path.with_suffix(".target"))), strict=True
        )
    ]


def emptied(entries: list[polib.POEntry]) -> polib.POFile:
    catalogue = polib.POFile()
    catalogue.metadata = {"Content-Type": "text/plain; charset=UTF-8"}
    for number, entry in enumerate(entries):
        empty = polib.POEntry(msgctxt=str(number), msgid=entry.msgid, flags=entry.flags)
        empty.msgid_plural = entry.msgid_plural
        empty.msgstr_plural = dict.fromkeys(entry.msgstr_plural, "")
        catalogue.append(empty)
    return catalogue


def text_of(entry: polib.POEntry) -> str:
    return entry.msgstr or " ".join(entry.msgstr_plural.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("catalogues", nargs="*", help="by default, the model's held-out splits")
    arguments = parser.parse_args()
    entries = [e for path in arguments.catalogues for e in polib.pofile(path).translated_entries()]
    entries = entries or held_out(arguments.model)
    with tempfile.TemporaryDirectory() as folder:
        empty, filled, review = (f"{folder}/{name}" for name in ("in.po", "out.po", "review.csv"))
        emptied(entries).save(empty)
        mtrans.translate(arguments.model, empty, filled, review=review)
        starts, found = [entry.linenum for entry in polib.pofile(empty)], polib.pofile(filled)
        with Path(review).open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))

    numbers = [bisect_right(starts, int(row["place"].rpartition(":")[2])) - 1 for row in rows]
    listed = list(dict.fromkeys(numbers))  # a message with plural forms has a row for each
    chrf = [
        sacrebleu.sentence_chrf(text_of(ours), [text_of(theirs)]).score
        for ours, theirs in zip(found, entries, strict=True)
    ]
    fifth = len(entries) // 5
    worst = set(sorted(range(len(entries)), key=chrf.__getitem__)[:fifth])
    report(
        messages=len(entries),
        with_a_reason=len({n for n, row in zip(numbers, rows, strict=True) if row["reasons"]}),
        mean_chrf=round(sum(chrf) / len(chrf), 1),
        worst_fifth_listed_first=round(len(worst.intersection(listed[:fifth])) / fifth, 3),
    )


if __name__ == "__main__":
    main()
