"""Where a model's held-out sets are kept. People share model folders, so private ones stay out."""

from collections.abc import Mapping
from itertools import chain
from pathlib import Path

from mtrans import files
from mtrans.config.loading import BUNDLED
from mtrans.config.schema import DataConfig


def in_cache(sha256: str) -> Path:
    return files.cache_dir() / "held-out" / sha256


def are_public(data: DataConfig) -> bool:
    """Multi30k is not named by its files, and the only other public corpus is the bundled one."""
    given = filter(None, chain(data.train, data.val, [data.general], *data.tests.values()))
    bundled = BUNDLED.with_name("data").resolve() / "demo"
    return all(Path(path).parent == bundled for each in given for path in each.paths)


def remember(contents: Mapping[str, bytes]) -> None:
    """Unlike the prepared data, this copy outlives a change to the corpus or to mtrans."""
    sha256 = files.sha256_of_contents(contents)
    if files.sha256_of_folder(in_cache(sha256)) != sha256:
        files.write_contents(in_cache(sha256), contents)
