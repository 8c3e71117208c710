"""Messages in the syntax of Java's MessageFormat: `Can''t open {0}.`

As in ICU's, the words around a choice are moved into each of its branches.
"""

import re
from collections.abc import Iterator

from mtrans.segments.fragment import Inline, Part, word
from mtrans.segments.messages import Message

# Quoted braces keep their bytes, so `'{0}'` is right for a program that knows no quoting too.
_TOKEN = re.compile(
    r"""'' | (?P<quoted> '(?:[^']|'')++' ) | (?P<argument> \{ (?:[^{}]|\{[^{}]*+\})*+ \} )
    | [^'{]++ | .""",
    re.DOTALL | re.VERBOSE,
)
_CHOICE = re.compile(r"(\{\s*\d+\s*,\s*choice\s*,)(.*)\}", re.DOTALL)
_BRANCH = re.compile(r"(\|?[^#<≤]++[#<≤])((?:[^'|]|'[^']*+')*+)")
_QUOTES = re.compile(r"'('?)")


class JavaMessage:
    def __init__(self, pattern: str, place: str) -> None:
        self.segments: list[Message] = []
        self._place = place
        parts = list(_parts(pattern))
        choices = [at for at, part in enumerate(parts) if _is_choice(part)]
        if len(choices) == 1:
            at = choices[0]
            parts = [self._choice(parts[:at], parts[at], parts[at + 1 :])]
        else:
            parts = [self._choice([], part, []) if _is_choice(part) else part for part in parts]
        self._whole = Message(parts, place)
        self.segments += [self._whole] * (len(choices) != 1)

    def written(self) -> str:
        return "".join(map(_written, self._whole.parts()))

    def _choice(self, before: list[Part], choice: Part, after: list[Part]) -> Inline:
        head, inside = _CHOICE.findall(_written(choice))[0]
        pieces: list[str | Message] = [head]
        for limit, text in _BRANCH.findall(inside):
            text = _QUOTES.sub(r"\1", text)
            own = _parts(text) if "{" in text else [text]
            self.segments.append(branch := Message([*before, *own, *after], self._place))
            pieces += [limit, branch]
        return word((*pieces, "}"))


def plain_text(pattern: str) -> str:
    return "".join(part if isinstance(part, str) else part.raw for part in _parts(pattern))


def _parts(pattern: str) -> Iterator[Part]:
    for found in _TOKEN.finditer(pattern):
        if found["argument"]:
            yield word(found[0]) if "," in found[0] else found[0]
        elif found["quoted"] and re.search("[{}]", found[0]):
            yield word(found[0])
        else:
            yield _QUOTES.sub(r"\1", found[0][1:-1] if found["quoted"] else found[0])


def _is_choice(part: Part) -> bool:
    return isinstance(part, Inline) and bool(_CHOICE.fullmatch(part.raw))


def _written(part: Part) -> str:
    if isinstance(part, str):
        return part.replace("'", "''")
    if isinstance(part.raw, str):
        return part.raw
    return "".join(piece if isinstance(piece, str) else _branch(piece) for piece in part.raw)


def _branch(message: Message) -> str:
    """The choice takes off one layer of quotes. A branch with an argument is then read again."""
    text = message.written()
    text = "".join(map(_written, message.parts())) if "{" in text else text
    return re.sub(r"[#<≤|](?:[#<≤|]|'')*", r"'\g<0>'", text.replace("'", "''"))
