"""The server's part of bench-translate, which needs no peer: its rate, and a short request's wait.

The model should have an export.
"""

import argparse
import subprocess
from html import escape
from itertools import cycle
from pathlib import Path

from scripts.load import hammer, longest_wait
from scripts.measure import MTRANS, note, report
from scripts.peers import corpus

LONG_BYTES = 97_000  # just under the default limit


def query(text: str, **more: str) -> dict[str, str]:
    return {"q": text, "source": "en", "target": "de", **more}


def long_text(parts: list[str]) -> str:
    text = ""
    for part in cycle(parts):
        if len(text.encode()) >= LONG_BYTES:
            break
        text += part
    return text


def served(model: Path, sources: list[str], seconds: float) -> dict[str, float]:
    lines = query(long_text([f"{source}\n" for source in sources]))
    one_line = query(long_text([f"{source} " for source in sources]))
    page = query(long_text([f"<p>{escape(source)}</p>" for source in sources]), format="html")
    loads = {
        "alone": ([], False),
        "behind_lines": ([lines], False),
        "behind_one_line": ([one_line], False),
        "behind_html": ([page], False),
        "behind_four_abandoned": ([lines, one_line, page, lines], True),
    }
    command = [*MTRANS, "serve", model, "--port", "0", "--device", "cpu"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = int(server.stderr.readline().rpartition(":")[2])
            rate, errors = hammer(port, list(map(query, sources)), clients=32, seconds=seconds)
            figures = {"server_rate": round(rate, 1), "server_errors": errors}
            for name, (long, hang_up) in loads.items():
                wait = longest_wait(port, query(sources[0]), long, hang_up=hang_up)
                note(f"A short request {name.replace('_', ' ')}: at most {wait:.2f} s")
                figures[f"wait_{name}"] = round(wait, 3)
            return figures
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, default=Path("runs/tiny"))
    parser.add_argument("--split", default="test_2016_flickr")
    parser.add_argument("--seconds", type=float, default=60, help="Of 32 clients at once.")
    arguments = parser.parse_args()
    report(**served(arguments.model, corpus.raw_lines(arguments.split, "en"), arguments.seconds))


if __name__ == "__main__":
    main()
