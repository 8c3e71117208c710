import math

import pytest
import torch
from torch import nn

from mtrans.config.kinds import KINDS
from mtrans.config.schema import ModelConfig
from mtrans.data.arrays import Corpus
from mtrans.model.masks import Rows
from mtrans.model.positions import Rotary, Sinusoidal, rotate
from mtrans.model.transformer import Transformer
from mtrans.translation.engines.matmul import PackedLinear, pack_weights
from tests.helpers import SPECIALS, make_batch

PAIRS = [([5, 6, 7, 8], [9, 10]), ([11], [12, 13, 14, 15, 16]), ([17, 18], [19, 5, 6])]
PADDED = [[0], [1], [2]]
EVERY_KIND = [{setting: name} for setting, names in KINDS.items() for name in names] + [
    {"norm": "post", "positions": "rotary"},
    {"layout": "mobilebert", "positions": "relative"},
    {"layout": "decoder-only", "positions": "relative"},
    {"layout": "prefix-lm", "positions": "rotary"},
    {"layout": "mobilebert", "positions": "rotary", "encoder_attention": "bigbird", "window": 2},
]
every_kind = pytest.mark.parametrize("settings", EVERY_KIND, ids=str)


def make_model(**settings):
    torch.manual_seed(0)
    shape = {"width": 16, "heads": 2, "feed_forward": 24, "encoder_layers": 2, "decoder_layers": 2}
    model = Transformer(ModelConfig(**shape, bottleneck=8, **settings), 20, 20).eval()
    for parameter in model.parameters():  # so that biases and gains are not 0 and 1
        parameter.data += 0.1 * torch.randn_like(parameter)
    return model


def rows(plan, length=None):
    source, target, _ = map(torch.from_numpy, make_batch(Corpus.of(PAIRS), plan, length))
    return Rows(*source), Rows(*target)


def weights_for_torch(stack):
    weights = {f"norm.{name}": value for name, value in stack.norm.state_dict().items()}
    for number, layer in enumerate(stack.layers):
        parts = {"linear1": layer.feed_forward.widen, "linear2": layer.feed_forward.narrow}
        parts |= {f"norm{i}": residual.norm for i, residual in enumerate(layer.residuals, 1)}
        attentions = {"self_attn": layer.self_attention}
        if hasattr(layer, "cross_attention"):
            attentions["multihead_attn"] = layer.cross_attention
        for kind in ("weight", "bias"):
            for name, ours in attentions.items():
                parts[f"{name}.out_proj"] = ours.output
                both = [getattr(ours.query, kind), getattr(ours.key_value, kind)]
                weights[f"layers.{number}.{name}.in_proj_{kind}"] = torch.cat(both)
            weights |= {f"layers.{number}.{n}.{kind}": getattr(p, kind) for n, p in parts.items()}
    return weights


@pytest.mark.filterwarnings("ignore:enable_nested_tensor")
@pytest.mark.parametrize("norm", ["pre", "post"])
def test_matches_torchs_own_transformer(norm):
    model = make_model(norm=norm)
    theirs = nn.Transformer(16, 2, 2, 2, 24, 0.0, batch_first=True, norm_first=norm == "pre")
    for ours, other in ((model.encoder, theirs.encoder), (model.decoder, theirs.decoder)):
        other.norm = other.norm if norm == "pre" else None
        other.load_state_dict(weights_for_torch(ours))
    source, target = rows(PADDED)
    length = target.tokens.size(1)
    expected = theirs(
        model.encoder.embed(source.tokens, source.positions),
        model.decoder.embed(target.tokens, target.positions),
        tgt_mask=torch.ones(length, length, dtype=torch.bool).triu(1),
        src_key_padding_mask=source.tokens == SPECIALS.pad,
        tgt_key_padding_mask=target.tokens == SPECIALS.pad,
        memory_key_padding_mask=source.tokens == SPECIALS.pad,
    )
    real = target.segments > 0
    torch.testing.assert_close(model.states(source, target)[real], expected[real])


@every_kind
def test_cached_steps_match_the_whole_pass(settings):
    model = make_model(**settings)
    source, target = rows(PADDED)
    cache = model.encode(source)
    steps = torch.stack([model.step(tokens, cache) for tokens in target.tokens.T], dim=1)
    real = target.segments > 0
    torch.testing.assert_close(steps[real], model(source, target)[real])


@pytest.mark.parametrize("settings", [s for s in EVERY_KIND if "encoder_attention" not in s])
def test_packed_matches_padded(settings):
    model = make_model(**settings)
    padded, packed = rows(PADDED), rows([[0, 1], [2]], length=12)
    torch.testing.assert_close(
        model(*packed)[packed[1].segments > 0], model(*padded)[padded[1].segments > 0]
    )


@every_kind
def test_no_future_token_leaks(settings):
    model = make_model(**settings)
    source, target = rows([[1]])
    before = model(source, target)
    target.tokens[0, 3] = 7
    after = model(source, target)
    assert torch.equal(before[:, :3], after[:, :3])
    assert (before[0, 3:] != after[0, 3:]).any(dim=1).all()


@every_kind
def test_no_padding_leaks(settings):
    model = make_model(**settings)
    source, target = rows(PADDED, length=9)
    before = model(source, target)
    for side in (source, target):
        side.tokens[side.segments == 0] = 7
    real = target.segments > 0
    assert torch.equal(before[real], model(source, target)[real])


@pytest.mark.parametrize(("layout", "looks_ahead"), [("decoder-only", False), ("prefix-lm", True)])
def test_only_a_prefix_sees_the_later_source(layout, looks_ahead):
    model, states, (source, target) = make_model(layout=layout), [], rows([[0]])
    model.decoder.layers[-1].register_forward_hook(lambda *call: states.append(call[2][0]))
    model(source, target)
    source.tokens[0, 2] = 11
    model(source, target)
    assert (states[0] != states[1]).any(dim=1).tolist() == [looks_ahead] * 2 + [True] * 6


@pytest.mark.parametrize("positions", KINDS["positions"])
def test_word_order_matters(positions):
    model = make_model(positions=positions)
    source, target = rows([[0]])
    swapped = source._replace(tokens=source.tokens[:, [1, 0, 2, 3, 4]])
    assert not torch.allclose(model(source, target), model(swapped, target), atol=1e-3)


def test_sinusoids_follow_the_formula():
    angle = 7 / 10_000 ** (4 / 16)
    assert Sinusoidal(16, 2).table[7, 4:6].tolist() == pytest.approx(
        [math.sin(angle), math.cos(angle)]
    )


def test_rotary_scores_depend_only_on_distance():
    rotary, (query, key) = Rotary(16, 2), torch.randn(2, 1, 1, 1, 8)

    def score(*places):
        angles = [rotary.angles(torch.tensor([[place]])) for place in places]
        return (rotate(query, angles[0]) * rotate(key, angles[1])).sum().item()

    assert score(3, 1) == pytest.approx(score(42, 40), abs=1e-4)
    assert score(3, 1) != pytest.approx(score(3, 2), abs=1e-4)


def test_embeddings_are_scaled_by_the_root_of_the_width():
    encoder, token = make_model(positions="rotary").encoder, torch.tensor([[5]])
    torch.testing.assert_close(encoder.embed(token, token)[0, 0], 4 * encoder.embedding.weight[5])


@pytest.mark.parametrize(("tie", "tables"), [("none", 3), ("target", 2), ("all", 1)])
def test_tying(tie, tables):
    assert sum(p.shape == (20, 16) for p in make_model(tie=tie).parameters()) == tables


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs oneDNN")
@every_kind
@torch.inference_mode()
def test_packed_weights_give_the_plain_logits(settings):
    plain, packed = make_model(**settings), make_model(**settings)
    pack_weights(packed)
    assert isinstance(packed.output, PackedLinear)
    for plan in (PADDED, PADDED * 10):  # few rows go the plain way
        torch.testing.assert_close(packed(*rows(plan)), plain(*rows(plan)), atol=1e-4, rtol=1e-4)


def test_word_dropout_hides_whole_tokens_and_only_in_training():
    encoder = make_model(word_dropout=0.5, dropout=0.0, positions="rotary").encoder
    tokens = torch.arange(4, 20).repeat(4, 1)
    whole, thinned = (encoder.train(mode).embed(tokens, tokens * 0) for mode in (False, True))
    is_hidden = (thinned == 0).all(dim=-1)
    assert whole.all() and 10 < is_hidden.sum() < 54
    torch.testing.assert_close(thinned[~is_hidden], 2 * whole[~is_hidden])
