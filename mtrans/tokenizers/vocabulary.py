"""Learning, saving and loading the tokenizers that a config asks for."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mtrans.config.schema import TokenizerConfig
from mtrans.errors import UserError
from mtrans.languages import Direction
from mtrans.tokenizers.habits import Habits
from mtrans.tokenizers.imported import Imported, grown_together, writer_of
from mtrans.tokenizers.subwords import Subwords
from mtrans.tokenizers.tokenizer import Tokenizers
from mtrans.tokenizers.words import Words

_SUBWORDS, _HABITS = "subwords.model", "habits.json"
_WORDS = ("source.json", "target.json")
_IMPORTED = (("source.spm", "source-vocabulary.json"), ("target.spm", "target-vocabulary.json"))


def learn(
    settings: TokenizerConfig, direction: Direction, sources: Sequence[str], targets: Sequence[str]
) -> Tokenizers:
    if settings.kind == "imported":
        raise UserError("An imported vocabulary comes with its model: give that as --init.")
    if settings.kind == "subwords":
        joint = Subwords.learn([*sources, *targets], settings.vocab_size)
        return Tokenizers(joint, joint)
    return Tokenizers(
        Words.learn(sources, direction.source, settings.vocab_size, settings.min_frequency),
        Words.learn(targets, direction.target, settings.vocab_size, settings.min_frequency),
    )


def grown(
    tokenizers: Tokenizers, direction: Direction, sources: Sequence[str], targets: Sequence[str]
) -> Tokenizers:
    source, target = tokenizers.source, tokenizers.target
    if isinstance(source, Imported) and isinstance(target, Imported):
        return grown_together(source, target, sources, targets, direction.target)
    if source is target:
        joint = source.grown([*sources, *targets])
        return Tokenizers(joint, joint)
    return Tokenizers(source.grown(sources), target.grown(targets))


def towards(tokenizers: Tokenizers, direction: Direction) -> Tokenizers:
    """Those that were trained on several directions, as if on this one alone."""
    if not tokenizers.habits.directions:
        return tokenizers
    target = writer_of(tokenizers.target, direction.target)
    return Tokenizers(tokenizers.source, target, habits=tokenizers.habits.of(direction))


def contents(tokenizers: Tokenizers) -> dict[str, bytes]:
    """Its files, by name."""
    habits = tokenizers.habits
    found = {_HABITS: habits.to_bytes()} if habits != Habits() else {}
    for side, tokenizer in enumerate((tokenizers.source, tokenizers.target)):
        if isinstance(tokenizer, Imported):
            found |= zip(_IMPORTED[side], (tokenizer.model, tokenizer.vocabulary), strict=True)
        else:
            name = _SUBWORDS if isinstance(tokenizer, Subwords) else _WORDS[side]
            found[name] = tokenizer.to_bytes()
    return found


def are_same(one: Tokenizers, other: Tokenizers) -> bool:
    """Whether they give a text the same ids. A model of an earlier release has no habits."""
    bare = (replace(each, habits=Habits(raw=each.habits.raw)) for each in (one, other))
    return contents(next(bare)) == contents(next(bare))


def load(folder: Path) -> Tokenizers:
    habits = json.loads((folder / _HABITS).read_bytes()) if (folder / _HABITS).exists() else {}
    return replace(_both_sides(folder), habits=Habits.read(habits))


def _both_sides(folder: Path) -> Tokenizers:
    if (folder / _SUBWORDS).exists():
        joint = Subwords((folder / _SUBWORDS).read_bytes())
        return Tokenizers(joint, joint)
    if (folder / _IMPORTED[0][0]).exists():
        contents = ([(folder / name).read_bytes() for name in names] for names in _IMPORTED)
        return Tokenizers(*(Imported(*content) for content in contents))
    return Tokenizers(*(Words((folder / name).read_bytes()) for name in _WORDS))
