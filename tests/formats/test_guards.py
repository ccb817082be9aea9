"""Damaged and hostile files get a finding, never a traceback or a file outside OUT."""

import json
import re
import shutil
import struct
import zlib
from pathlib import Path

import files
import pytest
from format_samples import SOURCES, build
from hypothesis import given
from hypothesis import strategies as st
from running import attempt, codes, fails, run

NONSENSE = [
    b"nan", b"-inf", b"1e999", b"-1", b"0", b"9" * 30, b"null", b"[]", b"{}", b'""', b"[[1]]",
    b"true", b"\xff", b"\0", b"", b"<a>", b"\n", b"*x", b"../..", b'"\\ud800"', b"1e-320",
]  # fmt: skip
POLYGON = {"segmentation": [[10, 20, 40, 20, 40, 60]], "keypoints": [15, 25, 2], "area": 5}
MASK = {"segmentation": {"size": [80, 100], "counts": [820, 40, 7140]}, "bbox": [10, 20, 1, 40]}
CATEGORY = {"name": "cat", "keypoints": ["nose"], "skeleton": [[1, 1]]}
RICHER = {
    "shapes": {"a.json": json.dumps(files.coco_json({"a.jpg": [POLYGON, MASK]}, {1: CATEGORY}))},
    "pose": {
        "data.yaml": "names: [a]\nkpt_shape: [1, 3]\nflip_idx: [0]",
        "a.txt": "0 .5 .5 .2 .2 .5 .5 2",
    },
    "polygon": {"a.txt": "0 0.1 0.1 0.9 0.1 0.5 0.9\n0 0.2 0.2 0.3 0.2 0.3 0.3 0.2 0.3"},
}


def damaged(data, content):
    for _ in range(data.draw(st.integers(1, 3))):
        spans = [match.span() for match in re.finditer(rb'"[^"]*"|[\w.]+|\W', content)] or [(0, 0)]
        start, stop = data.draw(st.sampled_from(spans))
        ending = data.draw(st.sampled_from([content[stop:]] * 4 + [b""]))
        content = content[:start] + data.draw(st.sampled_from(NONSENSE)) + ending
    return content


def assert_answered(command):
    """Faults of yoloprep's own are raised, since the tests set YOLOPREP_DEBUG."""
    shutil.rmtree("out", ignore_errors=True)
    code, result = attempt(f"{command} in -o out")
    if code:
        assert result["findings"] or code == 2 or "no usable image" in result["error"], result
        assert not Path("out").exists()
    for row in (row for rows in files.rows("out").values() for row in rows):
        assert all(0 <= value <= 1 or value == 2 for value in row[1:])


@pytest.mark.parametrize("kind", [*SOURCES, *RICHER])
@given(data=st.data())
def test_damaged_labels(kind, data):
    files.image("in/a.jpg")
    for number, (name, text) in enumerate((SOURCES | RICHER)[kind].items()):
        files.write(f"in/{name}", text if number else damaged(data, text.encode()))
    commands = ["convert auto2yolo", "convert auto2coco", "augment --degrees 30 --task segment"]
    assert_answered(data.draw(st.sampled_from(commands)))


@pytest.mark.parametrize("suffix", ["jpg", "png", "bmp", "tiff", "webp"])
@given(data=st.data())
def test_damaged_images(suffix, data):
    files.voc("in", {f"a.{suffix}": [("cat", (1, 2, 30, 40))]})
    content = bytearray(Path(f"in/a.{suffix}").read_bytes())
    content[data.draw(st.integers(0, min(700, len(content) - 1)))] = data.draw(st.integers(0, 255))
    length = data.draw(st.none() | st.integers(0, len(content)))
    files.write(f"in/a.{suffix}", bytes(content[:length]))
    assert_answered("augment --flip")


@pytest.mark.parametrize("name", ["tensors.json", "train/targets.npy", "train/index.txt"])
@given(data=st.data())
def test_damaged_tensors(name, data):
    files.voc("voc", {"a.jpg": [("cat", (1, 2, 30, 40))]})
    run("tensorize voc -o in --overwrite --discard-edits --grid 2")
    files.write(f"in/{name}", damaged(data, Path("in", name).read_bytes()))
    assert_answered("convert tensors2yolo")


@pytest.mark.parametrize("value", ['SYSTEM "secret.txt"', '"' + "x" * 100 + '"'])
def test_entities_are_refused(value):
    files.write("in/secret.txt", "hidden")
    entity = f"<!DOCTYPE annotation [<!ENTITY e {value}>]>"
    build("xml", lambda text: entity + text.replace("狗", "&e;"))
    result = fails("convert voc2yolo in -o out")
    assert codes(result) == {"broken-file"}
    assert "hidden" not in json.dumps(result)


def test_a_download_key_and_python_tags_are_inert():
    extra = "download: touch ran\nx: !!python/object/apply:os.system ['touch ran']\n"
    build("yaml", lambda text: text + extra)
    run("convert yolo2yolo in -o out")
    assert not list(Path().rglob("ran"))
    assert "download" not in files.description("out")


@pytest.mark.parametrize("to", ["yolo", "voc", "coco"])
def test_no_name_leads_outside_the_output(tmp_path, to):
    names = ["../../../up.jpg", f"{tmp_path}/absolute.jpg", "..\\..\\back.jpg", "..", "b" * 300]
    files.write("in/a.json", json.dumps(files.coco_json({n: [{}] for n in names}, {1: "../cat"})))
    assert run(f"convert coco2{to} in -o deep/er/out")["images"]["written"] == len(names)
    outside = {name for name in files.contents(".") if not name.startswith("deep/er/out/")}
    assert outside == {"in/a.json"}


@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [
        ("xml", "10.5", "NaN"),
        ("xml", "10.5", "1e300"),
        ("xml", "<width>100", "<width>1e12"),
        ("xml", "<object>", "<a>" * 100_000 + "</a>" * 100_000 + "<object>"),
        ("json", "10.5", "NaN"),
        ("json", "10.5", "1e300"),
        ("json", '"width": 100', '"width": 1e15'),
        ("json", '"id": 1,', '"id": 1, "x": ' + "[" * 100_000 + "]" * 100_000 + ","),
        ("label", "0.295", "inf"),
        ("label", "0 ", "99999999999 "),
        ("yaml", "nc: 1", "x: " + "[" * 2000 + "]" * 2000),
        ("yaml", "nc: 1", "nc: 1e9"),
    ],
    ids=lambda value: value[:12],
)
def test_absurd_values_are_refused(kind, old, new):
    build(kind, lambda text: text.replace(old, new))
    refusals = {"over-limit", "bad-row", "broken-file", "unknown-class"}
    assert codes(fails("convert auto2yolo in -o out")) & refusals


def test_an_image_too_large_is_refused_from_its_header():
    files.voc("in", {"a.png": []})
    content = bytearray(Path("in/a.png").read_bytes())
    content[16:24] = struct.pack(">II", 60_000, 60_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    files.write("in/a.png", bytes(content))
    assert codes(fails("augment in -o out")) == {"over-limit"}
