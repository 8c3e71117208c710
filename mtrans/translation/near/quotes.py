"""A project's quotation marks. The model works with the source's, and they are put in last."""

import regex

Marks = tuple[str, str]
MARK = "\"'`“”„‘’‚«»‹›「」『』"
_APOSTROPHE = r"(?<=\p{Latin})['’](?=\p{Latin})"
# French sets a space inside them, and nothing parts them from Chinese or Japanese words.
_QUOTED = regex.compile(
    rf"""(?|(«\s)([^{MARK}]+)(\s»)|([「『“])([^{MARK}]+)([」』”])
    |(?<![\w=])([{MARK}])(?!\s)((?:[^{MARK}]|{_APOSTROPHE})+?)(?<!\s)((?!`)[{MARK}])(?!\w))""",
    regex.VERBOSE,
)


def marks_in(text: str) -> Marks | None:
    """Unless it has several kinds."""
    found = {(opening, closing) for opening, _, closing in _QUOTED.findall(text)}
    return found.pop() if len(found) == 1 else None


def requoted(text: str, marks: Marks) -> str:
    return _QUOTED.sub(lambda found: found[2].join(marks), text)
