"""A program finds a translation by its path, such as values-de/strings.xml or app_de.arb."""

import re
from collections.abc import Iterator
from pathlib import Path

from babel.core import get_global

from mtrans.formats.existing import ANDROID_FOLDER, language_in
from mtrans.languages import Direction, Language, is_same, usual_code

NAMED_FORMATS = ("android", "strings", "yaml", "properties")
LOCALES_FOLDER = re.compile(r"(?i)_?(?:locales?|i18n|l10n|translations?|lang(?:uage)?s?|messages)")
_MOST_DEPTH = 6  # far above, a folder says nothing
_ON_ANDROID = {"he": "iw", "id": "in", "yi": "ji"}  # the codes that every version knows


def language_of(path: Path, format: str) -> str | None:
    """That which its name or its folder's states."""
    return next((language for _, language in _labels(path.absolute(), format) if language), None)


def translated(target: Path, folder: Path, source: Path, format: str, way: Direction) -> Path:
    """The target, named for its language. `folder` is as the user has named it."""
    names, language = list(target.parts), usual_code(way.target).replace("_", "-")
    labels = _labels(source.absolute(), format)
    at, old = next((label for label in labels if label[1]), labels[0])
    if (
        not old
        and format in ("yaml", "properties")
        and is_same(source.absolute().parent.name, way.source)
    ):
        at, old = -2, source.absolute().parent.name
    if -at > len(target.relative_to(folder).parts):
        return target
    name, holder = names[at], Path(*names[:at])
    if format == "android":
        if not (found := ANDROID_FOLDER.fullmatch(name)):
            return target
        before, after = name[: found.start(1) - 1 if found[1] else found.start(2)] + "-", found[2]
        usual = _qualifier(language)
    elif format == "strings":
        if not name.endswith(".lproj"):
            return target
        before, usual, after = "", on_apple(language), ".lproj"
    else:
        # Rails's pt-BR.yml, but Symfony's messages.pt_BR.yaml.
        has_dash = format == "yaml" and (target.suffix == ".yml" or name.count(".") < 2)
        has_dash |= target.suffix == ".json" and holder.name != "_locales"  # as Chrome has it
        usual = language if has_dash else language.replace("-", "_")
        if old:
            before, after = name.rsplit(old, 1)
        elif format == "json":
            return target
        else:
            before, after = target.stem + ("." if format == "yaml" else "_"), target.suffix
    spellings = sorted(_spellings(holder, Path(name).suffix, language), key=usual.__ne__)
    options = [before + spelling + after for spelling in (*spellings, usual)]
    names[at] = next((option for option in options if (holder / option).exists()), options[0])
    return Path(*names)


def is_source(path: Path, format: str, way: Direction) -> bool:
    return is_same(language_of(path, format) or way.source, way.source)


def is_same_locale(label: str, other: str) -> bool:
    """`zh`, `zh_CN` and `zh-Hans` are one, and so are `de` and `German`; but not `de-CH`."""
    return _in_full(label) == _in_full(other)


def on_apple(language: str) -> str:
    """There Chinese goes by its script, but for Hong Kong's."""
    own = Language.of(language)
    is_by_script = own.code == "zh" and "hk" not in own.variety
    return (
        f"zh-{own.usual_script.title()}" if is_by_script else usual_code(language).replace("_", "-")
    )


def _in_full(label: str) -> tuple[str, str, frozenset[str]]:
    """Without the region that goes without saying. Projects disagree on that of `pt`."""
    own, likely = Language.of(label), get_global("likely_subtags")
    whole = likely.get(f"{own.code}_{own.usual_script.title()}") or likely.get(own.code, "")
    region = "" if own.code == "pt" else whole.rpartition("_")[2].casefold()
    return own.code, own.usual_script, own.variety - {own.script, region}


def _spellings(folder: Path, suffix: str, language: str) -> Iterator[str]:
    """Those that a project already has. A second would hide its translations, or not be loaded."""
    for path in sorted(folder.glob(f"*{suffix}")):
        label = language_in(path.name)
        if label and path.suffix == suffix and is_same_locale(label, language):
            yield found[1] if (found := ANDROID_FOLDER.fullmatch(path.name)) else label


def _labels(path: Path, format: str) -> list[tuple[int, str | None]]:
    """The parts of a path that may name its language, from its end, with what they name."""
    parts = path.parts
    if format in ("android", "strings"):
        is_named = ANDROID_FOLDER.fullmatch(parts[-2]) or parts[-2].endswith(".lproj")
        return [(-2, language_in(parts[-2]) if is_named else None)]
    # Anywhere else, a folder named `de` or `it` may be a Java package.
    folders = [
        (at, language_in(parts[at]))
        for at in range(-2, -min(len(parts), _MOST_DEPTH), -1)
        if LOCALES_FOLDER.fullmatch(parts[at - 1])
    ]
    in_name = language_in(parts[-1])
    if format == "properties" and in_name and f"_{in_name}." not in parts[-1]:
        in_name = in_name if path.stem == in_name else None  # application-it is a profile
    return [(-1, in_name), *folders[:1]]


def _qualifier(language: str) -> str:
    code, dash, rest = language.partition("-")
    language = _ON_ANDROID.get(code, code) + dash + rest
    if re.fullmatch(r"[a-z]{2}(?:-[A-Z]{2})?", language):
        return language.replace("-", "-r")
    return "b+" + language.replace("-", "+")
