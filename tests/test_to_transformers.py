"""`export --format transformers`, with transformers as the judge."""

import shutil

import pytest
import torch

from mtrans import UserError, export, files, import_model
from mtrans.config.checking import changed
from mtrans.model.transformer import Transformer
from mtrans.store.saved import SavedModel
from mtrans.store.tensors import save_tensors, weights_of
from mtrans.tokenizers import vocabulary
from mtrans.translation.engines.pytorch import source_rows
from tests.helpers import FROZEN
from tests.pretrained import GERMAN, assert_alike, save_marian, save_t5

MARIAN = {"positions": "sinusoidal", "norm": "post", "norm_kind": "layer", "activation": "relu"}
T5 = {"positions": "buckets", "norm": "pre", "norm_kind": "rms", "bias": False}
SMALL = {"width": 32, "feed_forward": 16, "encoder_layers": 2, "decoder_layers": 1}
TO = "--format transformers --out out"
NEW = "Ža, m² … <ŽŽ？"


def remade(path, tokenizers=None, **settings):
    """With random weights, as if it had been trained so."""
    torch.manual_seed(1)
    saved = SavedModel.load(path)
    tokenizers = tokenizers or saved.tokenizers
    model = changed(saved.config.model, "test", **SMALL | settings)
    weights = weights_of(Transformer(model, *tokenizers.sizes))
    for name, weight in weights.items():  # large biases would drown the input
        weight.data = torch.randn_like(weight) * (
            0.03 if "bias" in name else 0.3 ** (weight.dim() - 1)
        )
    save_tensors(saved.folder.weights, weights)
    files.write_contents(saved.folder.tokenizer, contents := vocabulary.contents(tokenizers))
    saved.folder.write_config(saved.config.model_copy(update={"model": model}))
    update = {"tokenizer_sha256": files.sha256_of_contents(contents)}
    saved.folder.write_manifest(saved.manifest.model_copy(update=update))
    return SavedModel.load(path)


def assert_exported_alike(saved, out, texts):
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    prefix = export(saved.path, format="transformers", out=out).prefix
    theirs, loading = AutoModelForSeq2SeqLM.from_pretrained(out, output_loading_info=True)
    assert not any(loading.values())
    assert_alike(saved, saved.network(), theirs, list(zip(texts, GERMAN, strict=False)), own=True)

    cutter = AutoTokenizer.from_pretrained(out)
    source, target = saved.tokenizers.source, saved.tokenizers.target
    start, end = saved.tokenizers.specials[2:]
    for text, ids, written in zip(texts, source.encode(texts), target.encode(texts), strict=True):
        assert cutter(prefix + text)["input_ids"] == [*saved.direction.source_prefix, *ids, end]
        if saved.tokenizers.specials.unknown not in written:
            found = cutter.decode([start, *written, end], skip_special_tokens=True)
            assert found == target.decode(written)

    again = SavedModel.load(import_model(out, out.with_name("again"), target="de"))
    assert (again.direction, again.tokenizers.sizes) == (saved.direction, saved.tokenizers.sizes)
    rows = source_rows(source.encode(texts), saved.tokenizers.specials, torch.device("cpu"))
    last = torch.tensor([start] * len(texts))
    logits = (net.step(last, net.encode(rows)) for net in (again.network(), saved.network()))
    torch.testing.assert_close(*logits, atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    "save",
    [
        save_t5,
        lambda folder: save_t5(folder, gated=True),
        lambda folder: save_marian(folder, labels=("deu", "fra")),
        lambda folder: save_marian(folder, separate=True),
    ],
    ids=["t5", "flan", "labels", "two vocabularies"],
)
def test_a_fine_tuned_model(save, tmp_path):
    save(tmp_path / "original")
    parent = SavedModel.load(import_model(tmp_path / "original", tmp_path / "m", target="de"))
    grown = vocabulary.grown(parent.tokenizers, parent.direction, [NEW], [NEW])
    assert_exported_alike(remade(parent.path, grown), tmp_path / "out", ["a dog", NEW])


@pytest.mark.parametrize(
    "settings",
    [
        MARIAN | {"tie": "none", "bias": False},
        MARIAN | {"tie": "all", "bias": True, "activation": "gelu"},
        T5 | {"tie": "target", "activation": "swiglu"},
    ],
)
def test_a_model_that_was_trained_here(settings, tmp_path):
    saved = remade(shutil.copytree(FROZEN, tmp_path / "m"), **settings)
    assert_exported_alike(saved, tmp_path / "out", ["A dog.", "A man sees a dog."])


@pytest.mark.parametrize(
    ("settings", "options", "message"),
    [
        (MARIAN | {"norm": "pre"}, TO, "Marian is the nearer, but cannot express model.norm=pre"),
        (T5 | {"positions": "rotary"}, TO, "T5 is the nearer, but cannot express model.positions"),
        (MARIAN | {"layout": "albert"}, TO, "model.layout=albert (it has plain)"),
        (MARIAN, f"{TO} --quantize int8", "float32"),
        (MARIAN, "--format transformers --out m", "m already exists"),
        (MARIAN, "--format onnx", "Use ct2 or transformers"),
        (MARIAN, "--out out", "--out is for --format transformers"),
        (MARIAN, "--format transformers", "needs --out"),
    ],
)
def test_what_does_not_fit_is_named(settings, options, message, cli, tmp_path):
    remade(shutil.copytree(FROZEN, tmp_path / "m"), **settings)
    status, _, error = cli("export", "m", *options.split())
    assert status == 2 and message in error and not (tmp_path / "out").exists()


def test_edited_code_is_refused(tmp_path):
    saved = remade(shutil.copytree(FROZEN, tmp_path / "m"), **MARIAN)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(UserError, match="FeedForward"):
        patch.setenv("MTRANS_OTHER_CODE", "1")
        patch.setattr("mtrans.model.layers.FeedForward.activate", lambda _, x: x.tanh())
        export(saved.path, format="transformers", out=tmp_path / "out")
    assert not (tmp_path / "out").exists()
