"""Where a model's held-out sets are kept. People share model folders, so private ones stay out."""

from pathlib import Path
from typing import Any

from mtrans import files
from mtrans.config.loading import BUNDLED
from mtrans.config.schema import DataConfig
from mtrans.data import held_out


def in_cache(sha256: str) -> Path:
    return files.cache_dir() / "held-out" / sha256


def described(splits: Path) -> dict[str, Any]:
    """All that a manifest says of them."""
    sizes = {n: len(held_out.read_split(splits, n)[0]) for n in held_out.split_names(splits)}
    return {"splits": sizes, "splits_sha256": files.sha256_of_folder(splits)}


def are_public(data: DataConfig) -> bool:
    """Multi30k is not named by its files, and the only other public corpus is the bundled one."""
    given = filter(None, (*data.train, data.val, data.general, *data.tests.values()))
    bundled = BUNDLED.with_name("data").resolve() / "demo"
    return all(Path(path).parent == bundled for each in given for path in each.paths)


def remember(splits: Path) -> None:
    """Unlike the prepared data, this copy outlives a change to the corpus or to mtrans."""
    sha256 = files.sha256_of_folder(splits)
    if files.sha256_of_folder(folder := in_cache(sha256)) != sha256:
        folder.mkdir(parents=True, exist_ok=True)
        for path in splits.iterdir():
            files.write_atomically(folder / path.name, path.read_bytes())
