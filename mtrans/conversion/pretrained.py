"""From a repository to our own Transformer. A new family is a file like t5.py and a line here."""

from mtrans.config.checking import changed, checked
from mtrans.config.schema import Description
from mtrans.conversion import marian, t5
from mtrans.conversion.family import TABLES, Described, Weights
from mtrans.conversion.repository import Repository
from mtrans.errors import UserError
from mtrans.languages import sides_of
from mtrans.model.transformer import Transformer
from mtrans.store.tensors import Damaged, set_tensors, weights_of
from mtrans.tokenizers.tokenizer import Tokenizers

FAMILIES = {"marian": marian, "t5": t5}


def converted(
    repository: Repository, source: str | None, target: str | None
) -> tuple[Description, Described, Transformer]:
    if (kind := repository.config.get("model_type")) not in FAMILIES:
        raise UserError(
            f"{repository.name} is of the type {kind}. mtrans imports Marian (opus-mt) and T5."
        )
    try:
        found = FAMILIES[kind].describe(repository, source, target)
        languages = dict(zip(("source", "target"), sides_of(found.directions), strict=True))
        sections = {"data": languages, "tokenizer": {"kind": "imported"}, "model": found.model}
        config = checked(Description, sections, repository.name)
        weights = FAMILIES[kind].weights(repository, config.model)
    except KeyError as error:
        raise UserError(f"{repository.name} is not a whole model: it lacks {error}.") from None
    if not config.data.directions:
        raise UserError(f"--from and --to are both {config.data.source}.")

    source_size, target_size = found.tokenizers.sizes
    for name in {*TABLES, "output.bias"} & weights.keys():
        weights[name] = weights[name][: source_size if name == TABLES[0] else target_size]
    model = changed(config.model, repository.name, tie=_tie(weights, found.tokenizers))
    network = Transformer(model, source_size, target_size)
    own = weights_of(network)
    try:
        set_tensors(own, {name: weights[name] for name in own})
    except Damaged:
        raise UserError(f"{repository.name}: the weights do not fit the other files.") from None
    return config.model_copy(update={"model": model}), found, network


def _tie(weights: Weights, tokenizers: Tokenizers) -> str:
    source, target, output = (weights[name] for name in TABLES)
    if not target.equal(output):
        return "none"
    is_joint = tokenizers.source.subwords == tokenizers.target.subwords
    return "all" if is_joint and source.equal(target) else "target"
