"""The paths in a config: absolute in memory, and never so in a model folder, which is shared.

A file near the folder is stored by its relative path. For one that has only the root in common
with it, a code stands for its folder, and this machine's cache remembers what that means.
"""

import hashlib
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mtrans import files
from mtrans.config.schema import DataConfig

_CODE = re.compile(r"@[0-9a-f]{12}")
_NO_PATHS = ("columns", "languages")


def absolute(values: dict[str, Any], folder: Path) -> dict[str, Any]:
    def resolved(path: Path) -> Path:
        if _CODE.fullmatch(code := str(path.parent)) and _record(code).exists():
            return Path(os.fsdecode(_record(code).read_bytes())) / path.name
        return (folder / path.expanduser()).resolve()

    return _with_paths(values, resolved)


def portable(values: dict[str, Any], folder: Path) -> dict[str, Any]:
    def stored(path: Path) -> Path:
        if path.parts[:2] == folder.resolve().parts[:2]:
            return Path(os.path.relpath(path, folder.resolve()))
        code = f"@{hashlib.sha256(bytes(path.parent)).hexdigest()[:12]}"
        _record(code).parent.mkdir(parents=True, exist_ok=True)
        files.write_atomically(_record(code), bytes(path.parent))
        return Path(code, path.name)

    return _with_paths(values, stored)


def _record(code: str) -> Path:
    return files.cache_dir() / "places" / code


def _with_paths(values: dict[str, Any], change: Callable[[Path], Path]) -> dict[str, Any]:
    def changed(given: Any) -> Any:
        if isinstance(given, str | Path):
            return change(Path(given)).as_posix()
        if isinstance(given, list):
            return [changed(item) for item in given]
        if isinstance(given, dict):
            return {key: item if key in _NO_PATHS else changed(item) for key, item in given.items()}
        return given

    if not isinstance(data := values.get("data"), dict):
        return values
    return values | {
        "data": data | {k: changed(data[k]) for k in DataConfig.FILE_KEYS if k in data}
    }
