"""Idle cores help the last tasks, and change no byte."""

import gc
import random
import threading
import time

import files
import numpy as np
import pytest
from running import run

from yoloprep import Options
from yoloprep.augmentation.render_plan import RenderPlanner
from yoloprep.workers import Workers, threads
from yoloprep.workers.tuning import no_cycle_search


def cores_once_alone(waits):
    deadline = time.monotonic() + 20
    while waits and threads.cores.get()() == 1 and time.monotonic() < deadline:
        time.sleep(0.01)
    return threads.cores.get()()


def test_the_last_task_is_lent_the_idle_cores():
    with Workers(Options(jobs=3)) as pool:
        assert list(pool.map(cores_once_alone, [False, True, False], 3))[1] == 3
        assert list(pool.map(abs, [-1, -2, -3, -4], 4)) == [1, 2, 3, 4]


@pytest.fixture
def three_cores():
    token = threads.cores.set(lambda: 3)
    yield
    threads.cores.reset(token)


def test_spare_cores_share_the_items_and_report_a_failure(three_cores):
    together, done = threading.Barrier(3, timeout=20), []
    threads.on_spare_cores(lambda item: done.append(item) or together.wait(), range(9))
    assert sorted(done) == list(range(9))

    def fails_in_a_helper(_):
        together.wait()
        if threading.current_thread() is not caller:
            raise ValueError("in a helper")

    caller = threading.current_thread()
    with pytest.raises(ValueError, match="in a helper"):
        threads.on_spare_cores(fails_in_a_helper, range(3))


def noise_from_a_global_generator(image, rng):
    random.seed(int(rng.integers(1 << 30)))
    time.sleep(0.001)
    return image ^ np.uint8(random.randrange(256))


@pytest.mark.parametrize(
    "command",
    [
        "augment --mosaic --mixup --copy-paste --hsv --degrees 9 --imgsz 64 --copies 2",
        f"augment --flip --imgsz 64 --step {__name__}:noise_from_a_global_generator",
        "tile --size 256 --to coco",
        "tensorize --imgsz 32",
    ],
)
def test_threads_write_the_same_bytes(sample, request, command):
    run(f"{command} {sample}/voc -o alone")
    request.getfixturevalue("three_cores")
    run(f"{command} {sample}/voc -o together")
    assert files.contents("together") == files.contents("alone")


def test_a_block_is_freed_as_soon_as_it_is_done(sample, three_cores):
    def held():
        return sum(type(each) is RenderPlanner for each in gc.get_objects())

    gc.collect()
    before = held()
    with no_cycle_search():
        run(f"augment {sample}/voc -o out --mosaic --imgsz 32")
        assert held() == before
