"""The messages of two locale files, paired by key and by plural form."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

from mtrans.errors import UserError
from mtrans.formats.document import Keyed
from mtrans.formats.icu import HAS_CHOICE, IcuMessage

_POSITION = re.compile(r"(?<=[.\[])\d+(?![^.\]])|^\d+(?![^.])")


def message_pairs(
    merged: Sequence[Keyed], translation: Sequence[Keyed], language: str
) -> Iterator[tuple[Keyed, str, str]]:
    """`merged` are the source's, read with the translation as the existing file.

    Items go by position, so two lists of different lengths give none.
    """
    lengths = _list_lengths(merged), _list_lengths(translation)
    for message in merged:
        lists = (message.key[: found.start()] for found in _POSITION.finditer(message.key))
        if not message.existing or any(lengths[0].get(a) != lengths[1].get(a) for a in lists):
            continue
        if not HAS_CHOICE.search(f"{message.source} {message.existing}"):
            yield message, message.source, message.existing
            continue
        with suppress(UserError):  # a broken message teaches nothing
            # The source gets the target's forms, but the translation keeps just those that it has.
            own = IcuMessage([message.source], "", language).branches()
            for forms, text in IcuMessage([message.existing], "", "und").branches().items():
                plain = tuple({"=1": "one", "one": "=1"}.get(form, form) for form in forms)
                if source := own.get(forms) or own.get(plain):
                    yield message, source, text


def _list_lengths(messages: Sequence[Keyed]) -> dict[str, int]:
    """By the key of each list. Numbered keys such as errors.404 make none."""
    positions = defaultdict(set)
    for message in messages:
        for found in _POSITION.finditer(message.key):
            positions[message.key[: found.start()]].add(int(found[0]))
    return {key: max(own) + 1 for key, own in positions.items() if 0 in own}
