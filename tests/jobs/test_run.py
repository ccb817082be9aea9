"""The same bytes however the work is spread, and whatever interrupts it."""

import json
import os
import random
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import distributed
import files
import psutil
import pytest
import sabotage
from running import fails, run

COMMANDS = {
    "convert": "convert voc2coco",
    "tensorize": "tensorize --imgsz 32",
    "augment": "augment --mosaic --mixup --copy-paste --hsv --flip --degrees 9 --imgsz 64",
    "tile": "tile --size 256 --to voc",
}
WORKERS = ["forked", "spawned"]  # the command line's, and those of a program with threads
MARKERS = {"annotations", "tensors.json", "data.yaml", "Annotations", "yoloprep.json"}


class Job(NamedTuple):
    command: str
    expected: dict
    changes: int


def start(fault, nth, command, workers="forked", counter=None):
    words = [sys.executable, sabotage.__file__, workers, *shlex.split(command)]
    environment = sabotage.environment(fault, nth, counter or new_counter())
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(words, start_new_session=True, env=environment, **pipes)


def new_counter():
    descriptor, path = tempfile.mkstemp(dir=os.environ["COUNTERS"])
    os.close(descriptor)
    return path


@pytest.fixture(scope="module", autouse=True)
def _folder_for_counters(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COUNTERS", str(tmp_path_factory.mktemp("counters")))
        yield


def count_changes(command):
    counter = new_counter()
    assert struck("none", 0, command, counter=counter)[0] == 0
    return os.path.getsize(counter)


def struck(fault, nth, command, **settings):
    """The exit code and outputs. They end only when every worker has gone too."""
    process = start(fault, nth, command, **settings)
    outputs = process.communicate(timeout=60)
    assert "Traceback" not in outputs[1]
    return process.returncode, *outputs


@pytest.fixture(scope="module", params=COMMANDS)
def job(request, sample, tmp_path_factory):
    out, command = tmp_path_factory.mktemp("job") / "out", f"{COMMANDS[request.param]} {sample}/voc"
    changes = count_changes(f"{command} -o {out} --jobs 1")
    return Job(f"{command} -o out", files.contents(out), changes)


def assert_resumes(job):
    run(f"{job.command} --resume")
    assert files.contents("out") == job.expected
    assert set(os.listdir("out/.yoloprep")) == {"lock", "manifest.json"}


@pytest.mark.parametrize("workers", WORKERS)
def test_two_workers(job, workers):
    assert struck("none", 0, f"{job.command} --jobs 2", workers=workers)[0] == 0
    assert files.contents("out") == job.expected


def test_shards_in_turn(job):
    for shard in (2, 0):
        assert run(f"{job.command} --shard {shard}/3")["status"] == "partial"
        assert not files.contents("out")
    assert run(f"{job.command} --shard 1/3")["status"] == "complete"
    assert files.contents("out") == job.expected
    assert run(f"{job.command} --shard 0/3")["status"] == "complete"  # a retry by the scheduler


def test_shards_at_once(job):
    shards = [start("none", 0, f"{job.command} --shard {n}/3 --jobs 1 --json") for n in range(3)]
    statuses = sorted(json.loads(shard.communicate()[0])["status"] for shard in shards)
    assert statuses == ["complete", "partial", "partial"]
    assert files.contents("out") == job.expected


def test_a_killed_shard_is_run_again(job):
    assert struck("kill", 9, f"{job.command} --shard 0/2")[0] == -signal.SIGKILL
    assert run(f"{job.command} --shard 1/2")["status"] == "partial"
    run(f"{job.command} --shard 0/2")
    assert files.contents("out") == job.expected


def doom_worker(counter):
    sabotage.at_nth_change(3, lambda path: os.kill(os.getpid(), signal.SIGKILL), counter)
    return os.getpid()


def test_dask_with_a_worker_killed_midway(job):
    addresses = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **addresses) as cluster,
        distributed.Client(cluster) as client,
    ):
        [doomed] = client.run(doom_worker, new_counter(), workers=[min(client.nthreads())]).values()
        assert struck("none", 0, f"{job.command} --scheduler {cluster.scheduler_address}")[0] == 0
        assert not psutil.pid_exists(doomed)
    assert files.contents("out") == job.expected


def test_kills_at_random_points(job):
    rng = random.Random(job.changes)
    for workers in WORKERS * 2:
        nth = rng.randint(1, job.changes // 4)
        command = f"{job.command} --resume --jobs 2"
        assert struck("kill", nth, command, workers=workers)[0] == -signal.SIGKILL
        assert not files.contents("out")
    assert_resumes(job)


@pytest.mark.parametrize("before_end", [1, 3, 5])
def test_a_kill_while_the_dataset_is_put_in_place(job, before_end):
    assert struck("kill", job.changes - before_end, f"{job.command} --jobs 1")[0] == -signal.SIGKILL
    present = files.contents("out")
    if MARKERS & set(os.listdir("out")):
        assert set(job.expected) - set(present) <= {"yoloprep.json"}
    assert_resumes(job)


@pytest.mark.parametrize(
    ("fault", "code", "cause"),
    [
        ("ctrl-c", 130, "SIGINT"),
        ("terminate", 143, "SIGTERM"),
        ("kill-main", -signal.SIGKILL, ""),
        ("kill-worker", 1, "worker process was killed by SIGKILL"),
        ("full", 1, "No space left"),
        ("unwritable", 1, "Permission denied"),
    ],
)
@pytest.mark.parametrize("workers", WORKERS)
def test_faults(job, fault, code, cause, workers):
    command = f"{job.command} --jobs 2 --json"
    found, printed, messages = struck(fault, job.changes // 3, command, workers=workers)
    assert found == code
    if cause:
        assert cause in messages
        assert cause in json.loads(printed)["error"]
    assert not files.contents("out")
    assert_resumes(job)


def test_a_write_that_fails_midway(job):
    largest = max(map(len, job.expected.values()))
    code, _, messages = struck("quota", largest - 1, job.command)
    assert (code, "File too large" in messages) == (1, True)
    assert not files.contents("out")
    assert_resumes(job)


def test_resuming_redoes_no_finished_work(job):
    struck("kill", job.changes * 3 // 4, f"{job.command} --jobs 1")
    changes = count_changes(f"{job.command} --jobs 1 --resume")
    assert changes < job.changes // 4 + 20  # a chunk, and completing the dataset


@pytest.mark.parametrize("before_end", [30, 0])
def test_a_failed_overwrite_leaves_the_earlier_dataset(job, before_end):
    run(f"{job.command} --drop cat")
    earlier = files.contents("out")
    again = f"{job.command} --overwrite --jobs 1"
    assert struck("full", job.changes - before_end, again)[0] == 1
    assert files.contents("out") == earlier
    run(again)
    assert files.contents("out") == job.expected


def test_two_runs_cannot_share_a_folder(job):
    first = start("pause", job.changes // 2, f"{job.command} --jobs 1")
    assert first.stdout.readline() == "paused\n"
    assert "another run" in fails(f"{job.command} --overwrite --seed 1")["error"]
    first.send_signal(signal.SIGCONT)
    first.communicate()
    assert files.contents("out") == job.expected


def test_a_dry_run_writes_nothing_and_counts_truly(job):
    result, record = run(f"{job.command} --dry-run"), json.loads(job.expected["yoloprep.json"])
    assert not os.listdir()
    assert (result["images"], result["objects"]) == (record["images"], record["objects"])
    assert result["bytes"] == pytest.approx(sum(map(len, job.expected.values())), rel=0.25)
    assert record["format_version"] == 1


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("recipe", "hsv_s was 0.7 and is 0.1"),
        ("label", "the labels changed"),
        ("image", "an image file"),
        ("library", "cv2 was"),
    ],
)
def test_resume_says_what_differs(sample, monkeypatch, change, words):
    shutil.copytree(sample / "voc", "in")
    struck("kill", 20, "augment in -o out --hsv")
    assert "--resume" in fails("augment in -o out --hsv", 2)["error"]
    if change == "label":
        label = next(Path("in/Annotations").iterdir())
        label.write_text(label.read_text().replace("</xmin>", ".5</xmin>"))
    elif change == "image":
        os.utime(next(Path("in/JPEGImages").iterdir()), (0, time.time() + 9))
    elif change == "library":
        monkeypatch.setattr("cv2.__version__", "9")
    options = "--hsv-s 0.1" * (change == "recipe")
    assert words in fails(f"augment in -o out --hsv --resume {options}")["error"]
