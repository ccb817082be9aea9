"""What a mirror does to classes."""

import files
from running import codes, run

BOX = (10, 20, 40, 60)


def test_mirror_rules_hold_inside_mosaics():
    names = ["left_turn", "right_turn", "text", "cat"] * 3
    files.voc("in", {f"{name}-{n}.jpg": [(name, (0, 0, 100, 80))] for n, name in enumerate(names)})
    rules = "--flip-swap left_turn=right_turn --no-flip-classes text"
    keep_all = "--min-visibility 0 --min-size 0"
    run(f"augment in -o out --mosaic --flip --imgsz 64 --copies 3 {keep_all} {rules}")
    twins, mirrored = {"left_turn": "right_turn", "right_turn": "left_turn"}, set()
    for made in files.provenance("out"):
        expected = []
        for source in made["sources"]:
            name = source["name"].partition("-")[0]
            if source["matrix"][0] < 0:
                mirrored.add(name)
                name = twins.get(name, name)
            expected.append(name)
        assert [name for name, _ in files.labels("out")[made["image"][7:-4]]] == expected
    assert mirrored == {"left_turn", "right_turn", "cat"}


def test_classes_named_left_and_right_are_right_in_a_mirror():
    names = ["turnLeft", "turnRight", "keep left", "leftovers"]
    files.voc("in", {f"{n}.jpg": [(name, BOX)] for n, name in enumerate(names)})

    def mirrored(options):
        result = run(f"augment in -o out --overwrite --flip --no-originals {options}")
        return [name for [(name, _)] in files.labels("out").values()], codes(result)

    expected = ["turnRight", "turnLeft", "leftovers"]
    assert mirrored("") == (expected, {"never-mirrored", "no-new-copy"})
    assert mirrored("--flip-swap 'turnLeft=turnLeft,turnRight=turnRight,keep left=keep left'") == (
        names,
        set(),
    )
