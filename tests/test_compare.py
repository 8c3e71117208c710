"""Comparisons over seeds, their statistics, and `mtrans info`."""

import csv
import json
import math
import re
import shutil
import statistics

import numpy as np
import pytest

import mtrans
from mtrans import files
from mtrans.pages.markup import as_page
from mtrans.pages.run import Run
from mtrans.significance import holm, p_in_words, t_test
from mtrans.store.folder import ModelDir
from mtrans.store.saved import SavedModel
from tests.helpers import FROZEN, metrics_of, toy_config_file


@pytest.mark.parametrize(
    ("sizes", "t", "p"),  # from a table of Student's t
    [((2, 1), 12.706, 0.05), ((2, 2), 9.925, 0.01), ((3, 3), 2.776, 0.05), ((6, 6), 4.587, 0.001)],
)
def test_the_t_test_follows_the_tables(sizes, t, p):
    ours, theirs = (np.arange(n) - (n - 1) / 2 for n in sizes)
    variance = (ours @ ours + theirs @ theirs) / (sum(sizes) - 2)
    shift = t * math.sqrt(variance * sum(1 / n for n in sizes))
    assert t_test(ours - shift, theirs) == pytest.approx(p, rel=2e-3)


def test_the_edges_of_significance():
    assert t_test([3.0, 3.0], [3.0, 3.0]) == 1
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])
    assert (p_in_words(1 / 1001), p_in_words(2 / 1001)) == ("p below 0.001", "p = 0.002")


def test_a_runs_speed_leaves_out_a_pause():
    times = [1, 2, 3, 60, 61]
    log = [{"seconds": seconds, "target_tokens": 500 * i} for i, seconds in enumerate(times)]
    assert Run(None, {}, 0, [*log, {"seconds": 70}], *[[]] * 9).tokens_per_second == 500
    assert Run(None, {}, 0, log[:1], *[[]] * 9).tokens_per_second is None


def test_compare_trains_what_is_missing_and_tests_the_means(cli, tmp_path):
    config = toy_config_file(tmp_path, decoding__beam=1, training__steps=10)
    command = "compare", config, "--vary", "training.clip_norm=null,1e-12", "--out", "out"
    assert "one seed" in cli(*command, "--seeds", 1)[1]
    first = tmp_path / "out" / "clip_norm=none" / "seed-1" / "model.safetensors"
    written = first.stat().st_mtime_ns
    status, out, _ = cli(*command, "--seeds", 2, "--set", "decoding.beam=2")
    assert status == 0 and first.stat().st_mtime_ns == written

    rows = list(csv.DictReader((tmp_path / "out" / "results.csv").read_text().splitlines()))
    assert [row["training.clip_norm"] + row["seed"] for row in rows] == [
        *("none1", "none2", "1e-121", "1e-122")
    ]
    folders = [tmp_path / "out" / row["folder"] for row in rows]
    bleus = [mtrans.evaluate(folder, beam=2)["val"].bleu.value for folder in folders]
    assert [float(row["bleu"]) for row in rows] == pytest.approx(bleus, rel=1e-5)
    base, other = bleus[:2], bleus[2:]
    mean, spread, p = statistics.mean(other), statistics.stdev(other), t_test(other, base)
    figures = f"{mean:.2f}", f"{spread:.2f}", f"{mean - statistics.mean(base):+.2f}"
    side = "beyond" if p < 0.05 else "within"
    assert out.splitlines()[2].split()[1:6] == ["2", *figures, side] and p_in_words(p) in out

    # The report finds the same groups by itself.
    pages = tmp_path / "out" / "report.html", mtrans.report(folders, tmp_path / "own.html")
    ours, own = (re.search('"lead">(.*?)<', page.read_text("utf-8"))[1] for page in pages)
    assert ours == own and f"{side} the seeds' noise" in own

    status, _, err = cli(*command, "--steps", 11)
    assert status == 2 and "training.steps was 10, now 11" in err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--vary model.norm", "write KEY=A,B"),
        ("--vary model.nrom=pre,post", "Did you mean model.norm"),
        ("--vary model.heads=2,5", "multiple of twice 5 heads"),
        ("--vary model.norm=pre,pre", "are the same"),
        ("--vary model.norm=pre,post --set model.norm=pre", "given twice"),
        ("--vary training.steps=1,2 --minutes 1", "given twice"),
        ("--vary training.seed=1,2", "--seeds 3"),
        ("--seeds 0", "1 to 1,000 runs"),
    ],
)
def test_mistakes_are_named_before_any_run(options, message, cli, tmp_path):
    status, _, err = cli("compare", "demo", *options.split(), "--out", "out")
    assert status == 2 and message in err and not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("results.csv", "setting,value\n"),
        ("report.html", "<p>Mine</p>"),
        ("report.html", as_page("mtrans report")),  # of other models
    ],
)
def test_an_unrelated_file_stays(name, content, cli, tmp_path):
    (tmp_path / name).write_text(content, "utf-8")
    status, _, err = cli("compare", "demo", "--out", ".", "--overwrite")
    assert status == 2 and name in err
    assert [path.read_text("utf-8") for path in tmp_path.iterdir()] == [content]


def test_info_tells_what_the_folder_holds(cli):
    status, out, _ = cli("info", FROZEN)
    facts = {line[:12].strip(): line[12:] for line in out.splitlines()}
    weights = sum(weight.numel() for weight in SavedModel.load(FROZEN).network().parameters())
    assert (status, facts["Languages"], facts["Parameters"]) == (0, "en to de", f"{weights:,}")
    assert json.loads((FROZEN / "manifest.json").read_text())["precision"] in facts["Training"]
    best = max(line["val_bleu"] for line in metrics_of(FROZEN, "val_bleu"))
    assert f"BLEU {best:.2f}" in facts["Validation"]


def test_info_gives_no_score_of_weights_that_were_not_kept(tmp_path):
    folder = ModelDir(shutil.copytree(FROZEN, tmp_path / "copy"))
    parent = {"parent_sha256": files.sha256(folder.weights)}
    folder.write_manifest(folder.read_manifest().model_copy(update=parent))
    assert "BLEU" not in (told := str(mtrans.info(folder.path))) and "parent's" in told


def test_tokenize_shows_the_ids_that_are_translated(translator, cli):
    line = "The dog sees 20417 cats."
    ((piece, _),) = translator.best_ids([line])
    tokens, ids, kept = cli("info", FROZEN, "--tokenize", line)[1].splitlines()
    assert ids.split()[1:] == [*map(str, piece.ids), "3"]
    assert "⟨1⟩" in tokens and kept.endswith("⟨1⟩ 20417")
    assert cli("info", FROZEN, "--tokenize", " ")[0] == 2
