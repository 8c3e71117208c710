"""`eole predict` with the model kept loaded. Runs in the peers' environment.

For each batch size on standard input, it prints the seconds and the translations, as JSON.
"""

import json
import logging
import sys
import time

import yaml
from eole.config.run import PredictConfig
from eole.inference_engine import InferenceEnginePY


def main() -> None:
    logging.disable(logging.INFO)
    engine = InferenceEnginePY(PredictConfig(**yaml.safe_load(sys.argv[1])))
    for line in sys.stdin:
        engine.config.batch_size = int(line)
        started = time.perf_counter()
        *_, translations = engine.infer_file()
        seconds = time.perf_counter() - started
        print(json.dumps([seconds, [best for best, *_ in translations]]), flush=True)


if __name__ == "__main__":
    main()
