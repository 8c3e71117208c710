"""What a pretrained model sees in the place of a slot: something that it has learnt to copy.

A plain number stands for itself, so that the model can tell a date from a count. So does a
glossary's translation, so that the words around it can agree with it.
"""

from collections.abc import Mapping, Sequence

import regex

from mtrans.languages import SPACED_LETTER
from mtrans.tokenizers.masking import Filling
from mtrans.tokenizers.tokenizer import MARK_SLOT, Tokenizer

USUAL = ("47", "83", "69", "58", "74", "92", "36", "87", "*")  # in the order of SLOTS
_PLAIN = regex.compile(r"[0-9]{1,9}(?:[.,][0-9]{1,9}){0,3}|\p{L}{2,}(?:[ -]\p{L}+){0,3}")
_SEPARATOR = regex.compile(r"[.,]")


def choose(tokenizer: Tokenizer, fillings: Sequence[Filling], disguise: bool) -> dict[str, str]:
    """By slot. With `disguise`, nothing stands for itself."""
    if not (offered := tokenizer.stand_ins):
        return {}
    chosen = {
        filling.slot: text
        for filling in fillings
        if not (disguise or filling.span.is_mark or filling.span.ordered)
        if _PLAIN.fullmatch(text := filling.span.text) and tokenizer.can_spell(text)
    }
    unused = iter([each for each in offered if each not in chosen.values()])
    for filling in fillings:
        if filling.slot not in chosen:
            chosen[filling.slot] = offered[-1] if filling.slot == MARK_SLOT else next(unused)
    return chosen


def with_slots(translation: str, chosen: Mapping[str, str], fillings: Sequence[Filling]) -> str:
    """Any other number stays: the model may well write "forty-seven" as 47."""
    own = {filling.slot for filling in fillings if filling.span.text == chosen.get(filling.slot)}
    for slot in sorted(chosen, key=lambda slot: -len(chosen[slot])):
        # The model may write 1,000 as 1.000 or 1 000.
        pattern = "[., ]?".join(map(regex.escape, _SEPARATOR.split(chosen[slot])))
        if slot != MARK_SLOT:
            like = "[0-9]" if chosen[slot][0].isdigit() else SPACED_LETTER
            pattern = f"(?<!{like}){pattern}(?!{like})"
        most = int(slot in own)  # a stand-in that comes twice must not be printed
        translation = regex.sub(f" ?{pattern}", f" {slot}", translation, count=most, flags=regex.V1)
    return translation.strip()
