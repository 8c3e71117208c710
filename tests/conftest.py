import logging
import os
from importlib.util import find_spec

import pytest

from tests.helpers import FROZEN, MULTI30K

pytest_plugins = ["tests.steps", "tests.rewriting"]

if find_spec("hypothesis"):  # `make gpu-check` does without
    from hypothesis import HealthCheck, settings

    settings.register_profile(
        "seeded",
        derandomize=True,
        max_examples=60,
        deadline=None,
        database=None,
        suppress_health_check=[HealthCheck.too_slow],
    )
    settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """A machine with a GPU may lack some packages, and be unable to get them."""
    try:
        return (yield)
    except ModuleNotFoundError as error:
        if "MTRANS_TEST_DEVICE" not in os.environ:
            raise
        pytest.skip(f"{error.name} is not installed")


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory):
    """No test uses the cache of mtrans, or downloads Multi30k."""
    os.environ["MTRANS_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["MTRANS_MULTI30K"] = str(MULTI30K)


@pytest.fixture(autouse=True)
def plain_logging():
    yield
    logging.getLogger("mtrans").handlers = []


@pytest.fixture(scope="session")
def translator():
    from mtrans import Translator

    return Translator.load(FROZEN, device="cpu")


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Runs a command in this process, in an empty folder. Returns (status, stdout, stderr)."""
    from mtrans.cli.main import main

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["mtrans", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit:
            main()
        return exit.value.code, *capsys.readouterr()

    return run
