"""Train a student on a teacher's translations (Kim and Rush 2016), and compare the two."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

from mtrans import metrics
from mtrans.config.checking import changed
from mtrans.config.loading import load_config
from mtrans.config.names import default_folder
from mtrans.config.schema import Config
from mtrans.conversion.fastest import fastest_translator
from mtrans.errors import UserError
from mtrans.store.saved import SavedModel
from mtrans.store.tensors import count_parameters
from mtrans.workflows.evaluate import read_split
from mtrans.workflows.train import train

_CORPUS_KEYS = {"corpus", "train", "val", "tests", "encoding", "split_seed"}


class Measured(NamedTuple):
    beam: int
    engine: str
    bleu: float
    parameters: int
    megabytes: float  # of model.safetensors
    sentences_per_second: float


@dataclass(frozen=True)
class Comparison:
    folder: Path  # the student's
    teacher: Measured
    student: Measured

    def __str__(self) -> str:
        lines = [f"{'':9}beam  val BLEU  parameters      MB  sentences/s  engine"]
        for name, m in (("teacher", self.teacher), ("student", self.student)):
            lines.append(
                f"{name:9}{m.beam:4}{m.bleu:10.2f}{m.parameters:12,}{m.megabytes:8.1f}"
                f"{m.sentences_per_second:13,.0f}  {m.engine}"
            )
        speed = self.student.sentences_per_second / self.teacher.sentences_per_second
        gain = self.student.bleu - self.teacher.bleu
        return "\n".join(
            [*lines, f"The student is {speed:.1f} times as fast, at {gain:+.2f} BLEU."]
        )


def distill(
    teacher: str | Path,
    config: str | Path | Config,
    out: str | Path | None = None,
    *,
    mono: Sequence[str | Path] = (),
    **training: Any,
) -> Comparison:
    """`mono` names files in the source language. Other keywords are those of `train`."""
    out = Path(out) if out else default_folder(config)
    taught = SavedModel.load(teacher).require_one_direction("distill")
    config = _student_config(taught, load_config(config), mono)
    student = SavedModel.load(train(config, out, **training))
    val = read_split(student, "val")
    models = taught, student
    return Comparison(out, *(_measure(model, *val, config.training.device) for model in models))


def _student_config(teacher: SavedModel, config: Config, mono: Sequence[str | Path]) -> Config:
    """With the teacher's languages, and with its corpus unless the config names training files."""
    keys = {"source", "target"} | (set() if config.data.train else _CORPUS_KEYS)
    if "encoding" in config.data.model_dump(exclude_defaults=True):
        keys.discard("encoding")
    if not (config.data.train or teacher.config.training):
        raise UserError(
            f"{teacher.path} has no corpus of its own. Give the student one with --data."
        )
    own = teacher.config if config.data.train else teacher.folder.read_config()
    inherited = own.data.model_dump(include=keys)
    listed = config.data.teacher.text if config.data.teacher else []
    text = [*listed, *(str(Path(path).resolve()) for path in mono)]
    given = {"model": str(teacher.path.resolve()), "text": text}
    data = changed(config.data, "The student's data", **inherited, teacher=given)
    return config.model_copy(update={"data": data})


def _measure(saved: SavedModel, sources: list[str], references: list[str], device: str) -> Measured:
    translator = fastest_translator(saved, device)
    translator.translate(sources[:50])  # the first call sets up buffers
    started = perf_counter()
    translations = [result.text for result in translator.results(sources)]
    seconds = perf_counter() - started
    return Measured(
        beam=saved.config.decoding.beam,
        engine=translator.engine,
        bleu=metrics.bleu(translations, references, translator.target),
        parameters=count_parameters(saved.folder.weights),
        megabytes=saved.folder.weights.stat().st_size / 1e6,
        sentences_per_second=len(sources) / seconds,
    )
