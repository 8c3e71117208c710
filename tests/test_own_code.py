"""A model runs through its own code, or there is a refusal or a notice in the result."""

import json
import re
import shutil

import pytest

import mtrans
from mtrans import UserError, metrics
from mtrans.config.schema import ModelConfig
from mtrans.model.transformer import Transformer
from mtrans.store import own_code
from mtrans.store.folder import ModelDir
from mtrans.store.saved import SavedModel
from mtrans.store.scores import stored_counts
from mtrans.workflows.evaluate import read_split
from tests.helpers import FROZEN, toy_config, toy_config_file

LAYERS = "model.layers"
HALVED = LAYERS, ("return x + self.dropout", "return x + 0.5 * self.dropout")
DOUBLED = LAYERS, ("return x + self.dropout", "return x + 2 * self.dropout")


@pytest.fixture(scope="module")
def stock(tmp_path_factory):
    val = mtrans.load_config("demo").data.val[0].model_dump()
    config = toy_config(data__val=val, training__head_start=True, training__steps=40)
    return mtrans.train(config, tmp_path_factory.mktemp("runs") / "stock")


def with_manifest(model, folder, **changes):
    copy = ModelDir(shutil.copytree(model, folder))
    copy.write_manifest(copy.read_manifest().model_copy(update=changes))
    return folder


def edits_here(**shape):
    config = ModelConfig(width=16, heads=2, encoder_layers=1, decoder_layers=1, **shape)
    return own_code.edits_of_model(Transformer(config, 20, 20), config)


@pytest.mark.parametrize(
    "command",
    [
        "translate M in.txt",
        "translate M in.txt --ensemble M",
        "evaluate M --json",
        "report M",
        "export M",
        "train demo --init M --steps 1",
        "distill M demo --data in.tsv --steps 1",
    ],
)
def test_every_use_refuses_a_stock_model_in_edited_code(command, rewrite, cli, tmp_path):
    shutil.copytree(FROZEN, tmp_path / "M")
    (tmp_path / "in.txt").write_text("A dog runs.\n")
    (tmp_path / "in.tsv").write_text("A dog runs.\tEin Hund rennt.\n")
    before = set(tmp_path.rglob("*")) | {rewrite(*HALVED)}
    status, out, err = cli(*command.split())
    assert (status, out) == (2, "") and "the code here has Residual (edited)" in err
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("file", "change", "shape", "named"),
    [
        (LAYERS, ('config.norm == "pre"', 'config.norm != "pre"'), {}, "Residual"),
        ("model.positions", ("10_000.0", "100.0"), {"positions": "rotary"}, "Rotary"),
        ("model.transformer", ('config.norm == "pre"', "False"), {}, "Encoder"),
        ("model.variants.albert", ("layers[0]", "layers[-1]"), {"layout": "albert"}, "remodel"),
        (
            "model.variants.mobilebert",
            ("return self.layer.cross_attention", "return (self.layer,)[0].cross_attention"),
            {"layout": "mobilebert", "bottleneck": 8},
            "Bottleneck",
        ),
    ],
)
def test_constructors_layouts_and_properties_count(file, change, shape, named, rewrite):
    assert not edits_here(**shape)
    rewrite(file, change)
    assert f"{named} (edited)" in " ".join(edits_here(**shape))


def test_comments_docstrings_and_unused_parts_do_not_count(rewrite):
    notes = '"""Mine."""\n        # Why?\n\n        if (self.pre_norm):'
    rewrite(LAYERS, ("if self.pre_norm:", notes))
    assert not edits_here()
    rewrite("model.positions", ("self.table(positions)", "2 * self.table(positions)"))
    assert not edits_here(positions="rotary")


def test_an_edited_model_runs_through_its_own_edit_alone(rewrite, tmp_path, monkeypatch):
    rewrite(*HALVED)
    model = with_manifest(FROZEN, tmp_path / "m", edits=edits_here())
    rewrite(*HALVED, ("if self.pre_norm:", "if self.pre_norm:  # annotated since"))
    assert SavedModel.load(model).require_own_code() is None
    for other in (DOUBLED, ()):
        rewrite(*other)
        with pytest.raises(UserError, match=r"was trained with Residual \(edited\)"):
            mtrans.Translator.load(model)
    monkeypatch.setenv(own_code.SWITCH, "1")
    with pytest.raises(UserError, match="Export it with its own code"):
        mtrans.export(model)


def test_a_part_that_has_become_stock_is_still_the_models_own(tmp_path):
    residual = type(SavedModel.load(FROZEN).network().encoder.layers[0].residuals[0])
    edits = [f"Residual (added) #{own_code._digest(residual)}"]
    model = with_manifest(FROZEN, tmp_path / "m", edits=edits)
    assert SavedModel.load(model).require_own_code() is None


def test_an_edit_that_was_recorded_by_name_alone_runs_with_a_notice(rewrite, tmp_path):
    model = with_manifest(FROZEN, tmp_path / "m", edits=["Residual (edited)"])
    assert SavedModel.load(model).code_difference
    rewrite(*HALVED)
    assert "may be run through code other" in SavedModel.load(model).require_own_code()


def test_on_purpose_it_runs_and_the_result_says_so(rewrite, cli, tmp_path, monkeypatch):
    (tmp_path / "in.txt").write_text("A dog runs.\n")
    command = "evaluate", FROZEN, "--src", "in.txt", "--ref", "in.txt"
    assert "notice" not in cli(*command, "--json")[1]
    rewrite(*HALVED)
    monkeypatch.setenv(own_code.SWITCH, "1")
    assert "other than its own" in cli(*command)[1]
    assert "Residual (edited)" in json.loads(cli(*command, "--json")[1])["in.txt"]["notice"]
    assert "format-1 is run through code other" in mtrans.report(FROZEN).read_text("utf-8")


def test_stored_scores_are_those_of_these_weights_on_this_text(stock):
    sources, references = read_split(saved := SavedModel.load(stock), "val")
    greedy = mtrans.Translator.load(stock).translate(sources, beam=1)
    assert stored_counts(saved, sources, references) == metrics.bleu_counts(
        greedy, references, "de"
    )
    assert not stored_counts(saved, sources, references[::-1])


def test_a_stock_model_is_compared_with_an_edited_one(stock, rewrite, tmp_path):
    def verdict(*models):
        page = mtrans.report(models, tmp_path / "r.html").read_text("utf-8")
        assert "greedy search" in page and "<b>Residual (edited) #" in page
        return re.search('"lead">(.*?)<', page)[1], re.search('"notice">(.*?):', page)[1]

    own = mtrans.evaluate(stock, beam=1)["val"].bleu.value
    rewrite(*HALVED)
    edited = mtrans.train(ModelDir(stock).read_config(), stock.with_name("edited"))
    lead, notice = verdict(stock, edited)
    assert own > 0.01 and f"{own:.2f}" in lead and "for this one seed (p" in lead
    assert notice == "stock is shown by the scores that its run stored"
    with pytest.raises(UserError, match="no stored scores on this text"):
        mtrans.report([stock, edited], tmp_path / "r.html", split="test")
    rewrite()
    assert verdict(stock, edited) == (lead, notice.replace("stock", "edited"))


@pytest.mark.parametrize(
    "change",
    [HALVED, ("training.loss", ("return cross_entropy(logits", "return 2 * cross_entropy(logits"))],
)
def test_a_comparison_does_not_mix_runs_of_other_code(change, stock, rewrite, cli, tmp_path):
    shutil.copytree(stock, tmp_path / "out" / "toy" / "seed-1")
    rewrite(*change)
    status, _, err = cli("compare", toy_config_file(tmp_path), "--seeds", 2, "--out", "out")
    assert status == 2 and "(edited)" in err and not (tmp_path / "out" / "toy" / "seed-2").exists()


def test_a_run_does_not_resume_in_other_code(rewrite, tmp_path):
    unfinished = FROZEN.with_name("format-1-unfinished")
    config = ModelDir(unfinished).read_config()
    ModelDir(folder := shutil.copytree(unfinished, tmp_path / "m")).write_config(config)
    rewrite(*HALVED)
    with pytest.raises(UserError, match=r"Cannot resume .* Residual \(edited\)"):
        mtrans.train(config, folder, resume=True)
