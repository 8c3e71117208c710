"""Translation speed on Multi30k's test2016: our engines, bare CTranslate2, Eole and the server.

Eole gets the same weights. The systems take turns, and each one's best round counts. The two
models are trained first, unless their folders are there.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import ctranslate2
import torch

from mtrans import Translator, export, metrics
from mtrans.store.saved import SavedModel
from scripts.bench.serve import served
from scripts.measure import MTRANS, core_count, note, report
from scripts.peers import corpus, environment, eole_twin

System = Callable[[], tuple[float, list[str]]]  # seconds, and translations
BEAM = 5
PEERS_LENGTH_PENALTY = 1.0  # the default of both, whatever our model's recipe has


def timed(work: Callable[[], list[str]]) -> tuple[float, list[str]]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def exported_copies(arguments: argparse.Namespace, scratch: Path) -> dict[str, Path]:
    if not arguments.model.exists():
        subprocess.run([*MTRANS, "train", "tiny", "--out", arguments.model], check=True)
    if not arguments.student.exists():
        command = ["distill", arguments.model, "student", "--out", arguments.student]
        subprocess.run([*MTRANS, *command], check=True)
    copies = {}
    for name, model, options in (
        ("float32", arguments.model, {"quantize": "none"}),
        ("int8", arguments.model, {}),
        ("int8, shortlist", arguments.model, {"shortlist": True}),
        ("student, int8, greedy", arguments.student, {}),
    ):
        copies[name] = shutil.copytree(model, scratch / str(len(copies)))
        export(copies[name], **options)
    return copies


def others(model: Path, sources: list[str], python: Path, held: ExitStack) -> dict[str, System]:
    """Bare CTranslate2 and Eole, on ready tokens, each in several batch sizes."""
    saved = SavedModel.load(model)
    folder, tokenizers, shape = saved.folder, saved.tokenizers, saved.config.model
    pieces = tokenizers.source.subwords
    tokens = [[pieces[i] for i in ids] for ids in tokenizers.source.encode(sources)]
    cores = torch.get_num_threads()
    bare = ctranslate2.Translator(str(folder.export), inter_threads=core_count(), intra_threads=1)
    torch.set_num_threads(cores)  # loading left torch one core, and our engine is timed here
    eole_twin.write(saved.network(), shape, pieces, model / "eole")
    eole = held.enter_context(eole_twin.loaded(python, model / "eole", tokens, BEAM))

    def as_text(seconds: float, lines: list[str]) -> tuple[float, list[str]]:
        return seconds, [line.replace(" ", "").replace("▁", " ").strip() for line in lines]

    def run_bare(size: int) -> tuple[float, list[str]]:
        search = partial(bare.translate_batch, tokens, beam_size=BEAM, max_batch_size=size)
        return as_text(*timed(lambda: [" ".join(found.hypotheses[0]) for found in search()]))

    def run_eole(size: int) -> tuple[float, list[str]]:
        return as_text(*eole_twin.predict(eole, size))

    return {f"bare int8 @{size}": partial(run_bare, size) for size in (16, 32)} | {
        f"Eole @{size}": partial(run_eole, size) for size in (64, 128)
    }


def cold_starts(model: Path, sentence: str) -> tuple[float, float]:
    """The seconds for one sentence, and for `import torch`: the best of five each."""
    commands = [*MTRANS, "translate", model], [sys.executable, "-c", "import torch"]
    run = partial(subprocess.run, input=sentence.encode(), capture_output=True, check=True)
    rounds = [[timed(partial(run, command))[0] for command in commands] for _ in range(5)]
    ours, import_torch = map(min, zip(*rounds, strict=True))
    return ours, import_torch


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, default=Path("runs/tiny"))
    parser.add_argument("--student", type=Path, default=Path("runs/student"))
    parser.add_argument("--split", default="test_2016_flickr")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--server-seconds", type=float, default=60)
    environment.add_folder_argument(parser)
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    python = environment.install(arguments.peers_folder)
    sources, references = (corpus.raw_lines(arguments.split, side) for side in ("en", "de"))
    rates: dict[str, float] = {}
    bleu: dict[str, float] = {}
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as held:
        copies = exported_copies(arguments, Path(scratch))
        ours = {name: Translator.load(path, engine="ct2") for name, path in copies.items()}
        ours["PyTorch"] = Translator.load(arguments.model, engine="torch", device="cpu")
        systems = {
            name: partial(timed, partial(t.translate, sources, length_penalty=PEERS_LENGTH_PENALTY))
            for name, t in ours.items()
        }
        systems |= others(copies["int8"], sources, python, held)
        for _ in range(arguments.rounds):
            for label, system in systems.items():
                seconds, translations = system()
                note(f"{label}: {len(sources) / seconds:,.0f} sentences/s")
                name = label.partition(" @")[0]
                rates[name] = max(rates.get(name, 0), len(sources) / seconds)
                bleu[name] = metrics.bleu(translations, references, "de")
        sizes = [
            sum(f.stat().st_size for f in copies[n].glob("ct2/*")) for n in ("int8", "float32")
        ]
        cold, import_torch = cold_starts(copies["int8"], sources[0])
        server = served(copies["int8"], sources, arguments.server_seconds)
        server_rate = server.pop("server_rate")

    print(f"{'':24}sentences/s  against Eole  sacreBLEU")
    for name, rate in rates.items():
        print(f"{name:24}{rate:11,.0f}{rate / rates['Eole']:14.2f}{bleu[name]:11.2f}")
    print(f"{'int8, served':24}{server_rate:11,.0f}{server_rate / rates['Eole']:14.2f}")
    print(f"Exports: {sizes[0] / 1e6:.2f} MB in int8, {sizes[1] / 1e6:.2f} MB in float32")
    print(f"One sentence from cold: {cold:.2f} s; import torch: {import_torch:.2f} s")
    figures = {
        "int8_to_eole": rates["int8"] / rates["Eole"],
        "pipeline_to_bare": rates["int8"] / rates["bare int8"],
        "int8_smaller_by": 1 - sizes[0] / sizes[1],
        "int8_bleu_change": bleu["int8"] - bleu["float32"],
        "pytorch_to_eole": rates["PyTorch"] / rates["Eole"],
        "student_to_teacher": rates["student, int8, greedy"] / rates["int8"],
        "student_bleu_change": bleu["student, int8, greedy"] - bleu["int8"],
        "cold_start_to_import_torch": cold / import_torch,
        "server_to_file": server_rate / rates["int8"],
    }
    print(f"The default export's engine: {ours['int8'].engine}")
    report(**{name: round(value, 3) for name, value in figures.items()}, **server)


if __name__ == "__main__":
    main()
