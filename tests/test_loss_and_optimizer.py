import copy

import pytest
import torch

from mtrans.config.schema import TrainingConfig
from mtrans.data.arrays import Sentences
from mtrans.model.transformer import Transformer
from mtrans.text.tokenizer import PAD
from mtrans.training.kernels import functions, tiles
from mtrans.training.loss import fused_loss, plain_loss, softmax_gradients
from mtrans.training.muon import orthogonalise
from mtrans.training.optim import LossScale, Optimizer
from mtrans.training.sampled_softmax import Sampler
from mtrans.training.schedule import dropout_factor, rate_factor
from tests.helpers import toy_config


def assert_close_in_norm(found, expected, tolerance):
    for ours, theirs in zip(found, expected, strict=True):
        assert (ours - theirs).norm() < tolerance * theirs.norm()


@pytest.mark.parametrize(("smoothing", "agreement"), [(0.0, 0.0), (0.1, 0.0), (0.1, 1.5)])
@pytest.mark.parametrize(("autocast", "tolerance"), [(False, 1e-5), (True, 2e-2)])
def test_the_fused_loss_matches_the_plain_one(smoothing, agreement, autocast, tolerance):
    torch.manual_seed(0)
    inputs = torch.randn(600, 32).requires_grad_(), (torch.randn(50, 32) / 4).requires_grad_()
    labels = torch.randint(PAD + 1, 50, (600,))
    plain = plain_loss(*inputs, labels, smoothing, agreement)
    with torch.autocast("cpu", enabled=autocast):
        fused = fused_loss(*inputs, labels, smoothing, agreement)
    results = [(loss, *torch.autograd.grad(3 * loss, inputs)) for loss in (fused, plain)]
    assert_close_in_norm(*results, tolerance)


@pytest.mark.parametrize("amx", sorted({False, tiles.HAS_TILES}))
@pytest.mark.parametrize(
    ("tokens", "pieces", "agreement"),
    [(1, 50, 0), (257, 256, 0), (600, 257, 1.5), (34, 700, 1.5), (513, 1024, 0)],
)
def test_the_output_kernel_matches_pytorch(tokens, pieces, agreement, amx, monkeypatch):
    monkeypatch.setattr(tiles, "HAS_TILES", amx)
    torch.manual_seed(0)
    # Numbers that bf16 holds, so that only the logits' gradient is rounded.
    states, weight = torch.randint(-9, 9, (tokens, 32)) / 4, torch.randint(-9, 9, (pieces, 32)) / 16
    offsets = torch.randn(pieces) + 200  # which would overflow, were the largest not taken off
    inputs = states, weight, offsets, torch.randint(pieces, (tokens,)), 0.1, agreement
    assert_close_in_norm(functions.softmax_gradients(*inputs), softmax_gradients(*inputs), 4e-3)


def test_the_sampled_softmax_is_right_on_average():
    torch.manual_seed(0)
    states, weight, labels = torch.randn(8, 16), torch.randn(400, 16) / 4, torch.arange(10, 18)
    sampler = Sampler(Sentences.of([[i] * (400 // i) for i in range(1, 400)]), 400, samples=100)
    losses = []
    for ids, offsets, places in (sampler.draw(labels) for _ in range(200)):
        assert len(ids) < 150
        losses.append(fused_loss(states, weight[ids], places, 0.0, offsets=offsets))
    expected = plain_loss(states, weight, labels, 0.0).item()
    assert torch.stack(losses).mean().item() == pytest.approx(expected, rel=0.01)


def model_with_gradients(size=1.0):
    torch.manual_seed(0)
    model = Transformer(toy_config().model, 20, 20)
    for parameter in model.parameters():
        parameter.grad = size * torch.randn_like(parameter)
    return model


def optimizer_for(model, precision="fp32", **settings):
    optimizer = Optimizer(model, TrainingConfig(steps=1, **settings), precision)
    optimizer.rate_factor.fill_(0.5)
    return optimizer


def test_adam_with_clipping_matches_torchs():
    ours, theirs = model_with_gradients(), model_with_gradients()
    optimizer = optimizer_for(ours, lr=0.02, clip_norm=1.0)
    reference = torch.optim.Adam(theirs.parameters(), 0.01, betas=(0.9, 0.98), eps=1e-9)
    for size in (1.0, 1e-4, 1e-8):
        for mine, other in zip(ours.parameters(), theirs.parameters(), strict=True):
            mine.grad = size * torch.randn_like(mine)
            other.grad = mine.grad.clone()
        optimizer.step()
        torch.nn.utils.clip_grad_norm_(theirs.parameters(), 1.0)
        reference.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


@pytest.mark.parametrize("shape", [(32, 64), (64, 32), (48, 48)])
def test_muon_comes_near_the_exact_orthogonal_factor(shape):
    torch.manual_seed(0)
    matrices = torch.randn(3, *shape) * torch.tensor([1e-4, 1, 100])[:, None, None]
    left, _, right = torch.linalg.svd(matrices, full_matrices=False)
    found, exact = orthogonalise(matrices), left @ right
    assert torch.cosine_similarity(found.flatten(1), exact.flatten(1)).min() > 0.93
    assert 0.7 < found.norm() / exact.norm() < 1.2


@pytest.mark.parametrize("poison", [float("nan"), float("inf")])
def test_a_gradient_that_is_not_finite_changes_nothing(poison):
    model = model_with_gradients()
    optimizer = optimizer_for(model, optimizer="muon", weight_decay=0.1)
    assert optimizer.step()
    before = copy.deepcopy((model.state_dict(), optimizer.state()))
    model.encoder.layers[0].feed_forward.widen.weight.grad[0, 0] = poison
    assert not optimizer.step()
    torch.testing.assert_close((model.state_dict(), optimizer.state()), before, rtol=0, atol=0)


def test_scaled_gradients_give_the_unscaled_update():
    plain, scaled = model_with_gradients(1e-10), model_with_gradients(1e-10 * 2**16)
    optimizer_for(plain, lr=1.0).step()  # so small that Adam's ε makes their size matter
    optimizer_for(scaled, "fp16", lr=1.0).step()
    torch.testing.assert_close(scaled.state_dict(), plain.state_dict())


def test_the_loss_scale_halves_on_overflow_and_doubles_after_a_good_run(monkeypatch):
    monkeypatch.setattr(LossScale, "GROWTH_STEPS", 3)
    scale, powers = LossScale(torch.device("cpu")), []
    for finite in (True, True, False, True, True, True, True):
        scale.update(torch.tensor(finite))
        powers.append(scale.value.log2().item())
    assert powers == [16, 16, 15, 15, 15, 16, 16]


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
