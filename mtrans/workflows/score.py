"""Score a file of translations, perhaps against another system's."""

from pathlib import Path

from mtrans.errors import UserError
from mtrans.files import Paths, as_list
from mtrans.formats.registry import corpus_format
from mtrans.lines import read_lines
from mtrans.metrics import Scores, all_scores


def score(
    hyp: str | Path,
    ref: Paths,
    lang: str,
    *,
    against: str | Path | None = None,
    encoding: str = "utf-8",
) -> Scores:
    """`ref` is one file of references, or a list of them."""
    if not (refs := as_list(ref)):
        raise UserError("Name at least one file of references.")
    texts = read_parallel([*refs, hyp, *([against] if against else [])], encoding)
    (references, *more), (hypotheses, *other) = texts[: len(refs)], texts[len(refs) :]
    return all_scores(hypotheses, references, lang, other[0] if other else None, more)


def read_parallel(paths: list[str | Path], encoding: str) -> list[list[str]]:
    """The lines of each file, untouched, as the `sacrebleu` command would score them."""
    for given in (p for p in paths if corpus_format(Path(p)) in ("po", "mo", "xliff", "tmx")):
        raise UserError(
            f"{given} is not a file of lines. To test a model on it: "
            f"mtrans evaluate MODEL --data {given}"
        )
    texts = [list(read_lines(Path(path), encoding)) for path in paths]
    shortest = min(map(len, texts))
    for path, lines in zip(paths, texts, strict=True):
        if not lines:
            raise UserError(f"{path} is empty.")
        if any(line.strip() for line in lines[shortest:]):
            counts = (f"{p} has {len(t):,} lines" for p, t in zip(paths, texts, strict=True))
            raise UserError(f"{', '.join(counts)}. They must match line for line.")
    return [lines[:shortest] for lines in texts]
