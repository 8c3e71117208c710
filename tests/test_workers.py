import os
import time

import pytest

from mtrans.workers import Workers


def test_workers_keep_the_order_pass_on_errors_and_end_with_the_block():
    with Workers(2) as workers:
        assert list(workers.map(abs, range(0, -9, -1))) == [(-n, n) for n in range(9)]
        ids = {workers.submit(os.getpid).result() for _ in range(2)}
        assert len(ids - {os.getpid()}) == 2
        assert workers.submit(print, "not a result").result() is None
        with pytest.raises(ValueError, match="literal"):
            workers.submit(int, "x").result()
        with pytest.raises(ChildProcessError, match="has died"):
            workers.submit(os._exit, 1).result()
        for _ in ids:
            workers.submit(time.sleep, 1000)
    for id in ids:
        with pytest.raises(ProcessLookupError):
            os.kill(id, 0)


def test_map_reads_no_further_ahead_than_it_must():
    items = iter(range(100))
    with Workers(1) as workers:
        assert next(workers.map(str, items)) == (0, "0")
    assert next(items) == 1
