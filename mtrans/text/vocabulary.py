"""Learning, saving and loading the tokenizers that a config asks for."""

from collections.abc import Sequence
from pathlib import Path

from mtrans.config.schema import Languages, TokenizerConfig
from mtrans.files import write_atomically
from mtrans.text.subwords import Subwords
from mtrans.text.tokenizer import Tokenizers
from mtrans.text.words import Words

_SUBWORDS = "subwords.model"
_WORDS = ("source.json", "target.json")


def learn(
    settings: TokenizerConfig, languages: Languages, sources: Sequence[str], targets: Sequence[str]
) -> Tokenizers:
    if settings.kind == "subwords":
        joint = Subwords.learn([*sources, *targets], settings.vocab_size)
        return Tokenizers(joint, joint)
    return Tokenizers(
        Words.learn(sources, languages.source, settings.vocab_size, settings.min_frequency),
        Words.learn(targets, languages.target, settings.vocab_size, settings.min_frequency),
    )


def grown(tokenizers: Tokenizers, sources: Sequence[str], targets: Sequence[str]) -> Tokenizers:
    if tokenizers.source is tokenizers.target:
        joint = tokenizers.source.grown([*sources, *targets])
        return Tokenizers(joint, joint)
    return Tokenizers(tokenizers.source.grown(sources), tokenizers.target.grown(targets))


def save(tokenizers: Tokenizers, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    names = (_SUBWORDS,) if isinstance(tokenizers.source, Subwords) else _WORDS
    for name, tokenizer in zip(names, (tokenizers.source, tokenizers.target), strict=False):
        write_atomically(folder / name, tokenizer.to_bytes())


def load(folder: Path) -> Tokenizers:
    if (folder / _SUBWORDS).exists():
        joint = Subwords((folder / _SUBWORDS).read_bytes())
        return Tokenizers(joint, joint)
    return Tokenizers(*(Words((folder / name).read_bytes()) for name in _WORDS))
