"""`mtrans evaluate`, `mtrans score`, `mtrans rescore` and `mtrans report`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from mtrans.cli import options
from mtrans.cli.options import argument, given, option, taking

if TYPE_CHECKING:
    from mtrans.metrics import Scores

_LABELS = {
    "bleu": "BLEU (sacreBLEU{})",
    "chrf": "chrF",
    "bleu_lc_tok": "BLEU (lowercased{})",
    "chrf++": "chrF++",
    "ter": "TER (lower is better)",
}
Metrics = Annotated[
    list[str] | None, option("--metric", metavar="NAME", help="Add ter or chrf++; may be repeated.")
]
Tokenize = Annotated[
    str | None, option(metavar="NAME", help="sacreBLEU's, for BLEU: ja-mecab, intl, none, ...")
]


@taking(options.search_options)
def evaluate(
    model: options.Model,
    split: Annotated[
        list[str] | None, option(metavar="NAME", help="val (the default), test_2016_flickr, ...")
    ] = None,
    data: Annotated[
        list[Path] | None,
        option(metavar="PATH", help="Or a corpus; twice for a source and its translation."),
    ] = None,
    columns: options.Columns = None,
    src: Annotated[Path | None, option(metavar="FILE", help="Or translate this file...")] = None,
    ref: Annotated[
        list[Path] | None,
        option(metavar="FILE", help="...and score against this; may be repeated."),
    ] = None,
    output: Annotated[
        Path | None,
        option("-o", "--output", metavar="DIR", help="Save sources, translations and references."),
    ] = None,
    metrics: Metrics = None,
    tokenize: Tokenize = None,
    as_json: options.Json = False,
    **chosen: Any,
) -> None:
    """Translate held-out text and score it."""
    from mtrans.workflows.evaluate import evaluate

    models = [model, *(chosen.pop("ensemble") or [])]
    sets = given(src=src, ref=ref, data=data, columns=options.split_columns(columns))
    how = given(output=output, metrics=metrics, tokenize=tokenize, **chosen)
    results = evaluate(models, split or (), **sets, **how)
    if as_json:
        print(json.dumps({name: scores.as_dict() for name, scores in results.items()}))
    else:
        print("\n\n".join(f"{name}\n{_table(scores)}" for name, scores in results.items()))


def score(
    hyp: Annotated[Path, argument("HYP", "Translations, one for each line of the references.")],
    ref: Annotated[list[Path], option(metavar="FILE", help="The references; may be repeated.")],
    lang: Annotated[str, option(metavar="LANG", help="Their language, which picks the tokenizer.")],
    against: Annotated[
        Path | None, option(metavar="HYP", help="Test whether this other system really differs.")
    ] = None,
    metrics: Metrics = None,
    tokenize: Tokenize = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Score a file of translations."""
    from mtrans.workflows.score import score

    how = given(against=against, metrics=metrics, tokenize=tokenize, encoding=encoding)
    scores = score(hyp, ref, lang, **how)
    print(json.dumps(scores.as_dict()) if as_json else _table(scores))


def rescore(
    model: options.Model,
    data: Annotated[
        list[Path],
        option(metavar="PATH...", help="Tables or catalogues, or two aligned files, source first."),
    ],
    source: options.Source = None,
    target: options.Target = None,
    columns: options.Columns = None,
    encoding: options.Encoding = None,
    device: options.Device = None,
) -> None:
    """Give each pair's log-probability and word alignment."""
    from mtrans.workflows.rescore import rescore

    how = given(columns=options.split_columns(columns), encoding=encoding, device=device)
    for result in rescore(model, data, source=source, target=target, **how):
        print(json.dumps(result.as_dict(), ensure_ascii=False))


def report(
    models: Annotated[list[Path], argument("MODEL", "The others are tested against the first.")],
    output: Annotated[
        Path, option("-o", "--output", metavar="FILE", help="By default report.html.")
    ] = Path("report.html"),
    split: Annotated[str, option(metavar="NAME", help="The set to score; by default val.")] = "val",
    source: options.Source = None,
    target: options.Target = None,
    device: options.Device = None,
) -> None:
    """Write a web page that compares models."""
    from mtrans.workflows.report import report

    how = given(split=split, source=source, target=target, device=device)
    print(f"The report is in {report(models, output, **how)}.")


def _table(scores: "Scores") -> str:
    from mtrans.significance import p_in_words

    lines = [f"  Notice: {scores.notice}"] if scores.notice else []
    for name, found in scores.by_name().items():
        form = ", tokenised, as in papers" if found.is_as_in_papers else ""
        label = _LABELS[name].format(", by character" if found.is_by_character else form)
        low, high = found.interval
        lines.append(f"  {label:43} {found.value:6.2f}  (95%: {low:.1f} to {high:.1f})")
        if found.p_value is not None:
            test = f"{p_in_words(found.p_value)}, {found.verdict}"
            lines.append(f"  {'  against':43} {found.against:6.2f}  ({test})")
        lines.append(f"    {found.signature}")
    if scores.engine:
        lines.append(f"  Engine: {scores.engine}")
    return "\n".join(lines)
