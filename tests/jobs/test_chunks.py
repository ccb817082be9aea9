"""A job is cut finely enough for many workers."""

import files
from running import run


def test_200_images_are_enough_work_for_32_workers(monkeypatch):
    from yoloprep.workers import Workers

    files.voc("in", {f"{n}.jpg": [] for n in range(200)})
    counts = []

    def in_turn(self, function, tasks, count, seconds):
        counts.append(count)
        return map(function, tasks)

    monkeypatch.setattr(Workers, "map", in_turn)
    run("augment in -o many --mosaic --imgsz 32 --no-originals --jobs 32")
    assert counts[-1] >= 32
    run("augment in -o one --mosaic --imgsz 32 --no-originals --jobs 1")
    assert files.contents("many") == files.contents("one")
