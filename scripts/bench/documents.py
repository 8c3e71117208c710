"""How `mtrans translate` grows with a catalogue and a page, what each format costs beside the same
sentences as plain lines, and how often tags land on their words. Times are processor time.

The model is one of English to German on Multi30k, such as runs/tiny.
"""

import argparse
import io
import json
import re
import resource
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from html import escape
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from mtrans.lines import read_lines
from scripts.measure import MTRANS, note, report, run_measured

WORDS = dict(
    pair.split(":")
    for pair in "dog:hund beach:strand shirt:hemd street:straße water:wasser ball:ball "  # noqa: SIM905
    "guitar:gitarre snow:schnee grass:gras building:gebäude table:tisch bench:bank jacket:jacke "
    "park:park dress:kleid bicycle:fahrrad horse:pferd car:auto camera:kamera stage:bühne "
    "woman:frau boy:junge girl:mädchen children:kinder book:buch tree:baum window:fenster "
    "holding:hält playing:spiel sitting:sitz standing:steh red:rot blue:blau white:weiß".split()
)
KNOWN = re.compile(rf"\b(?:(?:the|a) )?({'|'.join(WORDS)})\b")


def marked(sentences: Iterable[str], start: str, end: str) -> list[str]:
    """Every third has two words in bold."""
    return [
        re.sub(r"(?<= )\w+ \w+(?= \S+$)", rf"{start}\g<0>{end}", text) if i % 3 == 0 else text
        for i, text in enumerate(sentences)
    ]


def catalogue(sentences: list[str]) -> str:
    return "".join(
        f'#: a.c:1\nmsgid {json.dumps(s, ensure_ascii=False)}\nmsgstr ""\n\n' for s in sentences
    )


def page(sentences: list[str]) -> str:
    """200 bytes a sentence, most of them markup, as on the web."""
    texts = marked((escape(text, quote=False) for text in sentences), "<b>", "</b>")
    rows = (f'<div class="row"><div class="col"><p>{text}</p></div></div>' for text in texts)
    return "".join(f'<section data-id="{"0" * (169 - len(row))}">{row}</section>\n' for row in rows)


def word_file(sentences: list[str]) -> bytes:
    import docx

    document = docx.Document()
    for text in marked(sentences, "\0", "\0"):
        paragraph = document.add_paragraph()
        for odd, words in enumerate(text.split("\0")):
            paragraph.add_run(words).bold = odd == 1
    document.save(file := io.BytesIO())
    return file.getvalue()


def documents(sentences: list[str]) -> dict[str, str | bytes]:
    units = marked(map(escape, sentences), '<g id="1">', "</g>")
    cues = marked(sentences, "<i>", "</i>")
    return {
        "po": catalogue(sentences),
        "xliff": "<xliff><file>{}</file></xliff>".format(
            "".join(f"<trans-unit><source>{text}</source></trans-unit>" for text in units)
        ),
        "json": json.dumps(dict(enumerate(sentences))),
        "markdown": "\n\n".join(marked(sentences, "**", "**")),
        "html": page(sentences),
        "srt": "".join(f"1\n00:00:01,000 --> 00:00:02,000\n{text}\n\n" for text in cues),
        "tsv": "\n".join(sentences),
        "docx": word_file(sentences),
    }


def growth(model: Path, sentences: list[str]) -> dict[str, dict[str, float]]:
    """The whole command, with greedy search. No sentence comes twice."""
    figures = {}
    with tempfile.TemporaryDirectory() as scratch:
        for suffix, make in (("po", catalogue), ("html", page)):
            source, out, log = (Path(scratch, name) for name in (f"a.{suffix}", "out", "log"))
            for count in (1, 12_500, 50_000):
                numbered = enumerate(islice(cycle(sentences), count))
                source.write_text(make([f"{number}. {text}" for number, text in numbered]), "utf-8")
                out.unlink(missing_ok=True)
                before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
                command = [*MTRANS, "translate", model, source, "-o", out, "--beam=1"]
                peak = run_measured(command, log).peak_megabytes
                figures[f"{suffix} {count}"] = found = {
                    "file_megabytes": round(source.stat().st_size / 1e6, 1),
                    "seconds": round(
                        sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, 1
                    ),
                    "peak_megabytes": round(peak),
                }
                note(f"{suffix} {count:,}: {found}")
    return figures


def seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def costs(model: Path, sentences: list[str]) -> dict[str, float]:
    """The median over documents of 100 sentences, each timed next to its plain lines."""
    from mtrans import Translator, translate_document

    translator, ratios = Translator.load(model), defaultdict(list)
    for start in range(0, len(sentences), 100):
        some = sentences[start : start + 100]
        for format, content in documents(some).items():
            work = partial(translate_document, translator, content, format, columns=["1"])
            ratios[format].append(seconds(work) / seconds(partial(translator.translate, some)))
    return {format: round(median(found), 2) for format, found in ratios.items()}


def tags(model: Path, sentences: list[str]) -> dict[str, float]:
    """A known word is made bold. Where the German word was written at all, is it in bold?"""
    from mtrans import Translator, translate_document

    translator = Translator.load(model)
    words = [found[-1] for text in sentences if (found := list(KNOWN.finditer(text)))]
    lines = [f"{w.string[: w.start()]}<b>{w[0]}</b>{w.string[w.end() :]}" for w in words]
    figures = {}
    for name, mend in (("as_the_model_put_them", False), ("realigned", True)):
        german = translate_document(translator, "<p>".join(lines), "html", mend=mend).split("<p>")
        pairs = [(WORDS[word[1]], text.lower()) for word, text in zip(words, german, strict=True)]
        hits = [bool(re.search(f"<b>.*{word}.*</b>", text)) for word, text in pairs if word in text]
        figures |= {name: round(sum(hits) / len(hits), 3), f"{name}_count": len(hits)}
    return figures


def main() -> None:
    parts = {"growth": growth, "costs": costs, "tags": tags}  # growth needs a small parent
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("text", type=Path, help="English sentences, such as a test set's")
    parser.add_argument("--only", choices=parts)
    given = parser.parse_args()
    sentences = list(dict.fromkeys(read_lines(given.text)))
    chosen = [given.only] if given.only else parts
    report(**{name: parts[name](given.model, sentences) for name in chosen})


if __name__ == "__main__":
    main()
