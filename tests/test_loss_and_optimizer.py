import copy

import numpy as np
import pytest
import torch

from mtrans.config.schema import TrainingConfig
from mtrans.data.arrays import Sentences
from mtrans.speed.kernels import tiles
from mtrans.speed.kernels.functions import FusedLoss
from mtrans.training.loss import cross_entropy, r_drop_loss
from mtrans.training.muon import orthogonalise
from mtrans.training.sampled_softmax import Sampler
from mtrans.training.schedule import dropout_factor, is_both_ways, rate_factor
from tests.helpers import toy_config
from tests.steps import PLAIN, gradients


def assert_close_in_norm(found, expected, tolerance):
    for ours, theirs in zip(found, expected, strict=True):
        assert (ours - theirs).norm() < tolerance * theirs.norm()


def fused_and_plain(states, weight, offsets, labels, smoothing, r_drop, precision):
    """Each as the loss and its two gradients. With R-Drop, neighbouring states share a label."""
    inputs = states.requires_grad_(), weight.requires_grad_()
    logits = (states.double() @ weight.double().T + offsets.double())[None]
    if r_drop:
        labels = labels[::2].repeat_interleave(2)
        passes = logits[:, ::2], logits[:, 1::2]
        plain = 2 * r_drop_loss(*passes, labels[None, ::2], smoothing, r_drop)
    else:
        plain = cross_entropy(logits, labels[None], smoothing)
    wanted = np.arange(len(labels)), labels.numpy()
    fused = FusedLoss.apply(*inputs, offsets, *wanted, smoothing, r_drop, precision)
    return [(loss, *torch.autograd.grad(3 * loss, inputs)) for loss in (fused, plain)]


@pytest.mark.parametrize(
    ("precision", "amx"),
    sorted({("fp32", False), ("int16", False), ("bf16", False), ("bf16", tiles.HAS_TILES)}),
)
@pytest.mark.parametrize(
    ("tokens", "pieces", "smoothing", "r_drop"),
    [
        (1, 50, 0, 0),
        (385, 256, 0.1, 0),
        (600, 257, 0.1, 1.5),
        (34, 700, 0, 1.5),
        (769, 99, 0.1, 0),
    ],
)
def test_the_fused_loss_matches_the_plain_one(
    tokens, pieces, smoothing, r_drop, precision, amx, monkeypatch
):
    monkeypatch.setattr(tiles, "HAS_TILES", amx)
    torch.manual_seed(0)
    # Numbers that bf16 holds, so that only the logits' gradient is rounded.
    states, weight = torch.randint(-9, 9, (tokens, 32)) / 4, torch.randint(-9, 9, (pieces, 32)) / 16
    offsets = torch.randn(pieces) + 100  # which would overflow, were the largest not taken off
    inputs = states, weight, offsets, torch.randint(pieces, (tokens,)), smoothing, r_drop
    assert_close_in_norm(
        *fused_and_plain(*inputs, precision), 2e-5 if precision == "fp32" else 4e-3
    )


@pytest.mark.parametrize("precision", ["bf16", "int16"])
def test_the_output_kernel_keeps_the_gradient_of_an_unlikely_piece(precision):
    torch.manual_seed(0)
    offsets = torch.tensor([0.0, -15.0]).repeat(150)  # every other piece has about 1e-9
    inputs = torch.randn(300, 32), torch.randn(300, 32) / 16, offsets, torch.zeros(300).long()
    fused, plain = (each[2][1::2] for each in fused_and_plain(*inputs, 0, 0, precision))
    assert_close_in_norm(fused, plain, 2e-2)


def test_the_sampled_softmax_is_right_on_average():
    torch.manual_seed(0)
    logits, labels = torch.randn(1, 8, 400), torch.arange(10, 18)[None]
    sampler = Sampler(Sentences.of([[i] * (400 // i) for i in range(1, 400)]), 400, samples=100)
    losses = []
    for ids, offsets, places in (sampler.draw(labels) for _ in range(200)):
        assert len(ids) < 150
        losses.append(cross_entropy(logits[..., ids] + offsets, places, 0.0))
    expected = cross_entropy(logits, labels, 0.0).item()
    assert torch.stack(losses).mean().item() == pytest.approx(expected, rel=0.01)


def test_a_step_is_torchs_adam_with_clipping(trainer):
    settings = {"training__optimizer": "adam", "training__weight_decay": 0.0, **PLAIN}
    ours = trainer(training__lr=0.02, training__clip_norm=0.01, **settings)
    theirs = trainer(training__clip_norm=None, **settings)
    reference = torch.optim.Adam(theirs.model.parameters(), 0.01, betas=(0.9, 0.98), eps=1e-9)
    for _ in range(3):
        ours.step(1, 0.5)
        gradients(theirs)
        torch.nn.utils.clip_grad_norm_(theirs.model.parameters(), 0.01)
        reference.step()
    torch.testing.assert_close(
        ours.model.state_dict(), theirs.model.state_dict(), atol=1e-4, rtol=0
    )


def test_each_role_has_its_own_rate_and_decay(trainer):
    made = trainer(training__embedding_lr=0.5, training__weight_decay=0.1, **PLAIN)
    layer, (adam, *muons) = made.model.encoder.layers[0], made._step.optimizers
    found = {w: (g["lr"], g["weight_decay"]) for g in adam.param_groups for w in g["params"]}
    assert found[made.model.output.weight] == (0.5, 0.1)
    assert found[layer.residuals[0].norm.weight] == (toy_config().training.lr, 0.0)
    assert layer.feed_forward.widen.weight in {
        w for each in muons for w in each.param_groups[0]["params"]
    }


@pytest.mark.parametrize("shape", [(32, 64), (64, 32), (48, 48)])
def test_muon_comes_near_the_exact_orthogonal_factor(shape):
    torch.manual_seed(0)
    matrices = torch.randn(3, *shape) * torch.tensor([1e-4, 1, 100])[:, None, None]
    left, _, right = torch.linalg.svd(matrices, full_matrices=False)
    found, exact = orthogonalise(matrices), left @ right
    assert torch.cosine_similarity(found.flatten(1), exact.flatten(1)).min() > 0.93
    assert 0.7 < found.norm() / exact.norm() < 1.2


@pytest.mark.parametrize("poison", [float("nan"), float("inf")])
def test_a_gradient_that_is_not_finite_changes_nothing(poison, trainer):
    made = trainer(training__weight_decay=0.1, **PLAIN)
    made.step(1, 0.5)
    before = copy.deepcopy(made.state())
    made.model.encoder.layers[0].feed_forward.widen.weight.register_hook(lambda x: x + poison)
    made.step(2, 0.5)
    assert made.read_tally()[1:] == (1, 1)
    torch.testing.assert_close(made.state() | {"tally": 0}, before | {"tally": 0}, rtol=0, atol=0)


def test_fp16_scales_the_loss_unscales_the_gradients_and_resumes_its_scale(trainer):
    scaled, resumed = (trainer(precision="fp16", training__batch_tokens=64, **PLAIN) for _ in "ab")
    scaled.scaler.load_state_dict(scaled.scaler.state_dict() | {"scale": 2.0**40})
    gradients(scaled)  # which overflows
    resumed.restore(scaled.state())
    assert resumed.scaler.get_scale() == 2.0**39
    resumed.scaler.load_state_dict(resumed.scaler.state_dict() | {"scale": 256.0})
    found, expected = (
        gradients(resumed)[1],
        gradients(trainer(training__batch_tokens=64, **PLAIN))[1],
    )
    assert (found - expected).norm() < 0.02 * expected.norm()


def test_noam_follows_the_papers_formula():
    config = TrainingConfig(steps=20_000, schedule="noam", warmup_steps=4000)
    for step in (1, 1000, 4000, 16_000):
        paper = 512**-0.5 * min(step**-0.5, step * 4000**-1.5)
        assert rate_factor(config, step, step / 20_000) * (512 * 4000) ** -0.5 == pytest.approx(
            paper
        )


@pytest.mark.parametrize("schedule", ["linear", "noam"])
@pytest.mark.parametrize("warmup_steps", [10, 4000])
def test_against_the_clock_every_schedule_rises_and_anneals(schedule, warmup_steps):
    config = TrainingConfig(minutes=1, schedule=schedule, warmup_steps=warmup_steps)
    rates = [rate_factor(config, step, step / 100) for step in range(1, 101)]
    peak = rates.index(max(rates))
    assert rates[0] <= 0.1 < 0.79 < rates[peak] <= 1
    assert rates[peak:] == sorted(rates[peak:], reverse=True)
    assert rates[-1] == 0


def test_dropout_may_come_in_over_the_first_epochs():
    gradual, constant = TrainingConfig(steps=1, dropout_epochs=4), TrainingConfig(steps=1)
    assert [dropout_factor(gradual, epoch) for epoch in (0, 1, 4, 9)] == [0, 0.25, 1, 1]
    assert dropout_factor(constant, 0) == 1


@pytest.mark.parametrize(("epochs", "until"), [(1, 0), (5.9, 0), (8, 0.25), (12, 0.5), (40, 0.5)])
def test_both_ways_leaves_six_epochs_and_its_share_to_one_way(epochs, until):
    config, shares = TrainingConfig(steps=1, both_ways=0.5), np.arange(0.005, 1, 0.01)
    found = [is_both_ways(config, epochs * done, done) for done in shares]
    assert found == list(shares < until)
