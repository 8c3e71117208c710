"""Multi30k's raw files: downloaded once and checked, or read from MTRANS_MULTI30K."""

import hashlib
import http.client
import logging
import os
import time
import urllib.request
from pathlib import Path

from mtrans.config.schema import DataConfig, Files
from mtrans.errors import UserError
from mtrans.files import cache_dir, sha256, write_atomically
from mtrans.languages import Direction

log = logging.getLogger(__name__)

COMMIT = "a3d2e0d26b56f3846f66a952536ffed4e401d05a"
URL = f"https://raw.githubusercontent.com/multi30k/dataset/{COMMIT}/data/task1/raw"
TIMEOUT_SECONDS = 15.0
RETRY_PAUSES = (0.0, 1.0, 3.0)
_MAX_BYTES = 1 << 24
_SUMS = Path(__file__).with_name("multi30k.sha256").read_text("utf-8").split()
CHECKSUMS = dict(zip(_SUMS[1::2], _SUMS[::2], strict=True))


def splits(source: str, target: str) -> list[str]:
    """The splits that exist in both languages."""
    for language in (source, target):
        if f"train.{language}.gz" not in CHECKSUMS:
            raise UserError(
                f"Multi30k has en, de, fr and cs, not {language}. Give your own corpus with --data."
            )
    names = dict.fromkeys(name.split(".")[0] for name in CHECKSUMS)
    return [
        name for name in names if {f"{name}.{source}.gz", f"{name}.{target}.gz"} <= {*CHECKSUMS}
    ]


def files(split: str, source: str, target: str) -> Files:
    return Files(source=str(file_path(split, source)), target=str(file_path(split, target)))


def with_files(data: DataConfig) -> DataConfig:
    if not data.corpus:
        return data
    train, val = corpora(data)
    return data.model_copy(update={"train": [*train, *data.train], "val": data.val or val})


def corpora(data: DataConfig) -> tuple[list[Files], list[Files]]:
    """To train and to validate on. Beside a user's own corpora, it may lack some directions."""
    if len(data.directions) == 1:
        download(*data.as_asked)
        return [files("train", *data.as_asked)], [files("val", *data.as_asked)]
    train, val = list[Files](), list[Files]()
    ways = (each for each in data.directions if has(each) or not data.train)
    for source, target in sorted({(min(one, other), max(one, other)) for one, other, _ in ways}):
        download(source, target)
        for split, found in (("train", train), ("val", val)):
            stated = {"languages": [source, target]}
            found.append(files(split, source, target).model_copy(update=stated))
    return train, val


def has(direction: Direction) -> bool:
    return all(f"train.{language}.gz" in CHECKSUMS for language in direction[:2])


def download(source: str, target: str) -> None:
    """Fetch every split, so that scoring works offline later. A local folder may lack some."""
    for split in splits(source, target):
        if not os.environ.get("MTRANS_MULTI30K"):
            files(split, source, target)


def file_path(split: str, language: str) -> Path:
    name = f"{split}.{language}.gz"
    if folder := os.environ.get("MTRANS_MULTI30K"):
        return _local_file(Path(folder) / name)
    path = cache_dir() / "multi30k" / name
    if not path.is_file() or sha256(path) != CHECKSUMS[name]:
        content = _fetch(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content, as_is=True)
    return path


def _local_file(zipped: Path) -> Path:
    if zipped.is_file():
        if sha256(zipped) != CHECKSUMS[zipped.name]:
            log.warning("%s differs from the published file; scores may not compare.", zipped)
        return zipped
    if (unzipped := zipped.with_suffix("")).is_file():
        return unzipped
    raise UserError(f"MTRANS_MULTI30K: {zipped} is missing. It comes from {URL}/{zipped.name}")


def _fetch(name: str) -> bytes:
    log.info("Downloading %s", name)
    for pause in RETRY_PAUSES:
        time.sleep(pause)
        try:
            with urllib.request.urlopen(f"{URL}/{name}", timeout=TIMEOUT_SECONDS) as response:
                content: bytes = response.read(_MAX_BYTES)
        except (OSError, http.client.HTTPException) as error:
            problem = str(error)
            continue
        if hashlib.sha256(content).hexdigest() == CHECKSUMS[name]:
            return content
        problem = "its checksum is wrong"
    raise UserError(
        f"Could not download {URL}/{name}: {problem}. To work offline, copy the files in "
        "data/task1/raw of github.com/multi30k/dataset to a folder, and set MTRANS_MULTI30K to it."
    )
