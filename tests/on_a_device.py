"""Every workflow, away from the CPU. test_devices.py runs these in a process of their own.

The device is a pretend one, unless MTRANS_TEST_DEVICE names a real one, as `make gpu-check` does.
"""

import json
import os
from functools import partial
from http.client import HTTPConnection

import pytest
import torch

import mtrans
from mtrans import Translator, UserError, load_config
from mtrans.config.kinds import KINDS, OBJECTIVES
from mtrans.config.loading import BUNDLED
from mtrans.devices import choose_precision, has_precision, pick_device
from mtrans.model.attention import Heads
from mtrans.speed.accelerator import FusedHeads
from tests.helpers import FROZEN, INPUTS, ROOT, interrupt, metrics_of, toy_config
from tests.steps import PLAIN, assert_agree, gradients

if (DEVICE := os.environ.get("MTRANS_TEST_DEVICE", "pretend")) == "pretend":
    from tests.pretend import card

only_pretend = pytest.mark.skipif(DEVICE != "pretend", reason="it changes the pretend device")
only_cuda = pytest.mark.skipif(not DEVICE.startswith("cuda"), reason="it needs a CUDA device")
RECIPES = sorted(path.stem for path in BUNDLED.glob("*.yaml"))
VARIANTS = [(key, kind) for key, kinds in KINDS.items() for kind in kinds]
LINES = ["The woman buys a hat.", "A dog runs."]
on_device = partial(toy_config, training__device=DEVICE, training__steps=2)


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """What makes any recipe quick, and leaves its methods as they are."""
    folder = tmp_path_factory.mktemp("data")
    pairs = (ROOT / "data" / "demo" / "train.tsv").read_text("utf-8").splitlines(keepends=True)
    (folder / "train.tsv").write_text("".join(pairs[1:200]), "utf-8")
    (folder / "val.tsv").write_text("A dog runs.\tEin Hund rennt.\n", "utf-8")
    data = {"train": str(folder / "train.tsv"), "val": str(folder / "val.tsv")}
    shape = {"width": 32, "heads": 2, "feed_forward": 32, "encoder_layers": 1, "decoder_layers": 1}
    run = {"steps": 2, "batch_tokens": 64, "device": DEVICE}
    return {"data": data, "model": shape, "training": run}


@pytest.fixture(autouse=True)
def short_searches(monkeypatch):
    """A model of two steps never ends its sentence."""
    monkeypatch.setattr("mtrans.translation.engines.pytorch.longest_translation", lambda _: 8)


def assert_trained(folder, key="val_bleu"):
    assert json.loads((folder / "manifest.json").read_bytes())["finished"]
    assert metrics_of(folder)[-1]["loss"] > 0 and metrics_of(folder, key)


def test_auto_takes_the_accelerator():
    assert pick_device("auto", suits_any_gpu=True).type == torch.device(DEVICE).type
    with pytest.raises(UserError, match="no device"):
        pick_device(f"{torch.device(DEVICE).type}:99")


@pytest.mark.parametrize("recipe", RECIPES)
def test_each_recipe_trains(recipe, small, tmp_path, caplog):
    caplog.set_level("INFO", "mtrans")
    toy = tmp_path / "helper.yaml"
    toy.write_text(json.dumps({"extends": "tiny", "model": small["model"]}))
    helpers = {"training.helpers": int(recipe == "best"), "training.helper_recipe": str(toy)}
    parent = FROZEN if recipe == "finetune" else None
    settings = small | helpers | ({"model": {}} if parent else {})
    assert_trained(mtrans.train(load_config(recipe, settings), tmp_path / "m", init=parent))
    assert f"parameters on {DEVICE}" in caplog.text


@pytest.mark.parametrize("variant", VARIANTS, ids="=".join)
def test_each_variant_learns_and_searches_as_on_the_cpu(variant, trainer):
    settings = {f"model__{variant[0]}": variant[1], "model__bottleneck": 16}
    if variant[0] != "positions":
        settings["model__positions"] = "sinusoidal"
    settings |= {"training__batching": "padded", "training__batch_tokens": 128}
    there, here = trainer(DEVICE, **settings), trainer(**settings | PLAIN)
    assert_agree(there, here, tolerance=1e-3)

    def next_logits(made):
        source, target, _ = made._runtime.send(made.batches.next().batch())
        return made.model.eval().step(target.tokens[:, 0], made.model.encode(source)).cpu()

    with torch.no_grad():
        torch.testing.assert_close(next_logits(there), next_logits(here), rtol=1e-3, atol=1e-3)


def test_an_imported_model_is_fine_tuned(small, tmp_path):
    config = load_config("finetune", small | {"model": {}})
    assert_trained(mtrans.train(config, tmp_path / "m", init=FROZEN.with_name("format-2")))


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_pre_training(objective, small, tmp_path):
    text = tmp_path / "text.txt"
    text.write_bytes((FROZEN / "splits" / "test.source").read_bytes())
    config = load_config(on_device(), {"data": small["data"]})
    parent = mtrans.pretrain(config, tmp_path / "m", mono=text, objective=objective)
    assert_trained(parent, "val_loss")


def test_distilling(small, tmp_path):
    found = mtrans.distill(FROZEN, load_config("student", small), tmp_path / "m")
    assert found.teacher.engine == "torch float32"
    assert_trained(found.folder)


@pytest.mark.parametrize("devices", [(DEVICE, "cpu"), ("cpu", DEVICE)])
def test_a_run_resumes_on_another_device(devices, small, tmp_path):
    def config(device):
        own = toy_config(training__device=device, training__steps=6, model__dropout=0.0, **PLAIN)
        return load_config(own, {"data": small["data"]})

    interrupt(config(devices[0]), tmp_path / "m", at_step=3)
    resumed = mtrans.train(config(devices[1]), tmp_path / "m", resume=True)
    unbroken = mtrans.train(config("cpu"), tmp_path / "unbroken")
    found, expected = (metrics_of(each, "val_loss")[-1]["val_loss"] for each in (resumed, unbroken))
    assert found == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("models", [[FROZEN], [FROZEN, FROZEN], [FROZEN.with_name("format-2")]])
@pytest.mark.parametrize("search", [{"beam": 1}, {"beam": 3}, {"top_k": 5, "top_p": 0.9}])
def test_translating(models, search):
    there, here = (Translator.load(models, device=d, engine="torch") for d in (DEVICE, "cpu"))
    assert there.translate(LINES, **search) == here.translate(LINES, **search)


def test_scoring():
    table = INPUTS / "corpus" / "pairs.csv"
    there, here = (mtrans.evaluate(FROZEN, data=table, device=d, beam=1) for d in (DEVICE, "cpu"))
    assert there == here


def test_rescoring():
    table = INPUTS / "corpus" / "pairs.csv"
    there, here = (next(mtrans.rescore(FROZEN, table, device=d)) for d in (DEVICE, "cpu"))
    assert there.token_scores == pytest.approx(here.token_scores, abs=1e-2)
    assert there.alignment == here.alignment != ""


def test_the_mean_of_the_last_weights_is_validated(small, tmp_path):
    config = load_config(on_device(training__average_share=0.9), {"data": small["data"]})
    assert_trained(mtrans.train(config, tmp_path / "m"), "mean_bleu")


def test_attention_maps(tmp_path):
    (tmp_path / "in.txt").write_text(LINES[0])
    paths = {"path": tmp_path / "in.txt", "output": tmp_path / "out.txt"}
    mtrans.translate(FROZEN, **paths, attention=tmp_path / "map.svg", device=DEVICE)
    assert "Frau" in (tmp_path / "map.svg").read_text("utf-8")


def test_comparing_and_reporting(small, tmp_path):
    config = load_config(on_device(), {"data": small["data"], "decoding.beam": 2})
    mtrans.compare(config, tmp_path / "runs", seeds=1)
    (model,) = (path.parent for path in tmp_path.rglob("model.safetensors"))
    page = mtrans.report(model, tmp_path / "report.html", device=DEVICE)
    assert "Ein Hund rennt." in page.read_text("utf-8")


def test_serving():
    from tests.serving import serving_here

    with serving_here(Translator.load(FROZEN, device=DEVICE)) as port:
        client = HTTPConnection("127.0.0.1", port)
        body = json.dumps({"q": LINES[0], "source": "en", "target": "de"})
        client.request("POST", "/translate", body, {"Content-Type": "application/json"})
        assert json.load(client.getresponse())["translatedText"] == "Die Frau kauft einen Hut."
        client.close()


@pytest.mark.parametrize("graph", [False, pytest.param(True, marks=only_cuda)])
@pytest.mark.parametrize(
    ("precision", "tolerance"), [("fp32", 1e-3), ("bf16", 0.1), ("fp16", 0.05)]
)
def test_mixed_precision_and_fused_attention(graph, precision, tolerance, trainer):
    may_lack_it = precision == "bf16" and DEVICE != "pretend"
    if may_lack_it and not has_precision(pick_device(DEVICE), precision):
        pytest.skip(f"the device has no {precision}")
    size = {"training__batch_tokens": 128}
    fast = trainer(DEVICE, precision, training__cuda_graph=graph, **size)
    plain = trainer(**size | PLAIN)
    heads = [each for each in fast._step.objective.modules() if isinstance(each, Heads)]
    assert DEVICE == "mps" or [isinstance(each, FusedHeads) for each in heads] == [True] * 3
    fast.scaler.load_state_dict(fast.scaler.state_dict() | {"scale": 256.0})  # or it overflows
    for _ in range(3):  # the later batches are replayed
        assert_agree(fast, plain, tolerance)


@only_pretend
@pytest.mark.parametrize(
    ("dtypes", "precision"),
    [([torch.bfloat16, torch.float16], "bf16"), ([torch.float16], "fp16"), ([], "fp32")],
)
def test_auto_multiplies_in_the_best_precision(dtypes, precision, trainer, monkeypatch):
    monkeypatch.setattr(card, "dtypes", dtypes)
    assert choose_precision("auto", pick_device(DEVICE)) == precision
    card.products.clear()
    gradients(trainer(DEVICE, precision, training__batch_tokens=128))
    assert card.products.most_common()[0][0] == [*dtypes, torch.float32][0]
    if precision != "bf16":
        with pytest.raises(UserError, match="has no bf16"):
            choose_precision("bf16", pick_device(DEVICE))


def test_the_loss_scale_falls_until_nothing_overflows_and_is_saved(trainer):
    made, resumed = (trainer(DEVICE, "fp16", training__batch_tokens=128) for _ in range(2))
    made.scaler.load_state_dict(made.scaler.state_dict() | {"scale": 2.0**20})
    for number in range(1, 7):
        made.step(number, 1.0)
    _, skipped, running = made.read_tally()
    assert skipped > 0 == running and made.scaler.get_scale() == 2.0 ** (20 - skipped)
    resumed.restore({name: tensor.detach().cpu() for name, tensor in made.state().items()})
    assert resumed.scaler.get_scale() == made.scaler.get_scale()


@only_pretend
def test_a_batch_is_halved_until_it_fits(trainer, monkeypatch, caplog):
    made = trainer(DEVICE)
    monkeypatch.setattr(card, "largest_tensor", 4 * 2 * 64 * 64)  # the attention of four rows
    assert_agree(made, trainer(**PLAIN), tolerance=1e-3)
    assert "4 parts" in caplog.text
    monkeypatch.setattr(card, "largest_tensor", 64 * 64)
    with pytest.raises(UserError, match="too little memory"):
        made.step(2, 1.0)


@only_cuda
def test_a_full_gpu_splits_the_batch(caplog, trainer):
    large = trainer("cuda", training__batch_tokens=2**18, model__feed_forward=1024)  # 1 GB a layer
    torch.cuda.set_per_process_memory_fraction(2**30 / torch.cuda.mem_get_info()[1])
    try:
        assert gradients(large)[1].isfinite().all()
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert "Out of memory" in caplog.text


@only_pretend
def test_the_device_keeps_a_gpus_rules():
    there, here = torch.ones(2, device=DEVICE), torch.ones(2)
    for fault in (lambda: there + here, lambda: here[there.long()], there.numpy):
        with pytest.raises((RuntimeError, TypeError)):
            fault()
