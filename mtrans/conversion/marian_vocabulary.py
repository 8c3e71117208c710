"""The files of transformers' MarianTokenizer, which holds any vocabulary of SentencePiece's."""

import json
from collections.abc import Sequence
from typing import Any

from sentencepiece import SentencePieceProcessor

from mtrans.conversion.repository import Repository
from mtrans.languages import Direction, sides_of
from mtrans.model.positions import MAX_POSITIONS
from mtrans.tokenizers.imported import Imported
from mtrans.tokenizers.subwords import USER_DEFINED, serialised_subword
from mtrans.tokenizers.tokenizer import Specials, Tokenizer, Tokenizers

_NOTES = "tokenizer_config.json"
MODELS, _LISTS = ("source.spm", "target.spm"), ("vocab.json", "target_vocab.json")


def notes(repository: Repository) -> dict[str, Any]:
    return repository.json(_NOTES) if repository.has(_NOTES) else {}


def read(repository: Repository) -> Tokenizers:
    lists = _LISTS if notes(repository).get("separate_vocabs") else _LISTS[:1] * 2
    sides = [_subwords(repository, file) for file in lists]
    roles = "eos", "pad", "decoder_start"
    end, pad, start = (repository.config[f"{role}_token_id"] for role in roles)
    if sides[0][end] != sides[1][end] or pad >= min(map(len, sides)):
        raise repository.unsupported("other special tokens on each side")

    def side(file: str, own: list[str]) -> Imported:
        specials = Specials(own.index("<unk>"), pad, start, end)
        return Imported.of(repository.sentencepiece(file), own, specials)

    return Tokenizers(*map(side, MODELS, sides))


def _subwords(repository: Repository, file: str) -> list[str]:
    by_id = {i: subword for subword, i in repository.json(file).items()}
    return [by_id.get(i, f"<unused{i}>") for i in range(max(by_id) + 1)]


def contents(tokenizers: Tokenizers, directions: Sequence[Direction]) -> dict[str, bytes]:
    """Its files, by name."""
    sides = tokenizers.source, tokenizers.target
    is_separate = sides[0].subwords != sides[1].subwords
    unknown, pad, start, end = (sides[1].subwords[i] for i in tokenizers.specials)
    found: dict[str, Any] = {
        file: {subword: i for i, subword in enumerate(side.subwords)}
        for file, side in zip(_LISTS[: 1 + is_separate], sides, strict=False)
    }
    found[_NOTES] = {
        "tokenizer_class": "MarianTokenizer",
        "source_lang": "+".join(sides_of(directions)[0]),
        "target_lang": "+".join(sides_of(directions)[1]),
        "separate_vocabs": is_separate,
        "unk_token": unknown,
        "pad_token": pad,
        "eos_token": end,
        "model_max_length": MAX_POSITIONS,
        "clean_up_tokenization_spaces": False,
    } | ({} if start in (pad, end) else {"bos_token": start})
    texts = {name: json.dumps(each, indent=2).encode() for name, each in found.items()}
    return texts | dict(zip(MODELS, map(_sentencepiece, sides), strict=True))


def _sentencepiece(tokenizer: Tokenizer) -> bytes:
    """With the letters that fine-tuning added, which it then no longer rewrites."""
    if not isinstance(tokenizer, Imported):
        return tokenizer.to_bytes()
    own = SentencePieceProcessor(model_proto=tokenizer.model)
    new = (each for each in tokenizer.added if len(each) == 1 and own.is_unknown(own[each]))
    return tokenizer.model + b"".join(serialised_subword(each, USER_DEFINED) for each in new)
