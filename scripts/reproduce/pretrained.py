"""Import t5-small, fine-tune it on software messages, and score both on messages and on news.

The messages scored are those of one line and three words or more that no training catalogue has.
"""

import argparse
from pathlib import Path

import polib

import mtrans
from mtrans import metrics
from mtrans.lines import read_lines
from scripts.reproduce.runs import FOLDER, show, tokens_of, trained, with_interval

PARENT = "google-t5/t5-small"


def unseen_messages(corpus: Path) -> list[tuple[str, str]]:
    known = (entry for path in corpus.glob("train/*.mo") for entry in polib.mofile(str(path)))
    seen, catalogues = {entry.msgid.strip() for entry in known}, sorted(corpus.glob("test/*.po"))
    entries = (entry for path in catalogues for entry in polib.pofile(path).translated_entries())
    pairs = ((e.msgid.strip(), (e.msgstr or e.msgstr_plural[0]).strip()) for e in entries)
    return [
        (source, target)
        for source, target in pairs
        if "\n" not in source + target and len(source.split()) >= 3 and source not in seen
    ]


def scores(model: Path, messages: list[tuple[str, str]], news: list[tuple[str, str]]) -> list[str]:
    mtrans.export(model)
    translator, found = mtrans.Translator.load(model, engine="ct2"), []
    for pairs, beam in ((messages, 5), (news, 1)):
        sources, references = map(list, zip(*pairs, strict=True))
        lines = translator.translate(sources, beam=beam)
        found.append(with_interval(metrics.all_scores(lines, references, "de").bleu))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="with .mo files in train/ and .po files in test/")
    parser.add_argument("news", type=Path, nargs=2, help="NTREX, in English and in German")
    parser.add_argument("--every", type=int, default=1, help="take every n-th line of the news")
    arguments = parser.parse_args()
    if not (messages := unseen_messages(arguments.corpus)):
        parser.error(f"{arguments.corpus / 'test'} has no .po file with such messages")
    news = list(zip(*map(read_lines, arguments.news), strict=True))[:: arguments.every]
    if not (parent := FOLDER / "t5-small").exists():
        mtrans.import_model(PARENT, parent, source="en", target="de")
    tuned = trained("t5-tuned", "finetune", "--init", parent, "--data", arguments.corpus / "train")
    rows = [
        ["t5-small", "", *scores(parent, messages, news)],
        ["Fine-tuned", tokens_of(tuned), *scores(tuned, messages, news)],
    ]
    sets = f"{len(messages):,} messages", f"{len(news):,} lines of news, greedy"
    show(["sacreBLEU of the int8 export", "Target tokens", *sets], rows)


if __name__ == "__main__":
    main()
