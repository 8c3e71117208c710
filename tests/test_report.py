"""The report, attention maps and TensorBoard events."""

import shutil
from xml.etree import ElementTree

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import mtrans
from mtrans import files
from mtrans.model.attention import Heads
from mtrans.pages import markup
from mtrans.pages.charts import Line, line_chart, ticks
from mtrans.store.folder import ModelDir
from mtrans.training.events import Events
from mtrans.translation.attention_maps import attention_to_source
from tests.browser import chromium, needs_chromium
from tests.helpers import FROZEN, SPECIALS, metrics_of, toy_config
from tests.test_model import make_model

MARKUP = '<img src=x onerror="document.title=1"> & </dd></table>'
SENTENCE = (FROZEN / "splits" / "val.source").read_text("utf-8").splitlines()[0]


@pytest.fixture(scope="module")
def weak(tmp_path_factory):
    config = toy_config(training__validate_steps=10, model__layout="albert", model__bottleneck=16)
    return mtrans.train(config, tmp_path_factory.mktemp("weak") / "<i>weak")


def with_val(model, folder, more_source, more_target):
    (shutil.copytree(model, folder) / "splits").mkdir(exist_ok=True)
    for side, more in (("source", more_source), ("target", more_target)):
        lines = (FROZEN / "splits" / f"val.{side}").read_text("utf-8").splitlines()[:40]
        (folder / "splits" / f"val.{side}").write_text("\n".join([*lines, more]), "utf-8")
    return folder


@needs_chromium
def test_the_page_in_a_browser(weak, tmp_path, cli):
    models = [
        with_val(model, tmp_path / name, f"The dog sees 狗 {MARKUP}", "没有")
        for model, name in ((FROZEN, "good"), (FROZEN, "same"), (weak, weak.name))
    ]
    assert cli("report", *models, weak)[:2] == (0, "The report is in report.html.\n")
    with chromium() as browser:
        browser.get((tmp_path / "report.html").as_uri())

        def texts(selector):
            return [found.text for found in browser.find_elements("css selector", selector)]

        assert browser.title == "mtrans report" and not browser.get_log("browser")
        assert not texts("img, script, i, [src]")
        assert f"The dog sees 狗 {MARKUP}" in texts("dd")
        assert texts("h2")[:2] == ["val, en to de: 41 lines", "val, en to de: 5 lines"]
        assert "model.layout albert" in texts("li") and "data.source" not in texts("li small")
        same, worse = texts("h1 + .verdict :is(.lead, li)")
        assert "same score the same" in same and "good scores higher than" in worse
        assert worse.endswith("significant for this one seed (p below 0.001).")
        assert not any("null" in text or "None" in text for text in texts("table"))
        bleu = mtrans.evaluate(models[0])["val"].bleu
        assert f"{bleu.value:.2f} {bleu.interval[0]:.1f} to {bleu.interval[1]:.1f}" in texts("td")
        assert len(texts("polyline")) == 8 * 4 + 4
        assert "Validation set 2 of 2, en to de" in texts("h3") and len(texts("figure")) == 2 * 4
        assert "layer 1" in texts("details text")

        def run(command, **parameters):
            browser.execute_cdp_cmd(f"Emulation.{command}", parameters)

        run("setDeviceMetricsOverride", width=375, height=800, deviceScaleFactor=1, mobile=False)
        assert browser.execute_script("return document.documentElement.scrollWidth") <= 375
        edges = "[...document.querySelectorAll('td, li')].map(e => e.getBoundingClientRect().right)"
        assert max(browser.execute_script(f"return {edges}")) <= 375
        best, worst = (found.rect for found in browser.find_elements("css selector", "section")[:2])
        assert worst["y"] >= best["y"] + best["height"] - 1
        label = browser.find_element("css selector", "figure text")
        light = label.value_of_css_property("fill")
        run("setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": "dark"}])
        assert (light, label.value_of_css_property("fill")) == (
            "rgb(28, 30, 34)",
            "rgb(230, 232, 236)",
        )


def test_an_imported_model_is_scored_on_the_text_of_its_child(tmp_path):
    parent = ModelDir(shutil.copytree(FROZEN, tmp_path / "parent"))
    described = parent.read_description()
    parent.write_config(described.model_copy(update={"training": None}))
    files.remove(parent.splits)
    files.remove(parent.metrics)
    with pytest.raises(mtrans.UserError, match="Name a model beside it"):
        mtrans.report(parent.path, tmp_path / "a.html")
    children = [with_val(FROZEN, tmp_path / name, name, name) for name in ("one", "two")]
    page = mtrans.report([parent.path, *children], tmp_path / "a.html").read_text("utf-8")
    assert "parent and one score the same" in page and "parent and two score the same" in page


def test_a_report_replaces_only_a_report(weak, cli, tmp_path):
    model = shutil.copytree(weak, tmp_path / "m")
    (tmp_path / "mine.html").write_text("<p>Mine</p>")
    (tmp_path / "weights.html").symlink_to(model / "model.safetensors")
    before = files.sha256_of_folder(tmp_path)
    for out in ("mine.html", "weights.html", "m/tokenizer/new.html"):
        status, _, err = cli("report", model, "-o", out)
        assert status == 2 and out in err and files.sha256_of_folder(tmp_path) == before
    (tmp_path / "report.html").write_text(markup.as_page("mtrans report"), "utf-8")
    assert cli("report", model)[0] == 0
    assert "sacreBLEU" in (tmp_path / "report.html").read_text("utf-8")


def test_a_model_without_its_log_still_gets_a_report(weak, tmp_path, caplog):
    (shutil.copytree(weak, tmp_path / "bare") / "metrics.jsonl").unlink()
    assert "sacreBLEU" in mtrans.report(tmp_path / "bare", tmp_path / "a.html").read_text("utf-8")
    assert "no curves" in caplog.text


@pytest.mark.parametrize(
    ("arguments", "lines", "message"),
    [
        (["report", FROZEN, "-o", "report.pdf"], 0, "end its name with .html"),
        (["report", FROZEN, "--split", "dev"], 0, "has no split 'dev'"),
        (["report", FROZEN, "nowhere"], 0, "no such model folder"),
        (["translate", FROZEN, "in.txt", "--attention", "a.png"], 1, ".svg or .html"),
        (["translate", FROZEN, "in.txt", "--attention", "a.svg"], 21, "at most 20 lines"),
        (["translate", FROZEN, "in.txt", "--attention", "a.svg"], 0, "no words"),
    ],
)
def test_mistakes_are_named_and_nothing_is_written(arguments, lines, message, cli, tmp_path):
    (tmp_path / "in.txt").write_text(f"{SENTENCE}\n" * lines)
    status, out, err = cli(*arguments)
    assert (status, out) == (2, "") and message in err
    assert [path.name for path in tmp_path.iterdir()] == ["in.txt"]


def test_translate_draws_the_translation_that_it_prints(cli, tmp_path):
    (tmp_path / "in.txt").write_text(f"{SENTENCE}\nThe dog sees <b>20417</b> catdog 狗.\n", "utf-8")
    status, out, _ = cli("translate", FROZEN, "in.txt", "--attention", "map.svg")
    assert (status, out) == cli("translate", FROZEN, "in.txt")[:2]
    row, *_, other = ElementTree.parse(tmp_path / "map.svg").findall("{*}g[@class='map']/{*}g")
    *target, end = (label.text for label in row.findall("{*}text[@x='-5']"))
    words = " ".join(target).replace(" ##", "").replace(" .", ".").replace("▁", "")
    assert (words.split(), end) == (out.splitlines()[0].split(), "<eos>")
    assert any(label.text.startswith("##") for label in other.findall("{*}text"))
    assert {"<b>20417</b>", "狗"} <= {label.text for label in other.findall("{*}text")}


def test_a_map_holds_the_weights_that_the_model_uses(monkeypatch):
    model, used, attend = make_model(), [], Heads.attend

    def spy(self, queries, keys, values, mask):
        if keys.size(2) != queries.size(2):
            plain = Heads(self.count)
            used.append(attend(plain, queries, keys, torch.eye(keys.size(2)), mask)[0].mean(0))
        return attend(self, queries, keys, values, mask)

    monkeypatch.setattr(Heads, "attend", spy)
    found = attention_to_source(model, SPECIALS, [5, 6, 7], [8, 9])
    assert found.shape == (2, 3, 4)
    torch.testing.assert_close(found, torch.stack(used))


def test_a_decoder_only_map_covers_the_source_and_what_was_written():
    found = attention_to_source(make_model(layout="decoder-only"), SPECIALS, [5, 6, 7], [8, 9])
    assert (found > 0).sum(-1).tolist() == [[5, 6, 7]] * 4
    torch.testing.assert_close(found.sum(-1), torch.ones(4, 3))


@pytest.mark.parametrize("span", [(0, 0), (5, 5), (0, 0.008), (1.62, 7.3), (0, 20_000)])
def test_ticks_cover_the_range(span):
    found = ticks(*span)
    assert 2 <= len(found) <= 7 and found[0] <= span[0] and span[1] <= found[-1] + 1e-12


def test_a_higher_value_is_drawn_higher():
    chart = line_chart("", "", [Line("a", 0, [(0, 1), (10, 3), (5, 2)])])
    low, high, middle = ([float(dot.get(k)) for k in ("cx", "cy")] for dot in chart.iter("circle"))
    assert low[0] < high[0] and low[1] > high[1]
    assert middle == pytest.approx([(a + b) / 2 for a, b in zip(low, high, strict=True)], abs=0.1)


def scalars(folder, tag):
    return [(e.step, e.value) for e in EventAccumulator(str(folder)).Reload().Scalars(tag)]


def test_tensorboard_reads_the_runs_log(weak):
    for tag, key in (("train/loss", "loss"), ("val/bleu", "val_bleu")):
        logged = [(line["step"], pytest.approx(line[key])) for line in metrics_of(weak, key)]
        assert scalars(weak / "tensorboard", tag) == logged and len(logged) == 2


def test_steps_that_a_resumed_run_takes_again_appear_once(tmp_path):
    lines = [{"step": step, "seconds": step, "loss": 1.0} for step in (10, 20)]
    Events(tmp_path / "events", lines, 20)
    Events(tmp_path / "events", lines[:1], 10).write(lines[1] | {"loss": 2.0})
    assert scalars(tmp_path / "events", "train/loss") == [(10, 1.0), (20, 2.0)]


def test_characters_that_xml_forbids_leave_a_picture_well_formed(cli, tmp_path):
    (tmp_path / "in.txt").write_text("A man\ufffe buys `a\uffff\x01` hat.\n", "utf-8")
    assert cli("translate", FROZEN, "in.txt", "--attention", "map.svg")[0] == 0
    assert "man" in "".join(ElementTree.parse(tmp_path / "map.svg").getroot().itertext())
    picture = markup.as_picture(markup.tag("text", "a\ufffe\x00b", id="\ud800"))
    assert ElementTree.fromstring(picture).text == "a\ufffd\ufffdb"
