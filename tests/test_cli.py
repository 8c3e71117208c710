import json
import os
import shutil
import subprocess
import sys
from subprocess import PIPE

import pytest

import mtrans
from tests.helpers import FROZEN, INPUTS, MTRANS, ROOT, run

CLEAN, CORPUS = INPUTS / "translate" / "clean.txt", INPUTS / "corpus"


def test_help_imports_nothing_heavy():
    result = run("train", "--help", PYTHONPROFILEIMPORTTIME="1")
    imported = {line.split("|")[-1].strip() for line in result.stderr.decode().splitlines()}
    assert b"--minutes" in result.stdout
    assert "typer" in imported
    assert not imported & {"torch", "numpy", "spacy", "mtrans.config"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "tyni"], "no such config"),
        (["train", "demo", "--data", "missing.tsv"], "missing.tsv: no such file"),
        (
            ["train", "demo", "--data", CORPUS / "clean.en", "--data", CORPUS / "one-short.de"],
            "has 4",
        ),
        (["train", "demo", "--set", "model.widht=8"], "Did you mean model.width?"),
        (["train", "demo", "--set", "width"], "KEY=VALUE"),
        (["train", "demo", "--set", "model.width=8", "--set=model.width=16"], "as 8 and as 16"),
        (["train", "demo", "--set", "training.seed=2", "--seed", "3"], "seed is given twice"),
        (["train", "demo", "--device", "cuda:99"], "no device cuda:99"),
        (["train", "demo", "--device", "gpu"], "Unknown device"),
        (["train", "demo", "--minutes", "1", "--steps", "5"], "either minutes or steps"),
        (["train", "demo", "--minutes", "nan"], "finite"),
        (["train", "demo", "--resume", "--overwrite"], "not both"),
        (["train", "demo", "--init", "nowhere"], "no such model folder"),
        (["prepare", "tiny", "--to", "zh"], "--data"),
        (["translate", FROZEN, "missing.txt"], "no such file"),
        (["translate", FROZEN, INPUTS / "translate" / "cp1252.txt", "-o", "out"], "cp1252.txt:2"),
        (["translate", FROZEN, CLEAN, "-o", "no/where.txt"], "does not exist"),
        (["translate", FROZEN, CLEAN, "-o", "out", "--beam", "0"], "beam should be greater than 0"),
        (["translate", FROZEN, CLEAN, "--beam", "2", "--n-best", "3"], "n-best"),
        (["translate", FROZEN, CLEAN, "--glossary", CLEAN], "one column"),
        (["evaluate", FROZEN, "--split", "dev"], "Its splits: test, val"),
        (["evaluate", FROZEN, "--src", CLEAN], "both --src and --ref"),
        (["evaluate", FROZEN, "--src", CLEAN, "--ref", CORPUS / "clean.de"], "has 5 lines"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(cli, tmp_path, arguments, message):
    status, out, err = cli(*arguments)
    assert (status, out) == (2, "")
    assert err.count("Error: ") == 1
    assert message in err.splitlines()[-1]
    assert list(tmp_path.iterdir()) == []


def test_from_a_table_to_a_translated_file(cli, tmp_path):
    data = ["--data", CORPUS / "excel.csv", "--from", "de", "--to", "en"]
    assert "5 read, 5 kept" in cli("prepare", "demo", *data)[1]
    assert cli("train", "demo", *data, "--steps", "2")[0] == 0
    assert cli("translate", "runs/demo", CORPUS / "clean.de", "-o", "out.txt")[:2] == (0, "")
    assert len((tmp_path / "out.txt").read_text("utf-8").splitlines()) == 5


def test_evaluate_scores_what_translate_writes(cli):
    source, references = FROZEN / "splits" / "val.source", FROZEN / "splits" / "val.target"
    cli("translate", FROZEN, source, "-o", "out.txt")
    scored = json.loads(cli("score", "out.txt", "--ref", references, "--lang", "de", "--json")[1])
    evaluated = json.loads(cli("evaluate", FROZEN, "--json", "--device", "cpu")[1])
    assert evaluated == {"val": scored | {"engine": "torch float32"}}
    assert {"bleu", "chrf", "bleu_lc_tok", "bleu_lc_tok_signature"} <= set(scored)


def test_the_output_may_be_the_input(cli, tmp_path):
    expected = cli("translate", FROZEN, shutil.copy(CLEAN, "both.txt"))[1]
    assert cli("translate", FROZEN, "both.txt", "-o", "both.txt")[0] == 0
    assert (tmp_path / "both.txt").read_text("utf-8") == expected


def test_the_output_may_not_be_appended_to_the_input(tmp_path):
    path = shutil.copy(CLEAN, tmp_path / "both.txt")
    with path.open("rb") as reading, path.open("ab") as appending:
        for arguments in ([path], []):
            command = [*MTRANS, "translate", FROZEN, *arguments]
            job = subprocess.run(command, stdin=reading, stdout=appending, stderr=PIPE, timeout=60)
            assert (job.returncode, b"is also where the output" in job.stderr) == (2, True)
    assert path.read_bytes() == CLEAN.read_bytes()


def test_python_translates_a_file_as_the_command_does(cli, tmp_path):
    mtrans.translate(FROZEN, CLEAN, "out.txt", beam=2)
    expected = cli("translate", FROZEN, CLEAN, "--beam", "2")[1]
    assert (tmp_path / "out.txt").read_text("utf-8") == expected != ""


def test_json_has_an_object_for_each_line(cli):
    out = cli("translate", FROZEN, INPUTS / "translate" / "blank-lines.txt", "--n-best", "2")[1]
    lines = [json.loads(line) for line in out.splitlines()]
    assert [len(line["n_best"]) for line in lines] == [1, 2, 1, 1, 2, 1]
    assert lines[1]["n_best"][0] == {"text": lines[1]["text"], "score": lines[1]["score"]}


def test_a_pipe_in_the_c_locale_is_answered_at_once_and_may_be_closed():
    environment = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    command = [*MTRANS, "translate", FROZEN]
    with subprocess.Popen(command, 0, stdin=PIPE, stdout=PIPE, stderr=PIPE, env=environment) as job:
        job.stdin.write("The girl buys a hat. 😀\n".encode())
        assert job.stdout.readline().decode() == "Das Mädchen kauft einen Hut. 😀\n"
        job.stdout.close()  # as `head -1` does
        job.stdin.write(b"A man buys the hat.\n")
        assert job.stderr.read() == b""


def test_the_wheel_works_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), tmp_path / "site", "zip")
    program = (
        "import mtrans; print(mtrans.load_config('demo').data.val[0].table, mtrans.prepare('demo'))"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    printed = subprocess.check_output(
        [sys.executable, "-c", program], cwd=tmp_path, env=environment
    )
    assert printed.decode().startswith(str(tmp_path / "site" / "mtrans" / "bundled"))
    assert b"4,000 kept" in printed


@pytest.mark.parametrize(("flags", "count"), [([], 1), (["--no-mend"], 0)])
def test_mending_can_be_switched_off(cli, tmp_path, monkeypatch, flags, count):
    monkeypatch.setattr(
        "mtrans.tokenizers.subwords.Subwords.decode", lambda *_: "Ein Mann kauft Hüte."
    )
    (tmp_path / "in.txt").write_text("A man buys 12 hats.\n")
    status, out, _ = cli("translate", FROZEN, "in.txt", *flags)
    assert (status, out.count("12")) == (0, count)
