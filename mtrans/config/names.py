"""What a config is called, and so where its run goes."""

from pathlib import Path


def recipe_name(config: object) -> str | None:
    """A config that is already loaded has none."""
    return Path(config).stem if isinstance(config, str | Path) else None


def default_folder(config: object, objective: str | None = None) -> Path:
    return Path("runs", "-".join(filter(None, [recipe_name(config) or "model", objective])))
