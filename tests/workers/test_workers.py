"""However work is handed out, each task is done once and gets its own result."""

import time

import distributed
import pytest
from hypothesis import given
from hypothesis import strategies as st

from yoloprep import Options
from yoloprep.workers import Workers


@pytest.fixture(params=["processes", "dask"])
def workers(request):
    if request.param == "processes":
        with Workers(Options(jobs=2)) as pool:
            yield pool
        return
    addresses = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=1, threads_per_worker=2, **addresses) as cluster,
        Workers(Options(scheduler=cluster.scheduler_address)) as pool,
    ):
        yield pool


def test_no_result_outlives_a_failure(workers):
    with pytest.raises(ValueError, match="non-negative"):
        list(workers.map(time.sleep, [-1, 0.3], 2))
    assert list(workers.map(abs, [-1, -2, -3], 3)) == [1, 2, 3]


@given(st.integers(0, 3000), st.integers(1, 300), st.integers(1, 64))
def test_batches_hold_every_item_once_and_in_order(count, least, jobs):
    pool = Workers(Options(jobs=jobs, quiet=True))
    pool.map = lambda function, tasks, *_: map(function, tasks)
    batches = pool.batches("", list, range(count), least)
    assert [item for batch in batches for item in batch] == list(range(count))


@pytest.mark.parametrize("quiet", [False, True])
def test_a_cluster_without_workers_says_how_to_start_one(capsys, quiet):
    addresses = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=0, **addresses) as cluster,
        Workers(Options(scheduler=cluster.scheduler_address, quiet=quiet)),
    ):
        advice = f"dask worker {cluster.scheduler_address}"
    assert capsys.readouterr().err.count(advice) == (0 if quiet else 1)
