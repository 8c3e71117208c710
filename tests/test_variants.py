"""Each variant against its own definition, and all of them through the product."""

import math

import pytest
import torch
import torch.nn.functional as F

import mtrans
from mtrans import Translator, UserError, load_config
from mtrans.config import kinds, strict_yaml
from mtrans.config.loading import BUNDLED
from mtrans.config.schema import ModelConfig
from mtrans.model.layers import feed_forward, self_attention
from mtrans.model.masks import Mask
from mtrans.model.transformer import Transformer
from mtrans.model.variants.reformer import OWN_SCORE
from mtrans.model.variants.relative import FARTHEST, RelativeHeads
from mtrans.model.variants.rms_norm import RmsNorm
from tests.helpers import FROZEN, metrics_of, toy_config

LONG_KINDS = [name for name in kinds.KINDS["encoder_attention"] if name != "full"]
VARIANTS = sorted(path.stem for path in (BUNDLED / "variants").glob("*.yaml"))
SETTINGS = [
    {"window": 4, "global_tokens": 2, "random_blocks": 2, "hash_rounds": 3},
    {"window": 3, "global_tokens": 0, "random_blocks": 0, "hash_rounds": 1, "hash_buckets": 2},
]


def attention_of(kind, **settings):
    torch.manual_seed(0)
    return self_attention(ModelConfig(width=16, heads=2, **settings), kind)


def mask_of(*lengths):
    segments = (torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]).long()
    return Mask(segments, segments)


def dense_weights(kind, heads, q, k):
    """(H, S, S), not yet summing to 1, written pair by pair from the kind's definition."""
    count, length, size = q.shape
    if kind == "linear":
        return (F.elu(q) + 1) @ (F.elu(k) + 1).mT
    w, places = heads.window, range(length)
    times_seen = torch.zeros(count, length, length, dtype=q.dtype)
    if kind == "reformer":
        k = F.normalize(k, dim=-1)
    for h in range(count):
        if kind == "reformer":
            for directions in heads.directions:
                bucket = (k[h] @ directions[h]).argmax(1).tolist()
                order = sorted(places, key=bucket.__getitem__)
                block = [order.index(i) // w for i in places]
                sees = [
                    [bucket[i] == bucket[j] and block[i] - block[j] in (0, 1) for j in places]
                    for i in places
                ]
                times_seen[h] += torch.tensor(sees)
            continue
        if kind == "bigbird":
            blocks = math.ceil(length / w)
            random = (heads.draws(blocks)[h] * blocks).long().tolist()
        for i in places:
            for j in places:
                if kind == "longformer":
                    sees = abs(i - j) <= w
                else:
                    sees = abs(i // w - j // w) <= 1 or j // w in random[i // w]
                times_seen[h, i, j] = sees or min(i, j) < heads.global_tokens
    scores = q @ k.mT / math.sqrt(size)
    if kind == "reformer":
        scores = scores.masked_fill(torch.eye(length, dtype=torch.bool), OWN_SCORE)
    return torch.softmax(scores + times_seen.log(), dim=-1)


@pytest.mark.parametrize("length", [1, 5, 12, 37])
@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize("kind", LONG_KINDS)
def test_a_long_input_kind_matches_its_dense_definition(kind, settings, length):
    heads = attention_of(kind, **settings).heads
    inputs = [torch.randn(1, 2, length, 8, requires_grad=True) for _ in range(3)]
    q, k, v = inputs
    weights = dense_weights(kind, heads, q[0], k[0])
    expected = (weights / weights.sum(-1, keepdim=True)) @ v
    found, probe = heads.attend(q, k, v, mask_of(length)), torch.randn_like(v)
    torch.testing.assert_close(found, expected)
    gradients = (torch.autograd.grad(result, inputs, probe) for result in (found, expected))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize("kind", LONG_KINDS)
def test_padding_and_other_sentences_change_nothing(kind, settings):
    attention, lengths = attention_of(kind, **settings), (1, 7, 20, 45)
    x = torch.randn(4, 45, 16, requires_grad=True)
    together = attention(x, mask_of(*lengths), None)
    assert torch.autograd.grad(together.sum(), x)[0].isfinite().all()
    for row, length in enumerate(lengths):
        alone = attention(x[row : row + 1, :length], mask_of(length), None)
        torch.testing.assert_close(together[row, :length], alone[0])


@pytest.mark.parametrize("kind", LONG_KINDS)
def test_no_full_score_matrix_is_made(kind):
    length, sizes = 2048, []

    class Watch(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, arguments=(), keywords=None):
            if isinstance(result := function(*arguments, **keywords or {}), torch.Tensor):
                sizes.append(result.numel())
            return result

    with Watch():
        attention_of(kind)(torch.randn(1, length, 16), mask_of(length), None)
    assert length < max(sizes) < length**2 / 4


def test_relative_positions_follow_shaws_formula():
    torch.manual_seed(0)
    heads, length = RelativeHeads(1, 4, dropout=0.0), FARTHEST + 4
    q, k, v = torch.randn(3, length, 4)
    found = heads.attend(q[None, None], k[None, None], v[None, None], None)[0, 0]
    for i in range(length):
        rows = [max(-FARTHEST, min(FARTHEST, j - i)) + FARTHEST for j in range(length)]
        weights = torch.softmax((k + heads.keys[rows]) @ q[i] / 2, dim=0)
        torch.testing.assert_close(found[i], weights @ (v + heads.values[rows]))


def test_rms_norm_matches_torchs():
    norm, x = RmsNorm(8), torch.randn(3, 8) + 1
    norm.weight.data.normal_()
    torch.testing.assert_close(norm(x), F.rms_norm(x, (8,), norm.weight, 1e-5))


@pytest.mark.parametrize(
    ("activation", "formula"),
    [
        ("gelu", lambda h: h * (1 + torch.erf(h / math.sqrt(2))) / 2),
        ("swiglu", lambda h: h[:, :5] / (1 + torch.exp(-h[:, :5])) * h[:, 5:]),
    ],
)
def test_activations(activation, formula):
    block = feed_forward(ModelConfig(width=8, heads=2, feed_forward=5, activation=activation))
    x = torch.randn(3, 8)
    torch.testing.assert_close(block(x), block.narrow(formula(block.widen(x))))


def parameters(vocab_size=100, **settings):
    shape = {"width": 32, "heads": 4, "feed_forward": 32, "bottleneck": 8, "tie": "all"}
    model = Transformer(ModelConfig(**shape | settings), vocab_size, vocab_size)
    return sum(parameter.numel() for parameter in model.parameters())


def test_the_small_layouts_save_where_they_should():
    albert = parameters(layout="albert")
    assert parameters(layout="albert", encoder_layers=1, decoder_layers=2) == albert
    assert parameters(101, layout="albert") - albert == 8
    assert parameters(layout="mobilebert") < parameters() / 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"encoder_attention": "bigbird"}, "bigbird cannot be packed: set training.batching"),
        ({"encoder_attention": "linear", "positions": "relative"}, "need encoder_attention: full"),
        ({"layout": "mobilebert", "bottleneck": 48}, "must be a multiple of 32"),
        ({"activation": "tanh"}, "should be 'relu', 'gelu', .*not 'tanh'"),
    ],
)
def test_what_cannot_work_is_refused_by_the_config_check(settings, message):
    with pytest.raises(UserError, match=message):
        load_config("tiny", {f"model.{key}": value for key, value in settings.items()})


def own_settings(name):
    return strict_yaml.parse((BUNDLED / "variants" / f"{name}.yaml").read_text(), name)


def test_every_kind_has_a_config_that_states_only_what_differs():
    models = {name: load_config(f"variants/{name}").model for name in VARIANTS}
    for setting, names in kinds.KINDS.items():
        assert {getattr(model, setting) for model in models.values()} == set(names)
    for name in VARIANTS:
        own = own_settings(name)
        parent = load_config(own.pop("extends")).model_dump()
        assert all(parent[s][key] != value for s in own for key, value in own[s].items()), name


def toy_variant(name):
    changes = {f"model__{key}": value for key, value in own_settings(name)["model"].items()}
    small = {"model__feed_forward": 32, "model__bottleneck": 16, "model__encoder_layers": 2}
    plain = {"model__positions": "sinusoidal", "model__activation": "relu"}
    return toy_config(**plain | changes | small, training__batching="padded")


@pytest.mark.parametrize("name", [name for name in VARIANTS if "model" in own_settings(name)])
def test_a_variant_trains_scores_translates_and_exports_or_says_why_not(name, tmp_path, caplog):
    folder = mtrans.train(config := toy_variant(name), tmp_path / "model")
    assert "without them" not in caplog.text
    first, *_, last = metrics_of(folder)
    assert last["loss"] < first["loss"]
    assert mtrans.evaluate(folder, beam=2)["val"].chrf.value > 0
    if named := kinds.unable(config.model, "exports"):
        with pytest.raises(UserError, match=f"cannot express {named[0]}"):
            mtrans.export(folder)
    else:
        assert mtrans.export(folder, quantize="none").agreement.error < 1e-5
    lines = (FROZEN / "splits" / "val.source").read_text("utf-8").splitlines()[:3]
    translator = Translator.load(folder, device="cpu")
    together, apart = (translator.n_best(lines, 1, beam=1, batch_size=size) for size in (3, 1))
    assert [best.text for (best,) in together] == [best.text for (best,) in apart]


def test_fine_tuning_pads_for_a_parent_that_cannot_be_packed(tmp_path):
    parent = mtrans.train(toy_variant("linear"), tmp_path / "parent")
    child = mtrans.train(toy_config(training__steps=2), tmp_path / "child", init=parent)
    assert load_config(child / "config.yaml").training.batching == "padded"
