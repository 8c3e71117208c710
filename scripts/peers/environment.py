"""The scratch virtual environment that holds the peers."""

import argparse
import os
import subprocess
import venv
from importlib.metadata import version
from pathlib import Path

from scripts.measure import note

EOLE = "eole==0.6.4"
SOCKEYE = "sockeye==3.1.34"

# Stops glibc from returning freed memory, as mtrans does for itself. Neither peer does, but a
# user could set these, so the peers get them. They buy speed with a somewhat higher peak.
KEEP_FREED_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(2**32), "MALLOC_MMAP_THRESHOLD_": str(2**30)}


def add_folder_argument(parser: argparse.ArgumentParser) -> None:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    parser.add_argument(
        "--peers-folder",
        type=Path,
        default=cache / "mtrans" / "peers",
        help="where the peers are installed",
    )


def install(folder: Path) -> Path:
    """Install the peers under `folder`, unless they are there, and return their Python."""
    home = folder.expanduser().resolve() / "venv"
    python = home / "bin" / "python"
    # The same torch as ours, so that the toolkits are compared and not their kernels.
    torch = f"torch=={version('torch').partition('+')[0]}"
    installs = [
        [torch],
        [torch, EOLE, "aiohttp"],  # Eole imports aiohttp without declaring it
        ["--no-deps", SOCKEYE],  # it pins torch below 1.14; Eole brings all else it needs
    ]
    stamp = home / "installed.txt"
    if stamp.exists() and stamp.read_text(encoding="utf-8") == repr(installs):
        return python
    note(f"Installing the peers in {home}")
    if not python.exists():
        venv.create(home, with_pip=True, symlinks=True)
    for arguments in installs:
        subprocess.run([python, "-m", "pip", "install", "--quiet", *arguments], check=True)
    stamp.write_text(repr(installs), encoding="utf-8")
    return python
