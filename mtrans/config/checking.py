"""Validation, with errors that name the key and the fix."""

import difflib
from typing import Any, TypeVar

from pydantic import ValidationError

from mtrans.config.schema import Config, Description, Files, Section, Synthetic
from mtrans.errors import UserError

S = TypeVar("S", bound=Section)


def checked(kind: type[S], values: Any, origin: str) -> S:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        # A misspelt key is the likely cause of any other error.
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    place = [str(part) for part in first["loc"]]
    key = ".".join(place)
    if first["type"] == "extra_forbidden":
        problem = f"unknown key {key}. Did you mean {_nearest_key(kind, place)}?"
    elif first["type"] == "value_error":
        problem = f"{key}{': ' if key else ''}{first['ctx']['error']}."
    elif first["type"] == "missing":
        problem = f"{key} is missing."
    elif first["type"] == "model_type":
        problem = f"{key} should hold `key: value` lines, not {first['input']!r}."
    else:
        problem = f"{key} {first['msg'].partition(' ')[2]}, not {first['input']!r}."
    raise UserError(f"{origin}: {problem}")


def changed(section: S, origin: str, **changes: Any) -> S:
    """A checked copy of a section with some other values."""
    return checked(type(section), section.model_dump() | changes, origin)


def _nearest_key(kind: type[Section], place: list[str]) -> str:
    *parents, name = place
    if not issubclass(kind, Description) or len(parents) > 1:
        inner = Synthetic if parents[1:2] in (["teacher"], ["back_translation"]) else Files
        keys = [".".join([*parents, key]) for key in (inner if parents else kind).model_fields]
    else:  # the key may also be in the wrong section
        sections: dict[str, Any] = {s: field.annotation for s, field in Config.model_fields.items()}
        keys = [*sections, *(f"{s}.{key}" for s in sections for key in sections[s].model_fields)]

    def likeness(key: str) -> float:
        *its_parents, its_name = key.split(".")
        initials = "".join(word[:1] for word in name.split("_"))  # learning_rate is lr
        ratio = 1 if its_name == initials else difflib.SequenceMatcher(None, name, its_name).ratio()
        return ratio + 0.25 * (its_parents == parents)

    return max(keys, key=likeness)
