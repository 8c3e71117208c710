"""Tokens that go before a source: one that asks for a language, such as >>de<< (Johnson et al.
2017), and one that marks a back-translated source (Caswell et al. 2019). No text gives their ids.
"""

from collections.abc import Sequence
from dataclasses import replace

from mtrans.errors import UserError
from mtrans.languages import Direction, fitting
from mtrans.tokenizers.imported import Imported
from mtrans.tokenizers.subwords import Subwords
from mtrans.tokenizers.tokenizer import Tokenizers

_BACK_TRANSLATED = "<back-translated>"


def inherited_prefix(direction: Direction, known: Sequence[Direction]) -> Sequence[int] | None:
    """That by which a parent with the `known` directions is asked for it, or for its target."""
    same = fitting(known, direction.source, direction.target) or fitting(
        known, None, direction.target
    )
    return same[0].source_prefix if same else None


def lone_prefix(direction: Direction, known: Sequence[Direction]) -> Sequence[int]:
    """In a run of one direction. A parent of one direction expects its own before any source."""
    if len(known) == 1:
        return known[0].source_prefix
    return inherited_prefix(direction, known) or ()


def labelled(
    tokenizers: Tokenizers, asked: Sequence[Direction], known: Sequence[Direction], tags: bool
) -> tuple[Tokenizers, list[Direction], list[int]]:
    """A vocabulary with what it lacked, the directions with their prefixes, and the tag's ids."""
    if len({direction.target for direction in asked}) == 1:
        prefixes: list[Sequence[int] | None] = [lone_prefix(each, known) for each in asked]
    else:
        prefixes = [inherited_prefix(each, known) for each in asked]
        first: dict[tuple[int, ...], str] = {}  # pt-BR and pt-PT cannot both have a parent's pt
        for number, (each, prefix) in enumerate(zip(asked, prefixes, strict=True)):
            if prefix is not None and first.setdefault(tuple(prefix), each.target) != each.target:
                prefixes[number] = None
    names = {
        d: f">>{d.target}<<" for d, prefix in zip(asked, prefixes, strict=True) if prefix is None
    }
    tag = [_BACK_TRANSLATED] * tags
    tokenizers = _with_tokens(tokenizers, list(dict.fromkeys([*names.values(), *tag])))
    id_of = tokenizers.source.subwords.index
    directions = [
        each._replace(source_prefix=[id_of(names[each])] if prefix is None else list(prefix))
        for each, prefix in zip(asked, prefixes, strict=True)
    ]
    return tokenizers, directions, list(map(id_of, tag))


def _with_tokens(tokenizers: Tokenizers, names: list[str]) -> Tokenizers:
    source, target = tokenizers.source, tokenizers.target
    if not (new := [name for name in names if name not in source.subwords]):
        return tokenizers
    if isinstance(source, Subwords):
        joint = source.with_controls(new)
        return replace(tokenizers, source=joint, target=joint)
    if isinstance(source, Imported) and isinstance(target, Imported):  # they may share their rows
        return replace(tokenizers, source=source.with_letters(new), target=target.with_letters(new))
    raise UserError(f"The token {new[0]} needs tokenizer.kind=subwords.")
