import json
import shutil
import subprocess
import sys

import ctranslate2
import numpy as np
import pytest
import sentencepiece
import torch

import mtrans
from mtrans import Translator, UserError
from mtrans.config.schema import DecodingConfig
from mtrans.conversion import convert
from mtrans.files import sha256
from mtrans.store.folder import ModelDir
from mtrans.store.saved import SavedModel
from mtrans.store.tensors import load_tensors, save_tensors
from mtrans.translation.engines.choice import bare_engine
from mtrans.translation.engines.ct2 import Ct2Engine
from mtrans.translation.engines.engine import batches
from mtrans.workers import usable_cores
from tests.helpers import FROZEN, INPUTS, toy_config

SOURCES = (FROZEN / "splits" / "test.source").read_text("utf-8").splitlines()[:60]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = shutil.copytree(FROZEN, tmp_path_factory.mktemp("exported") / "model")
    mtrans.export(folder, quantize="none")
    return folder


@pytest.fixture
def copy(exported, tmp_path):
    return shutil.copytree(exported, tmp_path / "model")


def nudge_weights(folder):
    weights, _ = load_tensors(folder / "model.safetensors")
    save_tensors(folder / "model.safetensors", {name: w * 1.001 for name, w in weights.items()})


@pytest.mark.parametrize(
    "settings",
    [
        {"model__positions": "sinusoidal", "model__norm": "post", "model__bias": True},
        {"model__positions": "learned", "model__tie": "none", "model__decoder_layers": 2},
        {"model__positions": "buckets", "model__head_size": 8, "model__encoder_layers": 2},
        {"tokenizer__kind": "words", "model__tie": "target"},
    ],
)
def test_every_kind_of_model_converts_exactly(settings, tmp_path):
    folder = mtrans.train(toy_config(**settings), tmp_path / "model")
    assert mtrans.export(folder, quantize="none").agreement.error < 1e-5


@pytest.mark.parametrize("decoding", [{}, {"beam": 1}, {"length_penalty": 0.5, "batch_size": 7}])
def test_both_engines_give_the_same_texts_and_scores(exported, translator, decoding):
    fast = Translator.load(exported, device="cpu")
    assert (fast.engine, translator.engine) == ("ct2 float32", "torch float32")
    found, expected = (t.n_best(SOURCES, 1, **decoding) for t in (fast, translator))
    pairs = [(a, b) for (a,), (b,) in zip(found, expected, strict=True)]
    assert all(a.score == pytest.approx(b.score, abs=1e-4) for a, b in pairs if a.text == b.text)
    # PyTorch's search may go on for longer.
    assert all(a.text == b.text or len(a.text) < len(b.text) for a, b in pairs)
    assert sum(a.text != b.text for a, b in pairs) <= (0 if decoding == {"beam": 1} else 2)


def test_int8_is_small_and_nearly_the_same(copy, translator, cli):
    before = (copy / "ct2" / "model.bin").stat().st_size
    status, out, _ = cli("export", copy)
    assert status == 0 and "int8" in out and "beam 5" in out
    assert (copy / "ct2" / "model.bin").stat().st_size < 0.35 * before
    fast = Translator.load(copy, device="cpu")
    assert fast.engine == "ct2 int8"
    assert np.mean(np.equal(fast.translate(SOURCES), translator.translate(SOURCES))) > 0.9
    assert fast.translate(SOURCES, batch_size=1) == fast.translate(SOURCES)


def test_plain_ctranslate2_loads_it(exported, translator):
    pieces = sentencepiece.SentencePieceProcessor(str(exported / "tokenizer" / "subwords.model"))
    cores = torch.get_num_threads()  # any other number would become torch's too
    (result,) = ctranslate2.Translator(str(exported / "ct2"), intra_threads=cores).translate_batch(
        [pieces.encode(SOURCES[0], out_type=str)], beam_size=5
    )
    assert [pieces.decode(result.hypotheses[0])] == translator.translate(SOURCES[:1])


def test_translating_with_it_does_not_import_torch(exported):
    code = (
        "import atexit, sys; atexit.register(lambda: print('torch' in sys.modules));"
        "from mtrans.cli.main import main; main()"
    )
    command = [sys.executable, "-c", code, "translate", exported, "--device", "cpu"]
    result = subprocess.run(command, input=SOURCES[0], capture_output=True, encoding="utf-8")
    translation, imported = result.stdout.splitlines()
    assert translation and imported == "False"


def test_both_engines_complete_and_score_alike(exported):
    saved = SavedModel.load(exported)
    sources = saved.tokenizers.source.encode(SOURCES[:4])
    starts = saved.tokenizers.target.encode(["", "Die Frau", "Ein", "Hut " * 40])
    fast, plain = (bare_engine([saved], name, "cpu") for name in ("ct2", "torch"))
    whole = fast.complete(sources, starts)
    assert whole == plain.complete(sources, starts)
    assert [ids[: len(start)] for ids, start in zip(whole, starts, strict=True)] == starts
    ((greedy,),) = plain.search(sources[:1], DecodingConfig(beam=1), [()])
    found, expected = (engine.score(sources[:3], whole[:3]) for engine in (fast, plain))
    assert (whole[0], np.mean(expected[0])) == (greedy.ids, pytest.approx(greedy.score, abs=1e-4))
    assert np.concatenate(found) == pytest.approx(np.concatenate(expected), abs=0.02)


def test_sentences_verbatim_text_and_glossaries_work_on_it(exported):
    lines = [f"{SOURCES[0]} {SOURCES[1]}", "", "The dog sees <b>20417</b> cats at a@b.org."]
    found, expected = (
        Translator.load(exported, engine=engine, glossary={"dog": "Wauwau"}).translate(lines)
        for engine in ("ct2", "torch")
    )
    assert found[:2] == expected[:2]
    assert all(part in found[2] for part in ("Wauwau", "<b>", "20417", "</b>", "a@b.org"))
    long = (INPUTS / "translate" / "long-line.txt").read_text("utf-8").splitlines()
    assert len(Translator.load(exported, engine="ct2").translate(long)) == len(long)


def test_sampling_goes_to_pytorch_unless_ct2_was_asked_for(exported, translator):
    found = Translator.load(exported, device="cpu").translate(SOURCES[:5], temperature=2.0)
    assert found == translator.translate(SOURCES[:5], temperature=2.0)
    with pytest.raises(UserError, match="PyTorch only"):
        Translator.load(exported, engine="ct2").translate(SOURCES[:5], sample=True)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (nudge_weights, "made from other weights"),
        (lambda folder: (folder / "ct2" / "model.bin").write_bytes(b"x"), "damaged"),
        (lambda folder: (folder / "ct2" / "mtrans.json").write_text("[]"), "damaged"),
    ],
)
def test_a_stale_or_damaged_export_is_never_used(copy, spoil, message, caplog):
    spoil(copy)
    assert Translator.load(copy, device="cpu").engine == "torch float32"
    assert message in caplog.text and "mtrans export" in caplog.text
    with pytest.raises(UserError, match=message):
        Translator.load(copy, engine="ct2")


def test_a_wrong_conversion_is_caught_and_the_old_export_kept(copy, monkeypatch):
    def without_bias(spec, norm):
        spec.gamma, spec.beta = norm.weight.detach().numpy(), torch.zeros_like(norm.bias).numpy()

    stamp = (copy / "ct2" / "mtrans.json").read_text()
    monkeypatch.setattr(convert, "_norm", without_bias)
    with pytest.raises(UserError, match="disagrees"):
        mtrans.export(copy, quantize="none")
    assert (copy / "ct2" / "mtrans.json").read_text() == stamp
    assert not list(copy.glob(".*draft"))


def test_a_model_without_its_splits_is_still_checked(copy):
    shutil.rmtree(copy / "splits")
    assert mtrans.export(copy, quantize="none").agreement.sentences == 20


def test_a_shortlist_narrows_the_search_and_keeps_the_result(tmp_path, monkeypatch):
    monkeypatch.setattr("mtrans.conversion.shortlist._FREQUENT", 300)  # of 700
    config = toy_config(tokenizer__vocab_size=700, training__steps=60)
    folder = mtrans.train(config, tmp_path / "model")
    mtrans.export(folder, quantize="none", shortlist=True)
    short, full = (Translator.load(folder, engine=name) for name in ("ct2", "torch"))
    assert short.engine == "ct2 float32 shortlist"
    found, expected = ([best for (best,) in t.n_best(SOURCES, 1, beam=1)] for t in (short, full))
    same = [(a.score, b.score) for a, b in zip(found, expected, strict=True) if a.text == b.text]
    assert len(same) > 50
    assert all(narrow > wide for narrow, wide in same)  # fewer pieces share the probability

    mtrans.train(toy_config(), folder, overwrite=True)
    assert not (folder / "ct2").exists()


def test_only_a_shortlist_that_was_asked_for_lets_lines_affect_each_other(copy):
    def scores(**options):
        found = Translator.load(copy, device="cpu").n_best(SOURCES[:40], 1, **options)
        return [best.score for (best,) in found]

    mtrans.export(copy)
    alone = scores(batch_size=1)  # on some processors, a batch tips the rounding of an int8
    assert scores() == pytest.approx(alone, abs=1e-3)

    # As earlier releases made it by default. This one would leave a single word to write.
    (copy / "ct2" / "vmap.txt").write_text("\t<eos> ▁Frau\n", "utf-8")
    (copy / "ct2" / "mtrans.json").unlink()
    ModelDir(copy).stamp_export(copy / "ct2", sha256(copy / "model.safetensors"))
    assert Translator.load(copy, device="cpu").engine == "ct2 int8"
    assert scores() == pytest.approx(alone, abs=1e-3)


def test_evaluate_says_that_it_scores_the_export(exported, cli):
    status, out, err = cli("evaluate", exported, "--json", "--device", "cpu")
    assert json.loads(out)["val"]["engine"].startswith("ct2 ")
    assert mtrans.evaluate(exported, device="cpu", top_k=2)["val"].engine == "torch float32"
    assert status == 0 and "ct2 float32" in err and json.loads(out)["val"]["bleu"] > 50


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["export", FROZEN, "--quantize", "int4"], "Use int8 or none"),
        (["translate", FROZEN, FROZEN / "splits/val.source", "--engine", "ct2"], "does not exist"),
        (["translate", FROZEN, FROZEN / "splits/val.source", "--engine", "onnx"], "Unknown engine"),
    ],
)
def test_mistakes_are_named(arguments, message, cli):
    status, _, err = cli(*arguments)
    assert status == 2 and message in err


@pytest.mark.parametrize("count", [0, 1, 23, 24, 65, 1000])
def test_batches_cover_everything_once(count):
    parts = [range(count)[batch] for batch in batches(count, most=32, workers=2)]
    assert [i for part in parts for i in part] == list(range(count))
    assert all(0 < len(part) <= 32 for part in parts)


def test_few_batches_are_queued_so_that_ctrl_c_need_not_wait(exported, monkeypatch):
    class Interrupting:
        def result(self):
            raise KeyboardInterrupt

    queued = []
    monkeypatch.setattr(Ct2Engine, "_submit", lambda *_: queued.append(1) or [Interrupting()])
    translator = Translator.load(exported, engine="ct2")
    with pytest.raises(KeyboardInterrupt):
        translator.translate(f"The woman buys {'a hat and ' * (i % 9)}a dog." for i in range(2000))
    assert len(queued) <= 2 * usable_cores() + 1
