"""Score a file of translations, perhaps against another system's."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from mtrans.errors import UserError
from mtrans.files import Paths, as_list, open_bytes
from mtrans.formats.registry import corpus_format
from mtrans.lines import read_lines
from mtrans.metrics import Scorer, Scores

_DOCUMENTS = (b"%PDF-", b"PK\3\4", b"\xd0\xcf\x11\xe0")  # how PDF and Office's files begin


def score(
    hyp: str | Path,
    ref: Paths,
    lang: str,
    *,
    against: str | Path | None = None,
    metrics: str | Sequence[str] = (),
    tokenize: str | None = None,
    encoding: str = "utf-8",
) -> Scores:
    """`ref` is one file of references, or a list of them."""
    if not (refs := as_list(ref)):
        raise UserError("Name at least one file of references.")
    scorer = Scorer(lang, metrics, tokenize)
    texts = read_parallel([*refs, hyp, *([against] if against else [])], encoding)
    return scorer(texts[len(refs) :], texts[: len(refs)])


def read_parallel(paths: list[str | Path], encoding: str) -> list[list[str]]:
    """The lines of each file, untouched, as the `sacrebleu` command would score them."""
    for path in paths:
        _require_lines(Path(path))
    texts = [list(read_lines(Path(path), encoding)) for path in paths]
    shortest = min(map(len, texts))
    for path, lines in zip(paths, texts, strict=True):
        if not lines:
            raise UserError(f"{path} is empty.")
        if any(line.strip() for line in lines[shortest:]):
            counts = (f"{p} has {len(t):,} lines" for p, t in zip(paths, texts, strict=True))
            raise UserError(f"{', '.join(counts)}. They must match line for line.")
    return [lines[:shortest] for lines in texts]


def _require_lines(path: Path) -> None:
    kind = None
    with suppress(UserError):  # a system may have been named run.pdf, so its content decides
        kind = corpus_format(path)
    if kind in ("po", "mo", "xliff", "tmx"):
        raise UserError(
            f"{path} is not a file of lines. To test a model on it: "
            f"mtrans evaluate MODEL --data {path}"
        )
    if path.is_file():  # a pipe can be read only once
        with open_bytes(path) as file:
            if file.read(8).startswith(_DOCUMENTS):
                raise UserError(f"{path} is not plain text. Save it so, with one sentence a line.")
