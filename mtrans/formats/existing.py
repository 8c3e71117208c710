"""The language of a catalogue that a translation is merged into."""

import re
from collections.abc import Iterable
from pathlib import Path

from mtrans.errors import UserError
from mtrans.formats.document import File
from mtrans.identification import likeness
from mtrans.languages import Language, is_language, is_same

# The end of fr, app_fr, messages.pt-BR or French.
_LOCALE = re.compile(r"(?<![^._-])([A-Z]?[a-z]+)(?:[-_](?:[A-Z]{2}|[A-Z][a-z]{3}|\d{3})|@\w+)*$")
_CHINESE = re.compile(r"(?i)(?<![^._-])(zh)(?:[-_](?:han[st]|cn|sg|tw|hk|mo))+$")  # also as zh-tw
_SUFFIXES = re.compile(
    r"""(?ix) \.(?:po|mo|xlf|(?:sdl|mq)?xliff|json|arb|xml|(?:xc)?strings|lproj|ya?ml|properties)
    (?:\.\w+)?$"""
)
# values-de, values-pt-rBR-land or values-b+sr+Latn. `car` is a kind of screen.
ANDROID_FOLDER = re.compile(
    r"values(?:-m[cn]c\d+)*(?:-(b\+[\w+]+|(?!car)[a-z]{2,3}(?:-r[A-Z]{2})?))?((?:-\w+)*)"
)
_LEAST_LIKENESS = 0.02  # not even one short message of a real catalogue fell below it


def check_language(file: File, stated: str | None, pairs: Iterable[tuple[str, str]]) -> None:
    """By what it states, or else by its name, or else by its pairs of source and translation."""
    if not (existing := file.existing):
        return
    if stated:
        return existing.check_languages(None, stated)
    named = _named(existing, file)
    if file.is_known or named == file.direction.target:
        return
    text = " ".join(translation for source, translation in pairs if translation != source).strip()
    chance = likeness(text, file.direction.target) if text else None
    # The identifier tells no script from another.
    if named and (_is_other_script(named, file.direction.target) or (chance or 0) <= 0.5):
        problem = f"its name says that it is in {named}"
    elif chance is not None and chance < _LEAST_LIKENESS:
        problem = f"its texts are not in {file.direction.target}"
    else:
        return
    raise UserError(
        f"{existing.name}: {problem}, but the model translates {file.direction}. "
        f"Write to another file. If this one is in {file.direction.target}, say so in its name."
    )


def check_script(file: File, output: Path) -> None:
    """A catalogue that is yet to be made may be named for another script too."""
    named = _named(file._replace(name=str(output)), file)
    if named and _is_other_script(named, file.direction.target):
        raise UserError(
            f"{output}: its name says that it is in {named}, but the model translates "
            f"{file.direction}. Write to another file."
        )


def _is_other_script(label: str, other: str) -> bool:
    return Language.of(label).code == Language.of(other).code and not is_same(label, other)


def _named(existing: File, source: File) -> str | None:
    """Only what differs from the source's path counts: de/it.json, from en/it.json, is German."""
    path, shared = Path(existing.name).absolute(), Path(source.name).absolute().parts
    names = [name for name in path.parts if name not in (*shared, "LC_MESSAGES")] or [path.name]
    is_near = path.is_relative_to(Path.cwd())  # far above, a folder such as /home/it says nothing
    for name in reversed(names if is_near else names[-2:]):
        words = re.split(r"[._-]", _SUFFIXES.sub("", name))
        language, target = language_in(name), source.direction.target
        if language and Language.of(language).code == Language.of(target).code:
            return target if is_same(language, target) else language
        if any(is_same(target, word) for word in words):
            return target
        if language:
            return language
    return None


def language_in(name: str) -> str | None:
    if folder := ANDROID_FOLDER.fullmatch(name):
        return folder[1] and re.sub(r"\+|-r", "-", folder[1].removeprefix("b+"))
    stem = _SUFFIXES.sub("", name)
    found = _CHINESE.search(stem) or _LOCALE.search(stem)
    return found[0] if found and is_language(found[1]) else None
