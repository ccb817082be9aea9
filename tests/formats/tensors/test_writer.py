from pathlib import Path

import files
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from running import fails, run

SMALL, LARGE = "0 .50 .50 .1 .1\n", "1 .52 .52 .3 .3\n"


def targets(options="", name="targets"):
    run(f"tensorize in -o out --overwrite {options}")
    return np.load(f"out/train/{name}.npy", mmap_mode="r", allow_pickle=False)


def test_the_sample_gives_7_by_7_by_30(sample):
    result = run(f"tensorize --grid 7 {sample}/voc -o out")
    train = np.load("out/train/targets.npy", mmap_mode="r")
    assert (train.shape, train.dtype) == ((18, 7, 7, 30), np.float32)
    assert train[..., 4].sum() == sum(each["train"] for each in result["classes"])
    assert len(files.Path("out/train/index.txt").read_text().splitlines()) == 18
    assert files.load_json("out/tensors.json")["shape"] == [7, 7, 30]


@pytest.mark.parametrize(
    ("layout", "length", "values"),
    [
        ("boxes-first", 30, {**dict(enumerate([0.8, 2 / 15, 0.4, 0.4, 1] * 2)), 21: 1}),
        ("classes-first", 30, {11: 1, **dict(enumerate([1, 0.8, 2 / 15, 2.8, 2.8], 20))}),
        ("darknet", 25, {0: 1, 12: 1, **dict(enumerate([0.8, 2 / 15, 0.4, 0.4], 21))}),
    ],
)
def test_layouts(layout, length, values):
    files.voc("in", {"a.jpg": [("dog", (100, 200, 300, 350))]}, (500, 375))
    expected = np.zeros((1, 7, 7, length))
    expected[0, 5, 2, list(values)] = list(values.values())
    np.testing.assert_allclose(targets(f"--layout {layout} --classes voc"), expected, atol=1e-6)
    run("convert tensors2yolo out -o back")
    assert files.labels("back", (500, 375)) == {"train/a": [("dog", (100, 200, 300, 350))]}


@pytest.mark.parametrize(
    ("rule", "winners"), [("largest", [1, 1]), ("first", [0, 1]), ("last", [1, 0])]
)
def test_collisions(rule, winners):
    files.yolo("in", {"train/a.jpg": SMALL + LARGE, "train/b.jpg": LARGE + SMALL})
    cells = targets(f"--collision {rule}")[:, 3, 3]
    np.testing.assert_array_equal(cells[:, 10:], np.eye(2)[winners])
    np.testing.assert_allclose(cells[:, 2], np.array([0.1, 0.3])[winners], atol=1e-6)
    assert files.load_json("out/yoloprep.json")["objects"]["dropped"] == {"shared-cell": 2}


def test_slots_keep_the_largest_with_exactly_their_classes():
    files.yolo("in", {"train/a.jpg": SMALL + "2 .5 .5 .2 .2\n" + LARGE}, "abc")
    cell = targets("--collision slots")[0, 3, 3]
    np.testing.assert_allclose(cell[[2, 7, 10, 11, 12]], [0.3, 0.2, 0, 1, 1], atol=1e-6)
    run("convert tensors2yolo out -o back")
    assert files.rows("back")["train/a"] == [[1, 0.52, 0.52, 0.3, 0.3], [2, 0.5, 0.5, 0.2, 0.2]]


def test_centres_on_edges_and_grid_lines():
    boxes = [(690, 0, 710, 10), (-10, 100, 10, 110), (290, 200, 310, 210)]
    files.voc("in", {"a.jpg": [("cat", box) for box in boxes]}, (700, 700))
    cells = targets()[0]
    assert np.argwhere(cells[..., 4]).tolist() == [[0, 6], [1, 0], [2, 3]]
    np.testing.assert_allclose(cells[cells[..., 4] > 0, 0], [0.95, 0.05, 0], atol=1e-6)


@given(
    st.lists(st.tuples(*[st.integers(0, 39)] * 2, *[st.integers(1, 40)] * 2), max_size=12),
    st.integers(1, 9),
)
def test_against_a_plain_loop(boxes, side):
    files.voc("in", {"a.jpg": [("cat", (x, y, x + w, y + h)) for x, y, w, h in boxes]}, (80, 80))
    expected = np.zeros((side, side, 6))
    for x, y, w, h in boxes:
        column, across = divmod((2 * x + w) * side, 160)
        row, down = divmod((2 * y + h) * side, 160)
        if not expected[row, column, 4]:
            expected[row, column] = across / 160, down / 160, w / 80, h / 80, 1, 1
    found = targets(f"--grid {side} --boxes 1 --collision first --classes cat")
    np.testing.assert_allclose(found[0], expected, atol=1e-6)


def test_num_classes_pads_and_never_cuts():
    files.yolo("in", {"train/a.jpg": LARGE})
    assert targets("--num-classes 20").shape == (1, 7, 7, 30)
    assert "--num-classes" in fails("tensorize in -o few --num-classes 1", 2)["error"]


def test_the_network_input_matches_the_targets():
    pixels = np.zeros((80, 100, 3), np.uint8)
    pixels[20:60, 25:50, 0] = 255
    files.voc("in", {"a.png": [("cat", (25, 20, 50, 60))], "b.png": []})
    files.image("in/a.png", pixels=pixels)
    plain = np.array(targets("--imgsz 448", "images"))
    assert (plain.shape, plain.dtype) == ((2, 448, 448, 3), np.uint8)
    ys, xs, channels = np.nonzero(plain[0] > 127)
    assert (xs.min(), ys.min(), xs.max() + 1, ys.max() + 1) == (112, 112, 224, 336)
    assert not channels.any()
    floats = targets("--imgsz 448 --pixels imagenet", "images")
    expected = (plain / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    np.testing.assert_allclose(floats, expected.transpose(0, 3, 1, 2), atol=1e-5)


@pytest.mark.parametrize(
    "command",
    ["check", "stats", "preview -o a.jpg", "report -o a.html", "augment -o a", "tile -o a"],
)
def test_any_command_reads_a_tensor_folder(command):
    files.yolo("in", {"train/a.jpg": LARGE})
    targets("--imgsz 32")
    assert run(f"{command} out")["ok"]


def test_a_folder_without_the_lengths_of_its_images_still_opens():
    files.voc("in", {"a.jpg": [("cat", (10, 20, 40, 60))]})
    run("tensorize in -o tensors")
    Path("tensors/train/lengths.npy").unlink()
    assert run("convert tensors --to yolo -o out")["objects"]["written"] == 1
