"""What holds for every command: its options, its help and its standard streams."""

import json
import shlex
import subprocess
from pathlib import Path

import pytest
import typer

from mtrans import load_config
from mtrans.cli.main import app
from tests.helpers import FROZEN, INPUTS, MTRANS

CLEAN = INPUTS / "translate" / "clean.txt"
COMMANDS = typer.main.get_command(app).commands


@pytest.mark.parametrize("name", COMMANDS)
def test_no_repeated_option_drops_a_value(cli, name):
    for option in COMMANDS[name].params:
        if option.param_type_name == "option" and not (option.multiple or option.is_flag):
            first, last = option.opts[0], option.opts[-1]
            status, _, err = cli(name, first, "1", f"{last}=2")
            assert (status, f"{last} takes one value" in err) == (2, True)


def test_a_repeat_that_loses_nothing_is_allowed(cli):
    status, out, _ = cli("translate", FROZEN, CLEAN, *["--beam", "1", "--json"] * 2)
    assert (status, len([json.loads(line) for line in out.splitlines()])) == (0, 3)


def test_a_whole_section_and_one_of_its_keys_both_count():
    section = {"heads": 2}
    model = load_config("demo", {"model.width": 48, "model": section}).model
    assert (model.width, model.heads, section) == (48, 2, {"heads": 2})


@pytest.mark.parametrize("name", COMMANDS)
def test_help_shows_no_python_types(cli, name):
    status, out, _ = cli(name, "--help")
    assert (status, "Options:" in out, " <" in out) == (0, True, False)


@pytest.mark.parametrize("option", ["--temperature", "--top-p"])
def test_sampling_at_the_extremes(cli, option):
    greedy = cli("translate", FROZEN, CLEAN, "--top-k", "1")
    assert cli("translate", FROZEN, CLEAN, option, "1e-50") == greedy


def test_a_huge_temperature_still_draws_real_tokens(cli):
    status, out, _ = cli("translate", FROZEN, CLEAN, "--temperature", "1e50")
    assert (status, [bool(line) for line in out.splitlines()]) == (0, [True] * 3)


def test_a_huge_vocab_size_gives_all_the_pieces_that_there_are(cli):
    prepare = ["prepare", "demo", "--data", INPUTS / "corpus" / "pairs.csv", "--set"]
    huge, ample = (cli(*prepare, f"tokenizer.vocab_size={size}")[1] for size in (10**10, 8000))
    assert huge == ample != ""


def in_a_shell(arguments, redirection):
    command = f"{shlex.join(map(str, [*MTRANS, *arguments]))} {redirection}"
    job = subprocess.run(command, shell=True, capture_output=True, text=True)
    return job.returncode, job.stdout, job.stderr


def test_a_closed_standard_input_is_an_error():
    status, _, err = in_a_shell(["translate", FROZEN], "<&-")
    assert (status, err) == (2, "Error: Standard input is closed. Name a file, or pipe text in.\n")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("redirection", [">&-", "> /dev/full"])
def test_a_result_that_cannot_be_printed_is_an_error(redirection):
    status, _, err = in_a_shell(["--version"], redirection)
    assert (status, err.startswith("Error: Standard output: "), err.count("\n")) == (2, True, 1)


def test_with_standard_error_closed_no_message_is_among_the_results():
    assert in_a_shell(["translate", "nowhere"], "2>&-") == (2, "", "")


def test_help_groups_the_commands_and_cuts_no_summary(cli):
    out = cli("--help")[1]
    assert out.index("Get a model:") < out.index("  train ") < out.index("Score it:")
    assert all(f"\n  {name} " in out for name in COMMANDS)
    assert "to start from." in out and "tiny      ten minutes" in cli("train", "--help")[1]
