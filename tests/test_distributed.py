"""Real `torchrun` processes on the CPU, meeting over loopback."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import torch

from mtrans import train
from mtrans.store.tensors import load_tensors
from tests.helpers import metrics_of, toy_config, toy_config_file, wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it names Linux's loopback device")


@pytest.fixture
def launch(tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]

    def launch(nodes, processes, **settings):
        command = [sys.executable, "-m", "torch.distributed.run", f"--nnodes={nodes}"]
        command += [
            f"--nproc-per-node={processes}",
            "--master-addr=127.0.0.1",
            f"--master-port={port}",
        ]
        job = [
            "-m",
            "mtrans",
            "train",
            toy_config_file(tmp_path, **settings),
            "--out",
            tmp_path / "m",
        ]
        environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
        launched = []
        for node in range(nodes):
            arguments = [*command, f"--node-rank={node}", *job]
            process = subprocess.Popen(
                arguments, stderr=subprocess.PIPE, text=True, env=environment
            )
            launched.append(stack.enter_context(process))
            stack.callback(process.terminate)
        return launched

    with ExitStack() as stack:
        yield launch


def finish(node):
    messages = node.communicate(timeout=180)[1]
    return node.returncode, messages


def test_two_ranks_match_one_process_with_the_doubled_batch(launch, tmp_path):
    settings = {"model__dropout": 0.0, "training__steps": 10, "training__accumulate": 2}
    settings["training__average_share"] = 0.3
    (node,) = launch(nodes=1, processes=2, **settings)
    alone = train(toy_config(training__batch_tokens=512, **settings), tmp_path / "alone")
    status, messages = finish(node)
    assert status == 0, messages
    assert messages.count("Pairs:") == 1
    (ours,), (expected,) = metrics_of(tmp_path / "m"), metrics_of(alone)
    assert ours["target_tokens"] == expected["target_tokens"]
    assert ours["loss"] == pytest.approx(expected["loss"], rel=1e-4)
    weights = [load_tensors(folder / "model.safetensors")[0] for folder in (tmp_path / "m", alone)]
    torch.testing.assert_close(*weights, rtol=0, atol=1e-3)


def test_two_nodes_agree_when_the_time_is_up(launch, tmp_path):
    nodes = launch(nodes=2, processes=1, training__minutes=0.15, training__average_share=0.1)
    for status, messages in map(finish, nodes):
        assert status == 0, messages
    assert (
        len(metrics_of(tmp_path / "m", "val_bleu"))
        >= len(metrics_of(tmp_path / "m", "mean_bleu"))
        == 1
    )
    assert '"finished": true' in (tmp_path / "m" / "manifest.json").read_text()


def test_a_killed_rank_hangs_nothing(launch, tmp_path):
    first, second = launch(nodes=2, processes=1, training__steps=10**6)
    wait_until(lambda: any(tmp_path.glob("m/metrics.jsonl")) and metrics_of(tmp_path / "m"), first)
    children = Path(f"/proc/{second.pid}/task/{second.pid}/children")
    (rank,) = children.read_text().split()
    os.kill(int(rank), signal.SIGKILL)
    (status, messages), (other_status, other_messages) = finish(first), finish(second)
    assert status != 0 != other_status
    assert "Another process of this run has failed" in messages
    assert "SIGKILL" in other_messages


SLOW_FIRST_RANK = """
import datetime, time, torch.distributed
from mtrans.training.runtime import start
with start("cpu") as runtime:
    runtime.largest(0)
    torch.distributed.distributed_c10d._set_pg_timeout(datetime.timedelta(seconds=0.5))
    assert runtime.on_main(lambda: time.sleep(2) or "prepared") == "prepared"
"""


def test_the_others_wait_for_the_first_rank_beyond_the_usual_timeout():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(probe.getsockname()[1])}
    common = os.environ | meeting | {"WORLD_SIZE": "2", "GLOO_SOCKET_IFNAME": "lo"}
    command = [sys.executable, "-c", SLOW_FIRST_RANK]
    ranks = [subprocess.Popen(command, env=common | {"RANK": rank}) for rank in "01"]
    assert [rank.wait(120) for rank in ranks] == [0, 0]
