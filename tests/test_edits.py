"""Whatever a user changes in the model is what trains, and what cannot be exported is named."""

import inspect
import json
from importlib import import_module

import pytest
import torch

from mtrans import Translator, UserError, export, train
from mtrans.model.attention import Heads
from mtrans.model.transformer import Transformer
from mtrans.speed import edits
from mtrans.store.saved import SavedModel
from scripts.record_stock import stock
from tests.helpers import toy_config
from tests.steps import PLAIN, assert_agree, gradients, kernels_run

ATTENTION, LAYERS, LOSS = "model.attention", "model.layers", "training.loss"
# A file, the class that the run should name, and pairs of old and new text.
EDITS = {
    "attention dropout": (
        ATTENTION,
        "Heads",
        ("self.count = count", "self.count, self.drop = count, nn.Dropout(0.3)"),
        ("self.dropout(attention_weights", "self.drop(attention_weights"),
    ),
    "own dropout": (
        LAYERS,
        "SwiGlu",
        ("        self.narrow =", "        self.drop = nn.Dropout(0.4)\n        self.narrow ="),
        ("self.widen(x)", "self.widen(self.drop(x))"),
    ),
    "multi-query": (
        ATTENTION,
        "Heads",
        ("2 * inner", "2 * inner // config.heads"),
        ("(self.split(half) for", "(self.split(half.repeat(1, 1, self.count)) for"),
    ),
    "gate": (
        LAYERS,
        "Residual",
        (
            "        self.norm =",
            "        self.gate = nn.Parameter(torch.tensor(0.5))\n        self.norm =",
        ),
        ("return x + self.dropout", "return x + self.gate * self.dropout"),
    ),
    "stopped gradient": (ATTENTION, "Heads", ("queries @ keys.", "queries @ keys.detach().")),
    "loss term": (
        LOSS,
        "Objective",
        (
            "return cross_entropy(logits",
            "return logits.square().mean() * 99 + cross_entropy(logits",
        ),
    ),
    "step": (
        "training.step",
        "Step",
        ("(loss / tokens)", "(loss / tokens + self.objective.model.output.weight.norm())"),
    ),
    "mask": ("model.masks", "Heads", ("torch.tril(allowed)", "torch.tril(allowed, 1)")),
    "logits": (
        "model.transformer",
        "Transformer",
        ("self.output(self.states", "2 * self.output(self.states"),
    ),
}


@pytest.fixture
def edit(rewrite):
    def edit(name):
        file, _, *changes = EDITS[name]
        return rewrite(file, *changes)

    return edit


def test_the_record_of_the_stock_code_is_current():
    assert json.loads(edits.RECORD.read_bytes()) == stock(), "If the change is to ship: make stock"


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_trains_as_it_does_without_kernels(name, edit, trainer, caplog):
    settings = {"model__dropout": 0.1, "training__clip_norm": None}
    unedited = gradients(trainer(**settings, **PLAIN))[1]
    edit(name)
    assert_agree(trainer(**settings), trainer(**settings, **PLAIN))
    found = gradients(trainer(**settings))[1]
    assert found.shape != unedited.shape or (found - unedited).norm() > 0.01 * unedited.norm()

    named = EDITS[name][1]
    assert f"{named} (edited)" in caplog.text
    replaced = {"Heads": "Attend", "Residual": "NormAndBypass", "SwiGlu": "Gate"}
    replaced |= {"Objective": "FusedLoss", "Transformer": "FusedLoss"}
    others = {"Attend", "NormAndBypass", "Gate", "FusedLoss"} - {replaced.get(named)}
    assert kernels_run(trainer(**settings)) == others


def first_heads(model):
    return model.encoder.layers[0].self_attention.heads


def subclass(model):
    class Sharper(Heads):
        def attend(self, queries, *rest):
            return super().attend(2 * queries, *rest)

    model.encoder.layers[0].self_attention.heads = Sharper(2)


def own_method(model):
    heads = first_heads(model)
    heads.attend = lambda queries, *rest: Heads.attend(heads, 2 * queries, *rest)


def other_child(model):
    first_heads(model).dropout = torch.nn.Dropout(0.5)


def hooked_norm(model):
    model.encoder.layers[0].residuals[0].norm.register_forward_hook(lambda _, x, y: 2 * y)


def hooked_gradient(model):
    model.output.weight.register_hook(lambda gradient: gradient.sign())


def hooked_output(model):
    model.output.register_forward_hook(lambda _, x, y: y.tanh())


@pytest.mark.parametrize(
    "change", [subclass, own_method, other_child, hooked_norm, hooked_gradient, hooked_output]
)
def test_a_change_to_one_module_leaves_the_others_their_kernels(change, trainer, caplog):
    assert_agree(trainer(change=change), trainer(change=change, **PLAIN))
    assert not gradients(trainer(change=change))[1].allclose(gradients(trainer())[1], atol=1e-5)
    assert {"Attend", "NormAndBypass"} < kernels_run(trainer(change=change))
    assert "Running as written" in caplog.text


def test_a_weight_that_is_not_used_yet_does_no_harm(trainer):
    def add(model):
        model.spare = torch.nn.Parameter(torch.ones(3))

    assert_agree(trainer(change=add), trainer(change=add, **PLAIN))


def test_a_file_that_was_changed_back_after_its_import_still_counts(edit):
    original = inspect.getsource(import_module("mtrans.model.attention"))
    edit("stopped gradient").write_text(original, "utf-8")
    assert "Heads (edited)" in edits.edits(Heads(2)).values()


def test_a_dropout_keeps_its_own_rate_while_ours_come_in(edit, trainer):
    edit("own dropout")
    made = trainer(model__dropout=0.2, training__dropout_epochs=4)
    made.step(1, 0.0)
    layer = made.model.encoder.layers[0]
    assert (layer.feed_forward.drop.p, layer.residuals[0].dropout.p) == (0.4, 0.0)


def test_a_buffer_is_saved_with_the_weights(tmp_path, monkeypatch):
    real = Transformer.__init__

    def count(model, _):
        model.passes += model.training

    def with_buffer(self, *arguments):
        real(self, *arguments)
        self.register_buffer("passes", torch.zeros(()))
        self.register_forward_pre_hook(count)

    monkeypatch.setattr(Transformer, "__init__", with_buffer)
    assert SavedModel.load(train(toy_config(), tmp_path)).network().passes >= 20


@pytest.mark.parametrize(
    ("name", "refusal"),
    [
        ("attention dropout", None),
        ("multi-query", r"encoder\.layers\.0\.self_attention, whose linear maps"),
        ("gate", r"changed in Residual \(edited\)"),
    ],
)
def test_an_edited_model_translates_and_is_exported_or_refused(
    name, refusal, edit, tmp_path, caplog
):
    edit(name)
    folder = train(toy_config(training__head_start=True), tmp_path / "m")
    assert ("leaves it alone" in caplog.text) == (name == "multi-query")
    assert Translator.load(folder).translate(["A dog runs."])[0]
    if refusal:
        with pytest.raises(UserError, match=refusal):
            export(folder)
    else:
        export(folder)
    assert (folder / "ct2").exists() == (not refusal)


def test_notes_are_no_edit_and_a_property_is(rewrite):
    rewrite(ATTENTION, ("self.count = count", '"""Mine."""\n        self.count = count  # H'))
    assert not edits.edits(Heads(2), constructors=True)
    rewrite("model.masks", ("torch.tril(allowed)", "torch.tril(allowed, 1)"))  # in Mask.allowed
    assert "Heads (edited)" in edits.edits(Heads(2)).values()
