"""The counts and sizes of `stats`."""

import re

import files
from running import process, run

BOX = (10, 20, 40, 60)


def test_stats():
    train = [("cat", BOX), ("dog", (12, 22, 38, 58)), ("cat", (90, 70, 91, 79))]
    files.voc("in", {"train/a.jpg": train, "train/b.jpg": [], "val/c.jpg": [("cat", BOX)]})
    result = run("stats in")
    assert result["images"] == {"train": 2, "val": 1}
    assert result["backgrounds"] == {"train": 1, "val": 0}
    assert [(c["objects"], c["images"]) for c in result["classes"]] == [
        ({"train": 2, "val": 1}, {"train": 1, "val": 1}),
        ({"train": 1, "val": 0}, {"train": 1, "val": 0}),
    ]
    assert result["spreads"]["box_width"]["median"] == 28
    assert (result["tiny_share"], result["grid_loss_share"]) == (0.25, 0.25)
    assert run("stats in --imgsz 1280")["tiny_share"] == 0
    assert re.search(r"0 cat +2 +1 +3", process("stats in").stdout)
