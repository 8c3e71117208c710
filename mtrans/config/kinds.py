"""The kinds that a model's parts come in. A new kind is a file in model/variants and a line here.

Their code is only named, so that checking a config does not import PyTorch.
"""

from pkgutil import resolve_name
from typing import Any, NamedTuple


class Choice(NamedTuple):
    code: str
    exports: bool = False  # conversion/convert.py can give it to CTranslate2
    packs: bool = True  # it works with several sentences in a row


KINDS = {
    "positions": {  # subclasses of Positions
        "sinusoidal": Choice("mtrans.model.positions:Sinusoidal", exports=True),
        "learned": Choice("mtrans.model.positions:Learned", exports=True),
        "rotary": Choice("mtrans.model.positions:Rotary", exports=True),
        "relative": Choice("mtrans.model.variants.relative:Relative", exports=True),
        "buckets": Choice("mtrans.model.variants.buckets:Buckets", exports=True),
        "sines_first": Choice("mtrans.model.variants.sines_first:SinesFirst", exports=True),
    },
    "norm_kind": {  # modules that are made from a width and an epsilon
        "layer": Choice("torch.nn:LayerNorm", exports=True),
        "rms": Choice("mtrans.model.variants.rms_norm:RmsNorm", exports=True),
    },
    "activation": {  # subclasses of FeedForward
        "relu": Choice("mtrans.model.layers:FeedForward", exports=True),
        "gelu": Choice("mtrans.model.variants.gelu:Gelu", exports=True),
        "swiglu": Choice("mtrans.model.variants.swiglu:SwiGlu", exports=True),
        "silu": Choice("mtrans.model.variants.silu:Silu", exports=True),
        "geglu": Choice("mtrans.model.variants.geglu:GeGlu", exports=True),
    },
    "layout": {  # functions that rebuild a Transformer before it gets its first weights
        "plain": Choice("mtrans.model.transformer:leave_as_it_is", exports=True),
        "albert": Choice("mtrans.model.variants.albert:remodel"),
        "mobilebert": Choice("mtrans.model.variants.mobilebert:remodel"),
        "decoder-only": Choice("mtrans.model.variants.decoder_only:remodel"),
        "prefix-lm": Choice("mtrans.model.variants.decoder_only:remodel_with_prefix"),
    },
    "encoder_attention": {  # subclasses of SelfAttention
        "full": Choice("mtrans.model.attention:SelfAttention", exports=True),
        "longformer": Choice("mtrans.model.variants.longformer:Longformer", packs=False),
        "bigbird": Choice("mtrans.model.variants.bigbird:BigBird", packs=False),
        "reformer": Choice("mtrans.model.variants.reformer:Reformer", packs=False),
        "linear": Choice("mtrans.model.variants.linear:LinearAttention", packs=False),
    },
}

OBJECTIVES = {  # of pre-training: subclasses of TextBatches
    "masked": "mtrans.data.objectives.masked:Masked",
    "spans": "mtrans.data.objectives.spans:Spans",
    "causal": "mtrans.data.objectives.causal:Causal",
}


def objective(name: str) -> Any:
    return resolve_name(OBJECTIVES[name])


def load(setting: str, name: str) -> Any:
    return resolve_name(KINDS[setting][name].code)


def unable(model: object, ability: str) -> list[str]:
    """Those of a model's settings whose kind lacks the ability, as in model.layout=albert."""
    chosen = {setting: getattr(model, setting) for setting in KINDS}
    return [
        f"model.{s}={name}" for s, name in chosen.items() if not getattr(KINDS[s][name], ability)
    ]
