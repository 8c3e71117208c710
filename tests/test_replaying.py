"""A recorded step: which models have one, its dropout, and its threads."""

import pytest
import torch
from torch import nn

from mtrans.speed import replaying
from tests.steps import PLAIN, assert_agree, gradients, kernels_run

NOISY = {
    "model__dropout": 0.2,
    "model__word_dropout": 0.1,
    "model__activation_dropout": 0.1,
    "training__clip_norm": None,
}


@pytest.mark.parametrize(
    "settings",
    [
        {"model__encoder_layers": 3, "model__decoder_layers": 2},
        {"model__norm": "post", "model__positions": "sinusoidal", "model__activation": "relu"},
        {"model__positions": "sines_first", "model__activation": "silu", "model__bias": True},
        {"model__positions": "buckets", "model__norm_kind": "rms", "model__decoder_layers": 2},
        {"model__positions": "learned", "model__tie": "target", "training__batching": "padded"},
    ],
)
def test_the_recipes_and_the_imported_kinds_are_replayed(settings, trainer, monkeypatch):
    monkeypatch.setattr(replaying, "_CHUNK_TOKENS", 100)  # so that a thread has several
    assert kernels_run(trainer(**settings)) == {"_Computed"}
    assert_agree(trainer(**settings), trainer(**settings | PLAIN))


def share_a_layer(model):
    model.encoder.layers.append(model.encoder.layers[0])


def drop_a_block(model):
    model.decoder.layers[0].feed_forward = nn.Identity()


def drop_a_norm(model):
    model.encoder.layers[0].residuals[0].norm = nn.Identity()


def drop_a_map(model):
    model.encoder.layers[0].self_attention.query = nn.Identity()


def keep_a_row_still(model):
    model.encoder.embedding.padding_idx = 7


def transpose_in_memory(model):
    weight = model.encoder.layers[0].self_attention.query.weight
    weight.data = weight.data.T


@pytest.mark.parametrize(
    "change",
    [share_a_layer, drop_a_block, drop_a_norm, drop_a_map, keep_a_row_still, transpose_in_memory],
)
def test_stock_parts_put_together_otherwise_train_as_written(change, trainer):
    assert_agree(trainer(change=change), trainer(change=change, **PLAIN))


@pytest.mark.parametrize("r_drop", [0.0, 1.0])
def test_sixteen_threads_agree_with_one_even_in_their_noise(r_drop, trainer, monkeypatch):
    def on(threads):
        monkeypatch.setattr(torch, "get_num_threads", lambda: threads)
        sizes = {"training__batch_tokens": 2048, "training__softmax_samples": 10}
        made = trainer(training__r_drop=r_drop, **NOISY, **sizes)
        assert made._step.objective.count == threads
        return made

    assert_agree(on(16), on(1))


def test_more_threads_than_sentences(trainer, monkeypatch):
    monkeypatch.setattr(replaying, "_FEWEST_TOKENS", 1)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 16)
    assert_agree(trainer(training__batch_tokens=64), trainer(training__batch_tokens=64, **PLAIN))


@pytest.mark.parametrize("norm", ["pre", "post"])
def test_the_backward_pass_has_the_forward_ones_dropout(norm, trainer):
    """A step's seed fixes its noise, so a move along the gradient changes the loss as it says."""

    def moved(distance):
        made = trainer(model__norm=norm, **NOISY)
        weights = list(made.model.parameters())
        place = nn.utils.parameters_to_vector(weights) + distance * gradient / gradient.norm()
        nn.utils.vector_to_parameters(place, weights)
        return gradients(made)[0]

    gradient = gradients(trainer(model__norm=norm, **NOISY))[1]
    assert (moved(0.01) - moved(-0.01)) / 0.02 == pytest.approx(gradient.norm().item(), rel=2e-3)


def test_an_id_beyond_the_table_is_an_error_and_no_stray_read(trainer):
    def shrink(model):
        model.encoder.embedding = nn.Embedding(20, 32)

    with pytest.raises(IndexError):
        gradients(trainer(change=shrink))
