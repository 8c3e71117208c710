"""What the benchmarks share: the processor's name, and a command's time and peak memory."""

import json
import os
import platform
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

LOG_LINES_SHOWN = 12
MTRANS = [sys.executable, "-m", "mtrans"]


class CommandError(Exception):
    """A measured command failed or ran out of time."""


class Usage(NamedTuple):
    seconds: float
    peak_megabytes: float


def processor_name() -> str:
    name = platform.processor() or platform.machine()
    cpuinfo = Path("/proc/cpuinfo")
    if cpuinfo.exists():
        for line in cpuinfo.read_text(encoding="utf-8").splitlines():
            if line.startswith("model name"):
                name = line.partition(":")[2].strip()
                break
    return f"{name}, {core_count()} cores"


def device_name(device: Any) -> str:
    import torch  # late: see run_measured

    name_of = getattr(torch.get_device_module(device), "get_device_name", str)
    return processor_name() if device.type == "cpu" else name_of(device)


def core_count() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def run_measured(
    command: Sequence[str | Path],
    log: Path,
    variables: Mapping[str, str] | None = None,
    timeout: float | None = None,
) -> Usage:
    """Run `command` with its output in `log`, adding `variables` to its environment.

    The peak is the resident size of the largest single process. Linux starts a child's peak at
    its parent's, so a caller that wants the figure must stay small: it must not import torch.
    """
    started = time.perf_counter()
    with log.open("wb") as output:
        process = subprocess.Popen(
            command, stdout=output, stderr=output, env={**os.environ, **(variables or {})}
        )
    alarm = threading.Timer(timeout or threading.TIMEOUT_MAX, process.kill)
    alarm.start()
    try:
        _, status, resources = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    finally:
        alarm.cancel()
        process.kill()  # does nothing unless we were interrupted
    seconds = time.perf_counter() - started
    if process.returncode != 0:
        if timeout and seconds >= timeout:
            raise CommandError(f"stopped after {timeout:.0f} s")
        lines = log.read_text(encoding="utf-8", errors="replace").splitlines()
        raise CommandError("\n".join([f"exit {process.returncode}", *lines[-LOG_LINES_SHOWN:]]))
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return Usage(seconds, resources.ru_maxrss * bytes_per_unit / 1e6)


def training_lines(model: Path) -> list[dict[str, Any]]:
    lines = (model / "metrics.jsonl").read_text(encoding="utf-8").splitlines()
    return [record for record in map(json.loads, lines) if "target_tokens" in record]


def tokens_per_second(model: Path, warm_up_steps: int) -> float:
    first, *_, last = (line for line in training_lines(model) if line["step"] >= warm_up_steps)
    return (last["target_tokens"] - first["target_tokens"]) / (last["seconds"] - first["seconds"])


def report(**figures: Any) -> None:
    """A benchmark's last line."""
    print(json.dumps({"processor": processor_name()} | figures))


def note(message: str) -> None:
    """Progress goes to standard error, leaving standard output to the results."""
    print(message, file=sys.stderr, flush=True)
