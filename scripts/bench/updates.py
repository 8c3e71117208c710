"""What the same command costs again, on 200 pages that people translated. Times are processor time.

The pages are 200 Markdown files, and then one. Each has 25 lines of the two aligned texts.
"""

import argparse
import resource
import tempfile
from itertools import count, cycle, islice
from pathlib import Path
from statistics import median

from mtrans.lines import read_lines
from scripts.measure import MTRANS, note, report, run_measured

PAGES, PARAGRAPHS, TRIES = 200, 5, 3


def pages(text: Path) -> list[str]:
    """Each paragraph has a number, so that none comes twice."""
    lines, numbers = cycle(read_lines(text)), count(1000)

    def paragraph() -> str:
        return f"{' '.join(islice(lines, 5))} ({next(numbers)})\n\n"

    return [f"# {n}\n\n" + "".join(paragraph() for _ in range(PARAGRAPHS)) for n in range(PAGES)]


def measured(model: Path, folder: Path, sides: list[list[str]]) -> dict[str, float]:
    source, output = folder / "source", folder / "output"
    for side, texts in zip((source, output), sides, strict=True):
        side.mkdir()
        for number, text in enumerate(texts):
            (side / f"{number}.md").write_text(text, "utf-8")

    def seconds(*options: str | Path) -> float:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        run_measured([*MTRANS, "translate", model, source, "-o", output, *options], folder / "log")
        return round(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, 2)

    def changed(*options: str | Path) -> float:
        number, page = next(numbers), source / "0.md"
        new = f"({number}) This sentence is new."
        page.write_text(page.read_text("utf-8").replace(f"({number})", new), "utf-8")
        return seconds(*options)

    numbers = count(1000)
    return {
        "adoption": seconds(),
        "nothing_changed": median(seconds() for _ in range(TRIES)),
        "one_paragraph": median(changed() for _ in range(TRIES)),
        "with_review": changed("--review", folder / "review.tsv"),
        "record_kilobytes": round((output / ".mtrans-record").stat().st_size / 1000),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("source", type=Path, help="sentences, such as NTREX's")
    parser.add_argument("target", type=Path, help="their translations")
    given = parser.parse_args()
    sides, figures = [pages(given.source), pages(given.target)], {}
    for name, texts in {"files": sides, "one_file": [["".join(side)] for side in sides]}.items():
        with tempfile.TemporaryDirectory() as scratch:
            figures[name] = measured(given.model, Path(scratch), texts)
        note(f"{name}: {figures[name]}")
    report(words=len("".join(sides[0]).split()), **figures)


if __name__ == "__main__":
    main()
