"""Score a file of translations, perhaps against another system's."""

from pathlib import Path

from mtrans.errors import UserError
from mtrans.lines import read_lines
from mtrans.metrics import Scores, all_scores


def score(
    hyp: str | Path,
    ref: str | Path,
    lang: str,
    *,
    against: str | Path | None = None,
    encoding: str = "utf-8",
) -> Scores:
    paths = [ref, hyp, *([against] if against else [])]
    references, hypotheses, *other = read_parallel(paths, encoding)
    return all_scores(hypotheses, references, lang, *other)


def read_parallel(paths: list[str | Path], encoding: str) -> list[list[str]]:
    """The lines of each file, untouched, as the `sacrebleu` command would score them."""
    texts = [list(read_lines(Path(path), encoding)) for path in paths]
    shortest = min(map(len, texts))
    for path, lines in zip(paths, texts, strict=True):
        if not lines:
            raise UserError(f"{path} is empty.")
        if any(line.strip() for line in lines[shortest:]):
            counts = (f"{p} has {len(t):,} lines" for p, t in zip(paths, texts, strict=True))
            raise UserError(f"{', '.join(counts)}. They must match line for line.")
    return [lines[:shortest] for lines in texts]
