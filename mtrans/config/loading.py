"""From a YAML file, its parents and overrides to a checked Config."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mtrans.config import places, strict_yaml
from mtrans.config.checking import checked
from mtrans.config.schema import Config
from mtrans.errors import UserError
from mtrans.lines import read_lines

_PACKAGE = Path(__file__).parent.parent
# A wheel carries configs/ and data/ inside the package; a checkout has them beside it.
BUNDLED = (_PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent) / "configs"
BUDGETS = ("minutes", "steps")


def load_config(
    config: str | Path | Config,
    overrides: Mapping[str, Any] | None = None,
    recipe: dict[str, Any] | None = None,
) -> Config:
    """Read a YAML file or a bundled config, and apply overrides such as {"model.width": 256}.

    The sections in `recipe` overrule a bundled config, but no file of the user's.
    """
    if isinstance(config, Config):
        origin, values = "config", config.model_dump(exclude_unset=True)
    else:
        origin, values = str(config), read_values(_find(config, Path()), recipe)
    if overrides:
        origin += " with the given options"
        values = _merge(values, places.absolute(_nest(overrides), Path()))
    return checked_config(values, origin)


def checked_config(values: dict[str, Any], origin: str) -> Config:
    values.setdefault("data", {})
    if isinstance(training := values.get("training"), dict) and not set(training) & set(BUDGETS):
        training["minutes"] = 10
    return checked(Config, values, origin)


def _find(name: str | Path, folder: Path) -> Path:
    bundled = BUNDLED / f"{str(name).removeprefix('configs/').removesuffix('.yaml')}.yaml"
    for path in (folder / name, bundled):
        if path.is_file():
            return path
    shelf = bundled.parent if any(bundled.parent.glob("*.yaml")) else BUNDLED
    names = ", ".join(sorted(path.stem for path in shelf.glob("*.yaml")))
    raise UserError(f"{name}: no such config. Give a YAML file, or one of: {names}.")


def read_values(
    path: Path, recipe: dict[str, Any] | None = None, *children: Path
) -> dict[str, Any]:
    if recipe and path.resolve().is_relative_to(BUNDLED.resolve()):
        return _merge(read_values(path, None, *children), recipe)
    if path.resolve() in children:
        raise UserError(f"{path}: `extends` leads back to this file.")
    values = strict_yaml.parse("\n".join(read_lines(path)), str(path))
    if not isinstance(values, dict):
        raise UserError(f"{path}: not a config. It should hold sections such as `data:`.")
    values = {key: value for key, value in values.items() if value is not None}  # empty sections
    values = places.absolute(values, path.parent)
    if parent := values.pop("extends", None):
        inherited = read_values(_find(str(parent), path.parent), recipe, *children, path.resolve())
        return _merge(inherited, values)
    return values


def _nest(overrides: Mapping[str, Any]) -> dict[str, Any]:
    nested: dict[str, Any] = {}
    # Whole sections first, or `model={...}` would wipe out an earlier `model.width`.
    for key in sorted(overrides, key=lambda key: key.count(".")):
        *parents, name = key.split(".")
        place = nested
        for parent in parents:
            inner = place.get(parent)
            place[parent] = dict(inner) if isinstance(inner, dict) else {}
            place = place[parent]
        place[name] = overrides[key]
    return nested


def _merge(parent: dict[str, Any], child: dict[str, Any]) -> dict[str, Any]:
    merged = parent | child
    for name, section in child.items():
        if isinstance(section, dict) and isinstance(inherited := parent.get(name), dict):
            kept = {key: inherited[key] for key in inherited if key not in _displaced(section)}
            merged[name] = kept | section
    return merged


def _displaced(section: dict[str, Any]) -> tuple[str, ...]:
    """A new budget takes the place of the old one, and so does new training data."""
    if any(section.get(budget) is not None for budget in BUDGETS):
        return BUDGETS
    if section.get("train") or section.get("corpus"):
        return ("corpus", "train", "val", "tests")
    return ()
