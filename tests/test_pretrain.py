"""The objectives' batches, and pre-training from the text to a model that translates."""

import shlex
import signal
from itertools import chain

import numpy as np
import pytest

import mtrans
from mtrans import UserError
from mtrans.config import kinds
from mtrans.data.arrays import Corpus
from mtrans.data.batching import IGNORED
from mtrans.store.saved import SavedModel
from mtrans.tokenizers.tokenizer import ids_of_placeholders
from mtrans.training.trainer import Trainer
from mtrans.workflows.prepare import as_prepared_for
from tests.helpers import ROOT, SPECIALS, metrics_of, toy_config, toy_config_file
from tests.steps import TEXT, TOKENIZER

PLACEHOLDERS = [*chain(*ids_of_placeholders(TOKENIZER))]
SENTENCES = sorted(TEXT[i].tolist() for i in range(len(TEXT)))
DEMO = (ROOT / "data" / "demo" / "train.tsv").read_text("utf-8").splitlines()[1:]
HELD_OUT = (ROOT / "data" / "demo" / "test.tsv").read_text("utf-8").splitlines()[1].split("\t")


def source_of(objective, **settings):
    training = toy_config(**{"training__batching": "padded"} | settings).training
    return kinds.objective(objective)(TEXT, TOKENIZER, training)


def epoch_of(batches):
    """Each sentence's source and labels, as the model gets them."""
    epoch, found = batches.epoch, []
    while batches.epoch == epoch:
        source, target, labels = (plan := batches.next()).batch()
        assert plan.target_tokens == (labels != IGNORED).sum()
        for row in range(len(labels)):
            found += [(source[0, row][source[1, row] > 0], labels[row][target[1, row] > 0])]
    return [(source.tolist(), labels.tolist()) for source, labels in found]


def test_masked_hides_as_bert_does():
    batches = source_of("masked")
    found = [pair for _ in range(10) for pair in epoch_of(batches)]
    whole = [[s if y == IGNORED else y for s, y in zip(*pair, strict=True)][:-1] for pair in found]
    assert sorted(whole) == sorted(SENTENCES * 10)
    source, labels = (np.array([*chain(*side)]) for side in zip(*found, strict=True))
    chosen, is_mask = labels != IGNORED, source == PLACEHOLDERS[-1]
    assert chosen.sum() / (10 * len(TEXT.ids)) == pytest.approx(0.15, abs=0.01)
    assert is_mask[chosen].mean() == pytest.approx(0.8, abs=0.02) and not is_mask[~chosen].any()
    assert (source == labels)[chosen].mean() == pytest.approx(0.1, abs=0.02)


@pytest.mark.parametrize("noise", [0.15, 0.5, 0.99])
def test_spans_put_back_give_the_sentence(noise):
    whole, hidden = [], 0
    for source, labels in epoch_of(source_of("spans", training__noise=noise)):
        spans = {}
        for token in labels[:-1]:
            if token in PLACEHOLDERS:
                span = spans[token] = []
            else:
                span.append(token)
        assert [t for t in source if t in spans] == [*spans] == [*PLACEHOLDERS[: len(spans)]]
        assert spans and all(spans.values())
        whole.append([t for token in source[:-1] for t in spans.get(token, [token])])
        assert max(len(source), len(labels)) <= len(whole[-1]) + 1
        hidden += sum(map(len, spans.values()))
    assert sorted(whole) == SENTENCES
    assert hidden / len(TEXT.ids) == pytest.approx(min(noise, 0.95), abs=0.02)


def test_causal_gives_nothing_away():
    found = epoch_of(source_of("causal"))
    assert sorted(found) == sorted(([SPECIALS.end], [*ids, SPECIALS.end]) for ids in SENTENCES)


@pytest.mark.parametrize("objective", ["masked", "spans"])
def test_noise_is_new_each_epoch_and_follows_the_seed(objective):
    first = sorted(epoch_of(batches := source_of(objective)))
    assert first == sorted(epoch_of(source_of(objective)))
    for other in (batches, source_of(objective, training__seed=2)):
        assert sum(pair in first for pair in epoch_of(other)) < len(first) / 4


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("texts")
    german = [line.split("\t")[1] for line in DEMO[:300]]
    odd = ["", "Der " * 200, "Ein \ue000 Hund.", german[0], HELD_OUT[0], HELD_OUT[1].upper()]
    (folder / "a.txt").write_text("\n".join([*german, *odd]), "utf-8")
    (folder / "b.txt").write_text("\n".join(f"Жук {line}" for line in german[:100]), "utf-8")
    (folder / "empty.txt").write_text("\n")
    return [folder / "a.txt", folder / "b.txt"]


def test_the_command_to_go_on_with_keeps_the_users_corpus(texts, cli, tmp_path):
    pairs, config = tmp_path / "my pairs.tsv", toy_config_file(tmp_path, training__steps=2)
    pairs.write_text(
        "".join(f"{line}\t{line[::-1]}\n" for line in texts[0].read_text().splitlines())
    )
    corpus = ["--data", str(pairs), "--from", "en", "--to", "nl", "--set", "data.filter=false"]
    _, out, _ = cli("pretrain", config, *corpus, "--mono", texts[1], "--objective", "spans")
    _, *command = shlex.split(out.partition("Go on with: ")[2])
    assert command == ["train", str(config), *corpus, "--init", "runs/toy-spans"]
    assert cli(*command)[0] == 0


@pytest.mark.parametrize("objective", kinds.OBJECTIVES)
def test_pretrain_then_train(objective, texts, cli, tmp_path):
    config, folder = toy_config_file(tmp_path, training__validate_steps=10), f"runs/toy-{objective}"
    status, out, _ = cli("pretrain", config, "--mono", *texts, "--objective", objective)
    assert status == 0 and out.endswith(f"mtrans train {config} --init {folder}\n")
    first, last = metrics_of(tmp_path / folder, "val_loss")
    assert last["val_loss"] < first["val_loss"] and "val_bleu" not in last
    for command in ("evaluate", "export", "report"):
        status, _, err = cli(command, folder)
        assert status == 2 and "only pre-trained" in err

    before = SavedModel.load(folder)
    assert before.tokenizers.source.can_spell("Жук")
    data = as_prepared_for(before.folder)
    assert data.text["dropped"] == 2 and sum(data.text.values()) == 402
    assert len(Corpus.load(data.folder / "text").target) == data.text["train"]

    rate = "training.lr=1e-9", "--set", "training.muon_lr=1e-9"
    assert cli("train", config, "--init", folder, "--steps", 1, "--set", *rate)[0] == 0
    after = SavedModel.load("runs/toy").require_translation()
    for old, new in zip(*(m.network().parameters() for m in (before, after)), strict=True):
        assert (old - new).abs().max() < 1e-6


def test_a_resumed_run_ends_with_the_same_bytes(texts, tmp_path, monkeypatch):
    def pretrain(name, mono=texts, objective="masked"):
        config = toy_config(training__steps=6, training__head_start=True)
        return mtrans.pretrain(config, tmp_path / name, mono=mono, objective=objective, resume=True)

    def step(self, number, rate):
        if number == 3:
            signal.raise_signal(signal.SIGINT)
        return real(self, number, rate)

    whole, real = pretrain("whole"), Trainer.step
    monkeypatch.setattr(Trainer, "step", step)
    with pytest.raises(KeyboardInterrupt):
        pretrain("broken")
    with pytest.raises(UserError, match="objective was masked"):
        pretrain("broken", objective="spans")
    with pytest.raises(UserError, match="files have changed"):
        pretrain("broken", mono=texts[0])
    weights = [(f / "model.safetensors").read_bytes() for f in (whole, pretrain("broken"))]
    assert weights[0] == weights[1]


@pytest.mark.parametrize(
    ("name", "objective", "setting", "message"),
    [
        ("a.txt", "bert", "model.bias=true", "Use masked, spans, causal"),
        ("empty.txt", "spans", "model.bias=true", "holds no text"),
        ("lost.txt", "spans", "model.bias=true", "lost.txt"),
        ("a.txt", "masked", "model.layout=decoder-only", "needs an encoder"),
        ("a.txt", "spans", "tokenizer.kind=words", "one vocabulary"),
    ],
)
def test_mistakes_are_named(name, objective, setting, message, texts, cli, tmp_path):
    options = "--mono", texts[0].with_name(name), "--objective", objective, "--set", setting
    status, _, err = cli("pretrain", "demo", *options, "--set", "model.tie=target")
    assert status == 2 and message in err and not (tmp_path / "runs").exists()


def test_the_curve_has_more_points_and_the_same_model(tmp_path):
    plain, drawn = (
        mtrans.train(toy_config(training__curve_share=share), tmp_path / str(share))
        for share in (0, 1e-9)
    )
    assert not metrics_of(plain, "sample_bleu")
    assert [line["step"] for line in metrics_of(drawn, "sample_bleu")] == [10, 20]
    assert len({(f / "model.safetensors").read_bytes() for f in (plain, drawn)}) == 1
