"""Every fast way to get gradients agrees with the plain one."""

import pytest
import torch

from mtrans.config.kinds import OBJECTIVES
from mtrans.speed import replaying
from mtrans.speed.kernels import tiles
from mtrans.speed.kernels.functions import (
    Attend,
    DropAndAdd,
    Gate,
    Multiply,
    NormAndBypass,
)
from mtrans.speed.precision import fastest_precision
from mtrans.speed.tape import NoKernel
from mtrans.training.loss import Objective
from tests.steps import PLAIN, assert_agree, gradients, kernels_run


@pytest.fixture
def no_tape(monkeypatch):
    def refuse(*_):
        raise NoKernel

    monkeypatch.setattr(replaying, "record", refuse)


@pytest.fixture(params=["replayed", "through autograd"])
def is_replayed(request):
    if request.param != "replayed":
        request.getfixturevalue("no_tape")
    return request.param == "replayed"


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"model__width": 48, "model__heads": 3},  # not in whole blocks of columns
        {"model__heads": 1, "model__bias": True},
        {"model__positions": "learned", "model__norm": "post", "model__tie": "none"},
        {"training__batching": "padded", "model__positions": "sinusoidal"},
        {"training__softmax_samples": 10**6},  # so many that it takes every piece
        {"model__norm_kind": "rms", "model__activation": "swiglu"},
        {"model__positions": "relative", "model__activation": "gelu"},
        {"model__layout": "albert", "model__encoder_layers": 2},
        {"model__layout": "mobilebert", "model__bottleneck": 16},
        {"model__encoder_attention": "longformer", "training__batching": "padded"},
        {"model__positions": "buckets", "model__encoder_layers": 2, "model__activation": "geglu"},
        {"model__positions": "buckets", "model__heads": 3, "model__head_size": 16},
        {
            "model__positions": "sines_first",
            "model__activation": "silu",
            "model__output_bias": True,
        },
        {"model__norm_kind": "rms", "model__norm_epsilon": 0.1},
        {"model__layout": "decoder-only"},
        {"model__layout": "prefix-lm"},
        {"model__heads": 4},  # heads too narrow for the kernels
    ],
)
def test_cpu_kernels(settings, trainer, is_replayed):
    plain = settings | PLAIN
    assert_agree(trainer(**settings), trainer(**plain))


@pytest.mark.parametrize("samples", [None, 10**6])
def test_t5s_attention_and_a_frozen_output_bias_keep_their_kernels(samples, trainer, is_replayed):
    settings = {
        "change": lambda model: model.output.bias.requires_grad_(False),
        "model__positions": "buckets",
        "model__output_bias": True,
        "training__softmax_samples": samples,
    }
    assert ({"_Computed"} if is_replayed else {"Attend", "FusedLoss"}) <= kernels_run(
        trainer(**settings)
    )
    assert_agree(trainer(**settings), trainer(**settings | PLAIN))


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("settings", [{}, {"training__softmax_samples": 10**6, "model__heads": 4}])
def test_cpu_kernels_in_pre_training(objective, settings, trainer):
    settings = settings | {"training__objective": objective, "data__mono": "unread.txt"}
    assert_agree(fast := trainer(**settings), trainer(**settings | PLAIN))
    assert ({"FusedLoss", "_Sum"} if "model__heads" in settings else {"_Computed"}) <= kernels_run(
        fast
    )


@pytest.mark.parametrize(
    "settings",
    [
        {},
        PLAIN,
        {"model__bias": True, "model__feed_forward": 544},  # more words than a strip has
        {"model__bias": True, "model__feed_forward": 40},  # not in whole blocks of columns
        {"model__encoder_attention": "reformer", "training__batching": "padded"} | PLAIN,
    ],
)
def test_bf16_on_the_cpu(settings, trainer, is_replayed):
    assert_agree(trainer(precision="bf16", **settings), trainer(**settings | PLAIN), tolerance=0.1)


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
        for y in (Multiply.apply(*inputs, "int16"), x @ weight.T)
    )
    for ours, theirs in zip(found, expected, strict=True):
        assert ((ours - theirs) / size**2).norm() < 2e-3 * (theirs / size**2).norm()


def test_int16_products_keep_the_digits_of_a_short_vector_among_long_ones():
    torch.manual_seed(0)
    x, weight = torch.randn(9, 64) * 0.1 ** torch.arange(9)[:, None], torch.randn(32, 64)
    error = Multiply.apply(x, weight, "int16") - x @ weight.T
    assert (error.norm(dim=1) < 1e-3 * (x @ weight.T).norm(dim=1)).all()


@pytest.mark.parametrize("poison", [torch.nan, torch.inf])
def test_int16_products_do_not_hide_a_number_that_is_not_finite(poison):
    x = torch.ones(8, 32)
    x[3, 5] = poison
    assert not Multiply.apply(x, torch.ones(32, 32), "int16").isfinite().all()


def test_int16_on_the_cpu(trainer, is_replayed):
    assert_agree(trainer(precision="int16"), trainer(**PLAIN), tolerance=5e-3)


@pytest.mark.parametrize("rows", [1, 9, 600])
@pytest.mark.parametrize("inner", [64, 1088])  # the larger has more words than a strip
def test_int8_products_are_exact_for_numbers_that_int8_holds(rows, inner):
    torch.manual_seed(0)
    x, weight, grad = (
        torch.randint(-127, 128, s).float() for s in [(rows, inner), (128, inner), (rows, 128)]
    )
    x[:, 0] = grad[:, 0] = weight[:, 0] = weight[0] = 127  # so that every scale is 1
    inputs = x.requires_grad_(), weight.requires_grad_()
    found, expected = (
        (y, *torch.autograd.grad(y, inputs, grad))
        for y in (Multiply.apply(*inputs, "int8"), x @ weight.T)
    )
    torch.testing.assert_close(found[:2], expected[:2], rtol=1e-6, atol=1)
    assert (found[2] - expected[2]).norm() < 2e-3 * expected[2].norm()  # that is in int16


def test_int8_on_the_cpu(trainer, is_replayed):
    settings = {"model__width": 64, "model__feed_forward": 96}  # one matrix does not fit int8
    assert_agree(trainer(precision="int8", **settings), trainer(**settings | PLAIN), tolerance=0.1)
    in_int8, in_int16 = (gradients(trainer(precision=p, **settings))[1] for p in ("int8", "int16"))
    assert (in_int8 - in_int16).norm() > 5e-3 * in_int16.norm()


def test_the_gate_holds_at_extremes():
    x = torch.tensor([-1e4, -90, -1, 0, 1, 90, 1e4, 3.0]).repeat(2, 4).requires_grad_()
    plain = torch.nn.functional.silu(x[:, :16]) * x[:, 16:]
    results = [(y, *torch.autograd.grad(y.sum(), x)) for y in (Gate.apply(x), plain)]
    torch.testing.assert_close(*results)


@pytest.mark.parametrize("settings", [{}, PLAIN])
def test_r_drop_acts_only_on_passes_that_differ(settings, trainer, is_replayed):
    twice = trainer(training__r_drop=2.0, model__dropout=1e-12, **settings)  # alike, both times
    assert_agree(twice, trainer(**settings))
    weak, strong = (
        gradients(trainer(training__r_drop=weight, model__dropout=0.3, **settings))
        for weight in (0.1, 5.0)
    )
    assert weak[0] == strong[0] and (weak[1] - strong[1]).norm() > 0.1 * weak[1].norm()


def test_a_stock_model_runs_on_kernels_and_is_itself_left_plain(trainer, caplog, is_replayed):
    fast = trainer(model__dropout=0.1)
    one_by_one = {"Attend", "NormAndBypass", "DropAndAdd", "Gate", "FusedLoss", "_Sum"}
    assert kernels_run(fast) == ({"_Computed"} if is_replayed else one_by_one)
    assert not any(".speed." in type(each).__module__ for each in fast.model.modules())
    assert kernels_run(trainer(**PLAIN)) == set()
    assert not caplog.text


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"model__attention_dropout": 0.2}, "Heads (attention dropout)"),
        ({"model__layout": "prefix-lm"}, "Heads (a prefix mask)"),
        ({"model__heads": 4}, "Heads (their size is no multiple of 16)"),
    ],
)
def test_attention_with_no_kernel_is_named(settings, reason, trainer, caplog):
    caplog.set_level("INFO", "mtrans")
    assert kernels_run(trainer(**settings)) - {"DropAndAdd"} == {
        "NormAndBypass",
        "Gate",
        "FusedLoss",
        "_Sum",
    }
    assert reason in caplog.text


@pytest.mark.parametrize(
    "key", ["model__attention_dropout", "model__activation_dropout", "model__word_dropout"]
)
@pytest.mark.parametrize("settings", [{}, PLAIN, {"model__positions": "relative"}])
def test_each_kind_of_dropout_acts(key, settings, trainer):
    with_it, without = (gradients(trainer(**{key: rate}, **settings))[1] for rate in (0.5, 0.0))
    assert (with_it - without).norm() > 0.1 * without.norm()


@pytest.mark.parametrize("settings", [{}, PLAIN])
def test_frozen_weights_stay_frozen(settings, trainer):
    def freeze(model):
        model.encoder.requires_grad_(False)

    made = trainer(change=freeze, training__weight_decay=0.1, **settings)
    before = [weight.clone() for weight in made.model.parameters()]
    made.step(1, 1.0)
    for weight, old in zip(made.model.parameters(), before, strict=True):
        assert weight.equal(old) != weight.requires_grad


@pytest.mark.parametrize(
    "call",
    [
        lambda x: Attend.apply(x, x, torch.tensor([[0, 4, 0, 4]]).numpy(), 2, False, None),
        lambda x: Attend.apply(
            x, x.repeat(1, 1, 2), torch.tensor([[0, 9, 0, 4]]).numpy(), 2, False, None
        ),
        lambda x: Multiply.apply(x, torch.ones(32, 64)),
        lambda x: Gate.apply(x[..., :20]),
        lambda x: NormAndBypass.apply(x, torch.ones(16), None, True, 1e-5),
        lambda x: DropAndAdd.apply(x, x[:, :1], 0.1, 1),
    ],
)
def test_a_kernel_refuses_shapes_that_it_would_overrun(call):
    with pytest.raises(ValueError, match="shapes"):
        call(torch.ones(1, 4, 32))


def test_threads_give_the_same_bits_every_time(trainer, is_replayed):
    settings = {"model__dropout": 0.2, "training__softmax_samples": 10}
    first, *others = (gradients(trainer(**settings))[1] for _ in range(4))
    assert all(first.equal(other) for other in others)


@pytest.mark.parametrize("settings", [{}, PLAIN])
def test_accumulation_matches_one_large_batch(settings, trainer):
    assert_agree(trainer(training__batch_tokens=256, training__accumulate=4, **settings), trainer())


@pytest.mark.parametrize(
    "error", [torch.OutOfMemoryError(), RuntimeError("MPS backend out of memory")]
)
def test_running_out_of_memory_splits_the_batch(error, monkeypatch, caplog, trainer):
    def small_device(self, source, target, labels):
        if len(labels) > 4:
            raise error
        return real(self, source, target, labels)

    expected, real = gradients(trainer(**PLAIN)), Objective.forward
    monkeypatch.setattr(Objective, "forward", small_device)
    torch.testing.assert_close(gradients(trainer(**PLAIN)), expected)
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


@pytest.mark.parametrize(
    ("features", "has_tiles", "from_scratch", "in_fine_tuning"),
    [
        ("avx2", False, "int16", "int16"),  # Zen 3
        ("avx2 avxvnni", False, "int16", "int8"),  # Alder Lake
        ("avx2 avx512f", False, "fp32", "fp32"),  # Skylake's Xeons
        ("avx2 avx512f avx512vnni", False, "int16", "int8"),  # Ice Lake
        ("avx2 avx512f avx512vnni avx512bf16", False, "int16", "int8"),  # a Xeon denied its AMX
        ("avx2 avx512f avx512vnni avx512bf16", True, "bf16", "bf16"),
        ("avx2 avx512f avx512vnni avx512bf16 sse4a", False, "bf16", "int8"),  # Zen 4
        ("neon", False, "fp32", "fp32"),
    ],
)
def test_the_precision_goes_by_the_instructions(features, has_tiles, from_scratch, in_fine_tuning):
    found = [fastest_precision(features.split(), has_tiles, each) for each in (False, True)]
    assert found == [from_scratch, in_fine_tuning]
