"""The kinds that a model's parts come in. A new kind is a file in model/variants and a line here.

Their code is only named, so that checking a config does not import PyTorch.
"""

from pkgutil import resolve_name
from typing import Any, NamedTuple


class Kind(NamedTuple):
    code: str
    exports: bool = False  # conversion/convert.py can give it to CTranslate2
    packs: bool = True  # it works with several sentences in a row


KINDS = {
    "positions": {  # subclasses of Positions
        "sinusoidal": Kind("mtrans.model.positions:Sinusoidal", exports=True),
        "learned": Kind("mtrans.model.positions:Learned", exports=True),
        "rotary": Kind("mtrans.model.positions:Rotary", exports=True),
        "relative": Kind("mtrans.model.variants.relative:Relative", exports=True),
        "buckets": Kind("mtrans.model.variants.buckets:Buckets", exports=True),
        "sines_first": Kind("mtrans.model.variants.sines_first:SinesFirst", exports=True),
    },
    "norm_kind": {  # modules that are made from a width and an epsilon
        "layer": Kind("torch.nn:LayerNorm", exports=True),
        "rms": Kind("mtrans.model.variants.rms_norm:RmsNorm", exports=True),
    },
    "activation": {  # subclasses of FeedForward
        "relu": Kind("mtrans.model.layers:FeedForward", exports=True),
        "gelu": Kind("mtrans.model.variants.gelu:Gelu", exports=True),
        "swiglu": Kind("mtrans.model.variants.swiglu:SwiGlu", exports=True),
        "silu": Kind("mtrans.model.variants.silu:Silu", exports=True),
        "geglu": Kind("mtrans.model.variants.geglu:GeGlu", exports=True),
    },
    "layout": {  # functions that rebuild a Transformer before it gets its first weights
        "plain": Kind("mtrans.model.transformer:leave_as_it_is", exports=True),
        "albert": Kind("mtrans.model.variants.albert:remodel"),
        "mobilebert": Kind("mtrans.model.variants.mobilebert:remodel"),
        "decoder-only": Kind("mtrans.model.variants.decoder_only:remodel"),
        "prefix-lm": Kind("mtrans.model.variants.decoder_only:remodel_with_prefix"),
    },
    "encoder_attention": {  # subclasses of SelfAttention
        "full": Kind("mtrans.model.attention:SelfAttention", exports=True),
        "longformer": Kind("mtrans.model.variants.longformer:Longformer", packs=False),
        "bigbird": Kind("mtrans.model.variants.bigbird:BigBird", packs=False),
        "reformer": Kind("mtrans.model.variants.reformer:Reformer", packs=False),
        "linear": Kind("mtrans.model.variants.linear:LinearAttention", packs=False),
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
