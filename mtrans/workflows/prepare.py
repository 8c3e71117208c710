"""Read a corpus, learn its vocabulary and store it as id arrays, unless that is already done."""

import hashlib
import json
import logging
from pathlib import Path

from filelock import FileLock

from mtrans import files
from mtrans.config.loading import load_config
from mtrans.config.schema import Config, DataConfig, Files
from mtrans.data import corpus, multi30k, prepared
from mtrans.data.prepared import Prepared
from mtrans.text.tokenizer import Tokenizers
from mtrans.workflows.synthetic import describe_models, synthesis_for

log = logging.getLogger(__name__)
_CHECKSUM = "sha256"


def prepare(config: str | Path | Config) -> Prepared:
    """Returns the report that `mtrans prepare` prints."""
    return prepare_with(load_config(config), tokenizers=None)


def prepare_with(config: Config, tokenizers: Tokenizers | None) -> Prepared:
    """With `tokenizers`, no new vocabulary is learnt."""
    config = config.model_copy(update={"data": _with_multi30k_files(config.data)})
    folder = files.cache_dir() / "prepared" / _cache_key(config, tokenizers)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):  # another process may be at the same work
        if not _is_whole(folder):
            log.info("Preparing the data")
            for stale in (folder, *folder.parent.glob(f".{folder.name}.*")):
                files.remove(stale)
            with files.atomic_folder(folder) as draft:
                corpus.build(config, tokenizers, synthesis_for(config), draft).save(draft)
                files.write_atomically(draft / _CHECKSUM, _checksum(draft))
    result = Prepared.load(folder)
    for warning in result.warnings:
        log.warning("%s", warning)
    return result


def _with_multi30k_files(data: DataConfig) -> DataConfig:
    if not data.corpus:
        return data
    multi30k.download(data.source, data.target)
    train, val = (multi30k.files(split, data.source, data.target) for split in ("train", "val"))
    return data.model_copy(update={"train": [train, *data.train], "val": data.val or val})


def _cache_key(config: Config, tokenizers: Tokenizers | None) -> str:
    """Stands for all that the result depends on. Files count by name and content, not place."""

    def described(given: Files | None) -> object:
        paths = [files.require_file(Path(path)) for path in given.paths] if given else []
        return given and [given.columns, [(path.name, files.sha256(path)) for path in paths]]

    data = config.data
    inputs = {
        "format": prepared.FORMAT,
        # Without defaults, so that a key added by a later version does not stop a run resuming.
        "data": data.model_dump(exclude=set(DataConfig.FILE_KEYS), exclude_defaults=True),
        "tokenizer": config.tokenizer.model_dump(exclude_defaults=True),
        "models": describe_models(data),
        "files": [described(given) for given in (*data.train, data.val)],
        "tests": {name: described(given) for name, given in data.tests.items()},
    }
    digest = hashlib.sha256(json.dumps(inputs).encode())
    if tokenizers:
        digest.update(tokenizers.source.to_bytes() + tokenizers.target.to_bytes())
    return digest.hexdigest()[:16]


def _is_whole(folder: Path) -> bool:
    stamp = folder / _CHECKSUM
    return stamp.is_file() and stamp.read_bytes() == _checksum(folder).encode()


def _checksum(folder: Path) -> str:
    return files.sha256_of_folder(folder, leave_out=_CHECKSUM)
