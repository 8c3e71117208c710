"""Every fast way to get gradients agrees with the plain one."""

import numpy as np
import pytest
import torch

from mtrans.data.arrays import Corpus
from mtrans.model.attention import Heads
from mtrans.model.transformer import Transformer
from mtrans.training.backends.cpu import Kernels
from mtrans.training.backends.cuda import use_fused_attention
from mtrans.training.backends.eager import Eager
from mtrans.training.kernels import tiles
from mtrans.training.kernels.functions import DropAndAdd, Gate, Multiply, MultiplyIntegers
from mtrans.training.runtime import Runtime
from mtrans.training.step import Stepper
from tests.helpers import toy_config

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
_random = np.random.default_rng(0)
LENGTHS = [(1, 1), (15, 15), (16, 16), (60, 2), (2, 60), *_random.integers(1, 40, (35, 2))]
CORPUS = Corpus.of([[_random.integers(4, 50, n).tolist() for n in pair] for pair in LENGTHS])
PLAIN = {"training__kernels": False}


@pytest.fixture(autouse=True)
def three_threads(monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)


def stepper(device="cpu", precision="fp32", **overrides):
    config = toy_config(**{"model__dropout": 0.0, "training__batch_tokens": 1024} | overrides)
    torch.manual_seed(0)
    model = Transformer(config.model, 50, 50)
    for parameter in model.parameters():  # so that biases and gains are not 0 and 1
        parameter.data += 0.1 * torch.randn_like(parameter)
    return Stepper(model, CORPUS, config, Runtime(torch.device(device)), precision)


def gradients(stepper):
    stepper.step(1, rate_factor=0.0)
    flat = torch.cat([parameter.grad.flatten() for parameter in stepper.model.parameters()])
    return stepper.read_tally()[0], flat.cpu()


def assert_agree(fast, plain, tolerance=1e-5):
    (loss, found), (expected_loss, expected) = gradients(fast), gradients(plain)
    assert loss == pytest.approx(expected_loss, rel=tolerance)
    assert (found - expected).norm() < tolerance * expected.norm()


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"model__heads": 1, "model__bias": True},
        {"model__positions": "learned", "model__norm": "post", "model__tie": "none"},
        {"training__batching": "padded", "model__positions": "sinusoidal"},
        {"training__softmax_samples": 10**6},  # so many that it takes every piece
        {"model__norm_kind": "rms", "model__activation": "swiglu"},
        {"model__positions": "relative", "model__activation": "gelu"},
        {"model__layout": "albert", "model__encoder_layers": 2},
        {"model__layout": "mobilebert", "model__bottleneck": 16},
        {"model__encoder_attention": "longformer", "training__batching": "padded"},
        {"model__heads": 4},  # heads too narrow for the kernels
    ],
)
def test_cpu_kernels(settings):
    plain = settings | PLAIN | {"training__softmax_samples": None}
    assert_agree(stepper(**settings), stepper(**plain))


@pytest.mark.parametrize(
    "settings",
    [
        {},
        PLAIN,
        {"model__bias": True, "model__feed_forward": 40},  # not in whole blocks of columns
        {"model__encoder_attention": "reformer", "training__batching": "padded"} | PLAIN,
    ],
)
def test_bf16_on_the_cpu(settings):
    assert_agree(stepper(precision="bf16", **settings), stepper(**settings | PLAIN), tolerance=0.1)


@pytest.mark.parametrize("amx", sorted({False, tiles.HAS_TILES}))
@pytest.mark.parametrize("rows", [1, 5, 6, 7, 32, 33, 257, 600])
def test_bf16_products_are_exact_for_numbers_that_bf16_holds(rows, amx, monkeypatch):
    monkeypatch.setattr(tiles, "HAS_TILES", amx)
    x, weight, grad = (
        torch.randint(-99, 99, s).float() for s in [(rows, 96), (544, 96), (rows, 544)]
    )
    inputs = x.requires_grad_(), weight.requires_grad_()
    results = [
        (y, *torch.autograd.grad(y, inputs, grad)) for y in (Multiply.apply(*inputs), x @ weight.T)
    ]
    torch.testing.assert_close(*results, rtol=0, atol=0)


@pytest.mark.parametrize("rows", [1, 5, 7, 33, 600])
@pytest.mark.parametrize("size", [1e-12, 1.0, 1e6])
def test_int16_products_keep_three_digits_at_any_scale(rows, size):
    torch.manual_seed(0)
    x, weight, grad = (size * torch.randn(s) for s in [(rows, 96), (544, 96), (rows, 544)])
    x[0], weight[0] = size, size  # the largest product that their lengths allow
    inputs = x.requires_grad_(), weight.requires_grad_()
    found, expected = (
        (y, *torch.autograd.grad(y, inputs, grad))
        for y in (MultiplyIntegers.apply(*inputs), x @ weight.T)
    )
    for ours, theirs in zip(found, expected, strict=True):
        assert ((ours - theirs) / size**2).norm() < 2e-3 * (theirs / size**2).norm()


@pytest.mark.parametrize("poison", [torch.nan, torch.inf])
def test_int16_products_do_not_hide_a_number_that_is_not_finite(poison):
    x = torch.ones(8, 32)
    x[3, 5] = poison
    assert not MultiplyIntegers.apply(x, torch.ones(32, 32)).isfinite().all()


def test_int16_on_the_cpu():
    assert_agree(stepper(precision="int16"), stepper(**PLAIN), tolerance=5e-3)


def test_the_gate_holds_at_extremes():
    x = torch.tensor([-1e4, -90, -1, 0, 1, 90, 1e4, 3.0]).repeat(2, 4).requires_grad_()
    plain = torch.nn.functional.silu(x[:, :16]) * x[:, 16:]
    results = [(y, *torch.autograd.grad(y.sum(), x)) for y in (Gate.apply(x), plain)]
    torch.testing.assert_close(*results)


@pytest.mark.parametrize("settings", [{}, PLAIN])
def test_agreement_acts_only_on_passes_that_differ(settings):
    twice, once = (stepper(training__agreement=weight, **settings) for weight in (2.0, 0.0))
    twice._dropout = 1e-12  # so that it takes two passes, which come out the same
    assert_agree(twice, once)
    weak, strong = (
        gradients(stepper(training__agreement=weight, model__dropout=0.3, **settings))
        for weight in (0.1, 5.0)
    )
    assert weak[0] == strong[0] and (weak[1] - strong[1]).norm() > 0.1 * weak[1].norm()


def test_the_kernels_are_used_unless_the_model_has_been_edited(monkeypatch, caplog):
    assert type(stepper()._backend) is Kernels
    real = Heads.attend
    monkeypatch.setattr(
        Heads, "attend", lambda self, queries, *rest: real(self, 2 * queries, *rest)
    )
    assert_agree(stepper(), stepper(**PLAIN))
    assert "trains without them" in caplog.text


def test_threads_give_the_same_bits_every_time():
    settings = {"model__dropout": 0.2, "training__softmax_samples": 10}
    first, *others = (gradients(stepper(**settings))[1] for _ in range(4))
    assert all(first.equal(other) for other in others)


def test_fused_attention():
    use_fused_attention((fast := stepper(**PLAIN)).model)
    assert_agree(fast, stepper(**PLAIN))


@pytest.mark.parametrize("settings", [{}, PLAIN])
def test_accumulation_matches_one_large_batch(settings):
    assert_agree(stepper(training__batch_tokens=256, training__accumulate=4, **settings), stepper())


def test_running_out_of_memory_splits_the_batch(monkeypatch, caplog):
    def small_device(self, source, target, labels):
        if len(labels) > 4:
            raise torch.OutOfMemoryError
        return self.replica(source, target, labels)

    expected = gradients(stepper(**PLAIN))
    monkeypatch.setattr(Eager, "loss", small_device)
    torch.testing.assert_close(gradients(stepper(**PLAIN)), expected)
    assert "4 parts" in caplog.text


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_cheap_dropout_behaves_as_torchs(rate):
    x, bypass = torch.ones(400, 256).requires_grad_(), torch.full((400, 256), 2.0).requires_grad_()
    out = DropAndAdd.apply(x, bypass, rate, 1)
    mask = (out - bypass).detach()
    torch.testing.assert_close(mask.unique(), torch.dropout(x, rate, True).unique())
    assert (mask == 0).float().mean() == pytest.approx(rate, abs=0.005)
    torch.testing.assert_close(torch.autograd.grad(out.sum(), (x, bypass)), (mask, x))
    others = [mask.roll(1, 0), mask.roll(1, 1), DropAndAdd.apply(x, None, rate, 2).detach()]
    correlations = torch.corrcoef(torch.stack([mask, *others]).flatten(1))[0, 1:]
    assert correlations.abs().max() < 0.015


@needs_cuda
@pytest.mark.parametrize("graph", [False, True])
@pytest.mark.parametrize(
    ("precision", "tolerance"), [("fp32", 1e-3), ("bf16", 0.1), ("fp16", 0.05)]
)
def test_cuda(graph, precision, tolerance):
    fast, plain = stepper("cuda", precision, training__cuda_graph=graph), stepper(**PLAIN)
    if fast.optimizer.loss_scale:
        fast.optimizer.loss_scale.value.fill_(256)  # or the first steps overflow, as they should
    for _ in range(3):  # the later batches are replayed
        assert_agree(fast, plain, tolerance)


@needs_cuda
@pytest.mark.parametrize("graph", [False, True])
def test_a_cuda_step_never_waits_for_the_device(graph):
    fast = stepper("cuda", "fp16", training__cuda_graph=graph, model__dropout=0.1)
    fast.step(1, 0.1)
    torch.cuda.set_sync_debug_mode("error")
    try:
        assert fast.step(2, 0.1) > 0
    finally:
        torch.cuda.set_sync_debug_mode("default")


@needs_cuda
def test_a_full_gpu_splits_the_batch(caplog):
    large = stepper("cuda", training__batch_tokens=2**18, model__feed_forward=1024)  # 1 GB a layer
    torch.cuda.set_per_process_memory_fraction(2**30 / torch.cuda.mem_get_info()[1])
    try:
        assert gradients(large)[1].isfinite().all()
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert "Out of memory" in caplog.text
