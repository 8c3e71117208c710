"""Pretrained models in our own Transformer, with transformers as the judge."""

import json
import shutil
import socket
from fractions import Fraction
from types import SimpleNamespace

import huggingface_hub
import pytest
import safetensors.torch
import torch

from mtrans import Translator, UserError, distill, evaluate, export, import_model
from mtrans.config.loading import load_config
from mtrans.conversion import marian, t5
from mtrans.conversion.repository import Repository
from mtrans.data.arrays import Corpus
from mtrans.data.prepared import TrainingData
from mtrans.store.saved import SavedModel
from mtrans.tokenizers import vocabulary
from mtrans.translation.attention_maps import attention_maps
from mtrans.translation.engines.pytorch import TorchEngine
from mtrans.workflows.fine_tuning import config_for, network_for
from mtrans.workflows.prepare import prepare_with
from tests.helpers import INPUTS, lines_of
from tests.pretrained import ENGLISH, GERMAN, assert_alike, save_marian, save_t5

MODELS = {
    "t5": save_t5,
    "gated t5": lambda folder: save_t5(folder, gated=True),
    "marian": lambda folder: save_marian(folder, labels=("deu", "fra", "cat")),
    "marian with two vocabularies": lambda folder: save_marian(folder, separate=True),
    "unscaled marian": lambda folder: save_marian(
        folder, scale_embedding=False, activation_function="gelu", init_std=0.2
    ),
}


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    root = tmp_path_factory.mktemp("originals")
    return {name: (root / name, save(root / name)) for name, save in MODELS.items()}


@pytest.fixture
def copy(originals, tmp_path):
    return lambda name: shutil.copytree(originals[name][0], tmp_path / "original")


@pytest.fixture(scope="module")
def t5_small(tmp_path_factory):
    folder = tmp_path_factory.mktemp("real") / "t5-small"
    try:
        return import_model("google-t5/t5-small", folder, source="en", target="de")
    except UserError as error:
        if "Could not download" not in str(error):
            raise
        pytest.skip(str(error))


def change_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize("name", MODELS)
def test_a_random_model_is_the_same_here_and_in_its_export(name, originals, tmp_path):
    folder, theirs = originals[name]
    saved = SavedModel.load(import_model(folder, tmp_path / "m", target="de"))
    long = " ".join(ENGLISH[:25]), " ".join(GERMAN[:25])  # past T5's farthest bucket
    assert_alike(saved, saved.network(), theirs, [*zip(ENGLISH[:3], GERMAN, strict=False), long])
    assert export(saved.path, quantize="none").agreement.error < 1e-4
    tie = {"t5": "all", "marian": "all", "marian with two vocabularies": "target"}.get(name, "none")
    assert (saved.config.model.tie, str(saved.direction)) == (tie, "en to de")


@pytest.mark.parametrize(
    ("name", "label"), [("marian", ">>deu<<"), ("marian with two vocabularies", "")]
)
def test_marians_ids_are_those_of_transformers(name, label, originals, tmp_path):
    from transformers import MarianTokenizer

    theirs = MarianTokenizer.from_pretrained(folder := originals[name][0])
    saved = SavedModel.load(import_model(folder, tmp_path / "m", target="de"))
    ours, prefix = saved.tokenizers, saved.direction.source_prefix
    for source, target in zip(ENGLISH[:20], GERMAN, strict=False):
        expected = theirs(label + source, text_target=target)
        assert [*prefix, *ours.source.encode([source])[0], 0] == expected["input_ids"]
        assert [*ours.target.encode([target])[0], 0] == expected["labels"]
        assert ours.target.decode(expected["labels"][:-1]) == target


@pytest.mark.parametrize(
    ("asked", "label", "code"),
    [
        ("zh", "cmn_Hans", "zh"),
        ("zh_TW", "cmn_Hant", "zh_TW"),
        ("cmn_Hant", "cmn_Hant", "zh-Hant"),
        ("cmn", "cmn", "zh"),
        ("pt-BR", "pob", "pt-BR"),
        (">>pob<<", "pob", "pt-BR"),
        ("pt", "por", "pt"),
        ("pt-PT", "por", "pt-PT"),
        ("sr", "srp_Cyrl", "sr"),
        ("epo", "epo", "eo"),
    ],
)
def test_a_language_finds_its_label_and_keeps_its_code(asked, label, code, copy):
    folder = copy("marian")
    ids = json.loads((folder / "vocab.json").read_text())
    labels = "cmn cmn_Hant cmn_Hans pob por srp_Latn srp_Cyrl epo"
    change_json(
        folder / "vocab.json", **{f">>{s}<<": i for i, s in enumerate(labels.split(), len(ids))}
    )
    change_json(folder / "tokenizer_config.json", source_lang="lat")
    ((source, target, prefix),), _, found = marian.describe(Repository.open(folder), None, asked)
    assert (source, target, found.source.subwords[prefix[0]]) == ("la", code, f">>{label}<<")


@pytest.mark.parametrize("name", ["t5", "marian"])
def test_a_stale_head_stays_out_of_the_embeddings(name, copy, tmp_path, caplog):
    from transformers import AutoModelForSeq2SeqLM

    weights = safetensors.torch.load_file(path := copy(name) / "model.safetensors")
    shared = next(table for key, table in weights.items() if "shared" in key)
    safetensors.torch.save_file(weights | {"lm_head.weight": shared.flip(0)}, path)
    saved = SavedModel.load(import_model(path.parent, tmp_path / "m", target="de"))
    theirs = AutoModelForSeq2SeqLM.from_pretrained(path.parent)
    assert_alike(saved, saved.network(), theirs, list(zip(ENGLISH[:2], GERMAN, strict=False)))
    assert "yet holds another" in caplog.text


@pytest.mark.parametrize(("name", "targets"), [("t5", "de fr"), ("marian", "ca de fr")])
def test_one_folder_holds_all_directions(name, targets, originals, tmp_path):
    whole = SavedModel.load(import_model(originals[name][0], tmp_path / "all"))
    alone = SavedModel.load(import_model(originals[name][0], tmp_path / "fr", target="fr"))
    assert [direction.target for direction in whole.directions] == targets.split()
    assert whole.one(target="fr").direction == alone.direction != whole.one(target="de").direction

    corpora = [{"table": str(tmp_path / "p.tsv"), "languages": ["en", to]} for to in ("de", "nl")]
    (tmp_path / "p.tsv").write_text("".join(map("{}\t{}\n".format, ENGLISH[:40], GERMAN)), "utf-8")
    config = load_config("demo", {"data.train": corpora, "data.target": "de,nl"})
    report = prepare_with(config_for(whole, config), whole.tokenizers, whole.directions, grow=True)
    data = TrainingData.load(report.folder, alone.direction)
    old, new = data.directions
    assert old == whole.one(target="de").direction
    assert [data.tokenizers.source.subwords[i] for i in new.source_prefix] == [">>nl<<"]


def test_a_t5_that_names_no_task_is_asked_in_the_usual_words(copy):
    change_json((folder := copy("gated t5")) / "config.json", task_specific_params=None)
    (direction,), _, tokenizers = t5.describe(Repository.open(folder), None, "deu")
    (expected,) = tokenizers.source.encode(["translate English to German: "])
    assert direction == ("en", "de", expected)


def test_a_new_mark_starts_near_the_one_that_was_written_for_it(originals, tmp_path):
    parent = SavedModel.load(import_model(originals["t5"][0], tmp_path / "m", target="de"))
    grown = vocabulary.grown(parent.tokenizers, parent.direction, ["a"], ["．"])
    config = config_for(parent, load_config("finetune", {"data.train": "pairs.tsv"}))
    corpus = Corpus.of([([5], [5])])
    data = SimpleNamespace(tokenizers=grown, directions=parent.directions, corpus=corpus)
    table = network_for(parent, config, data).output.weight
    nearest = torch.cosine_similarity(table[:-1], table[-1:]).argmax()
    assert [grown.target.subwords[i] for i in (-1, nearest)] == ["．", "."]


def test_the_real_t5_small(t5_small):
    from transformers import AutoTokenizer, T5ForConditionalGeneration

    saved = SavedModel.load(t5_small)
    name, revision, licence = saved.manifest.origin.model_dump().values()
    assert (name, len(revision), licence) == ("google-t5/t5-small", 40, "apache-2.0")
    theirs = T5ForConditionalGeneration.from_pretrained(name, use_kernels=False)
    assert_alike(saved, saved.network(), theirs, list(zip(ENGLISH[:3], GERMAN, strict=False)))
    source, text = saved.tokenizers.source, "Zürich's well-known café opened in 1991!"
    expected = AutoTokenizer.from_pretrained(name)(f"translate English to German: {text}")
    assert [*saved.direction.source_prefix, *source.encode([text])[0], 1] == expected["input_ids"]


def test_verbatim_text_comes_through_the_real_t5_small(t5_small):
    translator = Translator.load(t5_small, device="cpu", glossary={"woman": "Dame"})
    expected = {
        "They met on 5 March 2019.": "5. März 2019",
        "The man has a <b>black</b> dog.": "einen <b>schwarzen</b> Hund",
        "Cannot open %s in {dir}": "%s in {dir}",
        "A young woman sings.": "Eine junge Dame singt.",
        "The room has 20 m² and a * on its door.": "20 m²",
        "It rains. We stay at home.": "Es regnet. Wir bleiben",
        "Please call 北京 tomorrow.": "北京",
        "The doctors work in Austria.": "Die Ärzte arbeiten in Österreich.",
    }
    found = translator.translate([*expected, "After"], beam=1)
    assert [
        part for part, text in zip(expected.values(), found, strict=False) if part not in text
    ] == []
    assert "*" in found[4] and "Veröffentlichung" not in found[-1]


@pytest.mark.parametrize("name", ["t5", "marian"])
def test_the_other_commands_work_on_it(name, originals, cli, tmp_path):
    status, _, message = cli("import", originals[name][0], "--to", "de", "--out", "m")
    assert status == 0 and "licence: not stated" in message and str(tmp_path.parent) not in message
    translator = Translator.load("m", device="cpu")
    lines = [*lines_of("reserved"), "Ask a@b.org for <b>20417</b> ж."]
    *others, last = translator.translate(lines, beam=2)
    assert all(last.count(part) == 1 for part in ("a@b.org", "<b>", "20417", "</b>", "ж"))
    assert "⁇" not in "".join(others)
    assert evaluate("m", data=INPUTS / "corpus" / "pairs.csv", beam=1)["pairs.csv"].chrf.value < 50
    (drawn,) = attention_maps(SavedModel.load("m"), translator, ENGLISH[:1], beam=1)
    assert torch.tensor(drawn.weights).shape == (2, len(drawn.target), len(drawn.source))
    with pytest.raises(UserError, match="`mtrans evaluate` and --data"):
        evaluate("m")
    with pytest.raises(UserError, match="no corpus of its own"):
        distill("m", "student")


def test_old_weights_in_half_precision_and_a_card(copy, tmp_path):
    folder = copy("marian")
    expected = SavedModel.load(import_model(folder, tmp_path / "a", target="ca")).network()
    weights = safetensors.torch.load_file(folder / "model.safetensors")
    torch.save({name: t.half() for name, t in weights.items()}, folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    (folder / "README.md").write_bytes(
        b"---\r\ntags:\r\n- translation\r\nlicense: cc-by-4.0\r\n---\r\n"
    )
    saved = SavedModel.load(import_model(folder, tmp_path / "b", target="ca"))
    torch.testing.assert_close(
        saved.network().state_dict(), expected.state_dict(), atol=2e-3, rtol=0
    )
    assert str(saved.manifest.origin) == "original (licence: cc-by-4.0)"
    source = saved.tokenizers.source
    assert [source.subwords[i] for i in saved.direction.source_prefix] == [">>cat<<"]


def test_a_model_of_many_sources_must_be_told_which(copy, tmp_path):
    folder = copy("unscaled marian")
    change_json(folder / "tokenizer_config.json", source_lang="mul", target_lang="eng")
    for source, message in [(None, "does not say"), ("xx", "xx is not a language code")]:
        with pytest.raises(UserError, match=message):
            import_model(folder, tmp_path / "m", source=source)
    (folder / "README.md").write_text("---\nlanguage: [ca, no, mul, en]\n---\n")
    with pytest.raises(UserError, match=r"from fi\. Give --from one of: ca, no, en"):
        import_model(folder, tmp_path / "m", source="fi")
    saved = SavedModel.load(import_model(folder, tmp_path / "m", source="no"))
    assert str(saved.direction) == "no to en"


def cut_short(name):
    return lambda folder: (folder / name).write_bytes((folder / name).read_bytes()[:-501])


def configured(**changes):
    return lambda folder: change_json(folder / "config.json", **changes)


def with_an_object(folder):
    (folder / "model.safetensors").unlink()
    torch.save({"shared.weight": Fraction(1, 2)}, folder / "pytorch_model.bin")


@pytest.mark.parametrize(
    ("name", "options", "spoil", "message"),
    [
        ("t5", "--from de --to en", None, "translates en to de, en to fr. Choose"),
        ("marian", "--to de,xx", None, "to xx. Give --to one of: cat, deu, fra"),
        ("t5", "--to de,es", None, "translates en to de, en to fr. Choose"),
        ("marian", "--to xx", None, "cannot translate to xx"),
        ("marian", "--from fr --to de", None, "cannot translate from fr"),
        ("unscaled marian", "--to fr", None, "Give --to one of: de"),
        ("t5", "--to de", configured(model_type="m2m_100"), "m2m_100. mtrans imports Marian"),
        ("t5", "--to es", configured(task_specific_params=None), "en to fr, en to ro. Choose"),
        ("t5", "--to de", configured(relative_attention_max_distance=64), "cannot import"),
        ("t5", "--to de", configured(num_layers=3), "lacks 'encoder.block.2"),
        ("t5", "--to de", configured(d_ff=64), "do not fit"),
        ("marian", "--to de", configured(normalize_before=True), "cannot import"),
        ("t5", "--to de", cut_short("model.safetensors"), "model.safetensors is cut short"),
        ("t5", "--to de", cut_short("spiece.model"), "spiece.model is cut short"),
        ("marian", "--to de", cut_short("vocab.json"), "vocab.json is cut short"),
        ("marian", "--to de", lambda folder: (folder / "target.spm").unlink(), "no target.spm"),
        ("t5", "--to de", lambda f: (f / "model.safetensors").unlink(), "no model.safetensors"),
        ("t5", "--to de", with_an_object, "something other than weights"),
        ("t5", "--to de", shutil.rmtree, "neither a folder nor a name"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(
    name, options, spoil, message, copy, cli, tmp_path
):
    folder = copy(name)
    if spoil:
        spoil(folder)
    status, _, error = cli("import", folder, *options.split(), "--out", "runs/m")
    assert status == 2 and message in error and not (tmp_path / "runs").exists()


def test_a_folder_in_use_is_left_alone(copy):
    with pytest.raises(UserError, match="already exists"):
        import_model(folder := copy("t5"), folder, target="de")


def test_no_network(monkeypatch, tmp_path):
    real = huggingface_hub.snapshot_download
    with socket.socket() as deaf:  # it has a port, but does not listen
        deaf.bind(("127.0.0.1", 0))
        elsewhere = {"endpoint": f"http://127.0.0.1:{deaf.getsockname()[1]}", "cache_dir": tmp_path}
        monkeypatch.setattr(
            huggingface_hub, "snapshot_download", lambda *a, **k: real(*a, **k, **elsewhere)
        )
        with pytest.raises(UserError, match=r"Could not download some/model .*give their folder"):
            import_model("some/model", tmp_path / "m")
    assert not (tmp_path / "m").exists()


def test_a_vocabulary_serves_each_direction_of_its_model(originals, tmp_path):
    german, french = (
        SavedModel.load(import_model(originals["marian"][0], tmp_path / target, target=target))
        for target in ("de", "fr")
    )
    assert german.manifest.tokenizer_sha256 == french.manifest.tokenizer_sha256
    assert german.direction.source_prefix != french.direction.source_prefix
    own = german.tokenizers, french.direction, german.config.decoding, 200
    turned = Translator(TorchEngine.load([german], "cpu"), *own)
    assert turned.n_best(ENGLISH[:1], 1) == Translator.load(french.path).n_best(ENGLISH[:1], 1)
