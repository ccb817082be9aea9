"""Spending copies on rare classes."""

from collections import Counter

import files
from running import run

BOX = (10, 20, 40, 60)


def test_balance_spends_the_same_copies_on_rare_classes():
    objects = [[("car", BOX), ("bus", BOX)]] * 3 + [[("car", BOX)]] * 97
    files.voc("in", {f"{n}.jpg": own for n, own in enumerate(objects)})
    result = run("augment in -o out --hsv --balance --max-reuse 25")
    assert result["images"]["new"] == 100
    counts = [(each["train_before"], each["train"]) for each in result["classes"]]
    assert counts == [(3, 78), (100, 200)]
    assert (
        max(Counter(made["sources"][0]["name"] for made in files.provenance("out")).values()) == 25
    )


def test_balance_counts_only_what_is_written():
    files.voc("in", {f"{n}.jpg": [("bus" if n < 4 else "car", BOX)] for n in range(20)})
    result = run("augment in -o out --hsv --balance --no-originals")
    assert [each["train"] for each in result["classes"]] == [10, 10]
    assert result["images"]["dropped"] == result["objects"]["dropped"] == {"not-sampled": 6}


def test_balance_takes_mirror_twins_together():
    names = ["left"] * 2 + ["right"] * 18 + ["bus"] * 10
    files.voc("in", {f"{n}.jpg": [(name, BOX)] for n, name in enumerate(names)})
    result = run("augment in -o out --hsv --flip --flip-swap left=right --balance")
    bus, left, right = (each["train"] for each in result["classes"])
    assert (bus, left + right) == (20, 40)
