"""Turn a pretrained Marian or T5 model into an ordinary model folder."""

import logging
from pathlib import Path

from mtrans import files
from mtrans.conversion.pretrained import converted
from mtrans.conversion.repository import Repository
from mtrans.languages import listed
from mtrans.store.folder import FORMAT, Manifest, ModelDir, Origin, manifest_entries
from mtrans.store.tensors import save_tensors, weights_of
from mtrans.tokenizers import vocabulary

log = logging.getLogger(__name__)
_MAX_LENGTH = 200  # tokens; these models learnt from sentences


def import_model(
    name: str | Path, out: str | Path, *, source: str | None = None, target: str | None = None
) -> Path:
    """`name` is a folder, or a model on the Hugging Face Hub. Returns the new model folder."""
    files.require_unused(out := Path(out))
    repository = Repository.open(name)
    config, found, network = converted(repository, source, target)
    licence = repository.card.get("license")
    origin = Origin(
        name=repository.name if repository.revision else repository.folder.resolve().name,
        revision=repository.revision,
        licence=(", ".join(map(str, licence)) if isinstance(licence, list) else licence) or None,
    )
    with files.atomic_folder(out.resolve()) as temporary:
        folder, contents = ModelDir(temporary), vocabulary.contents(found.tokenizers)
        files.write_contents(folder.tokenizer, contents)
        save_tensors(folder.weights, weights_of(network))
        folder.write_config(config)
        folder.write_manifest(
            Manifest(
                format=FORMAT,
                tokenizer_sha256=files.sha256_of_contents(contents),
                max_length=_MAX_LENGTH,
                data="",
                origin=origin,
                finished=True,
                **manifest_entries(found.directions),
            )
        )
    size = sum(weight.numel() for weight in network.parameters())
    log.info(f"Imported {origin}: {listed(found.directions)}, {size:,} parameters.")
    return out
