"""Models' sacreBLEU on catalogues that they were not trained on, and whether msgfmt takes them.

Scored are the one-line messages of three words or more whose source is in no training catalogue.
"""

import argparse
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import polib

import mtrans
from mtrans import metrics
from scripts.measure import report


def unseen_messages(train: Path, catalogues: list[Path]) -> list[tuple[str, str]]:
    seen = {entry.msgid.strip() for path in train.glob("*.mo") for entry in polib.mofile(str(path))}
    entries = (entry for path in catalogues for entry in polib.pofile(path).translated_entries())
    pairs = ((e.msgid.strip(), (e.msgstr or e.msgstr_plural[0]).strip()) for e in entries)
    return [
        (source, target)
        for source, target in pairs
        if "\n" not in source + target and len(source.split()) >= 3 and source not in seen
    ]


def passes_msgfmt(model: Path, path: Path) -> bool:
    catalogue = polib.pofile(path)
    for entry in catalogue:
        entry.msgstr, entry.msgstr_plural = "", dict.fromkeys(entry.msgstr_plural, "")
    with TemporaryDirectory() as folder:
        empty, filled, compiled = (f"{folder}/{name}" for name in ("in.po", "out.po", "out.mo"))
        catalogue.save(empty)
        mtrans.translate(model, empty, filled)
        return not subprocess.run(
            ["msgfmt", "-c", "--use-fuzzy", filled, "-o", compiled]
        ).returncode


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="with .mo files in train/ and .po files in test/")
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--msgfmt", action="store_true", help="also translate the whole files")
    parser.add_argument("--engine", default="auto")
    arguments = parser.parse_args()
    catalogues = sorted((arguments.corpus / "test").glob("*.po"))
    pairs = unseen_messages(arguments.corpus / "train", catalogues)
    sources, references = map(list, zip(*pairs, strict=True))
    for model in arguments.models:
        translator = mtrans.Translator.load(model, engine=arguments.engine)
        scores = metrics.all_scores(translator.translate(sources), references, translator.target)
        report(
            model=str(model),
            engine=translator.engine,
            messages=len(pairs),
            bleu=[round(value, 2) for value in (scores.bleu.value, *scores.bleu.interval)],
            chrf=round(scores.chrf.value, 2),
            msgfmt=[passes_msgfmt(model, path) for path in catalogues if arguments.msgfmt],
        )


if __name__ == "__main__":
    main()
