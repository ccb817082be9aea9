"""A COCO file that is cut into pieces reads as Python's json module reads it."""

import json

import files
import pytest
from running import attempt, fails, finding

import yoloprep
from yoloprep.formats.coco import pieces as coco_file

DECOY = {"image_id": 1, "category_id": 1, "bbox": [1, 1, 9, 9]}
EXTRAS = {
    "plain": {},
    "masks": {"segmentation": {"size": [80, 100], "counts": [8000]}},
    "inner annotations": {"parts": [DECOY] * 3},
    "deep objects": {"attributes": {"a": {"b": {}}}},
    "braces in text": {"note": '}, {"image_id": 2}, {'},
}


@pytest.fixture(autouse=True)
def _small_pieces(monkeypatch):
    monkeypatch.setattr(coco_file, "_PIECE_BYTES", 300)
    monkeypatch.setattr(coco_file, "_PIECE_ANNOTATIONS", 7)


def document(extra):
    own = [[{"bbox": [n, k, 10, 20], **extra} for k in range(n % 5)] for n in range(30)]
    return files.coco_json(
        {f"{n:02}.jpg": each for n, each in enumerate(own)}, {1: "cat"}, (100, 80)
    )


def assert_reads(content, **style):
    encoding = style.pop("encoding", "utf-8")
    files.write("in/a.json", json.dumps(content, **style).encode(encoding))
    objects = yoloprep.read("in/a.json", yoloprep.Options(jobs=1))[0].objects
    found = [[image + 1, *box[:2]] for image, box in zip(objects.image, objects.box, strict=True)]
    assert found == [[each["image_id"], *each["bbox"][:2]] for each in content["annotations"]]


@pytest.mark.parametrize("extra", EXTRAS)
@pytest.mark.parametrize(
    "style",
    [{}, {"indent": 2, "sort_keys": True}, {"encoding": "utf-8-sig"}, {"encoding": "utf-16"}],
)
def test_every_annotation_is_read_once(extra, style):
    assert_reads(document(EXTRAS[extra]), **style)


@pytest.mark.parametrize("keys", ["a_list", "z_list", "a_list z_list"])
@pytest.mark.parametrize("kept", [0, 1, 60])
def test_lists_that_look_like_annotations_are_not_read(keys, kept):
    content = document({}) | {key: [DECOY] * 40 for key in keys.split()}
    del content["annotations"][kept:]
    assert_reads(content, sort_keys=True)


def test_an_ordinary_file_is_never_scanned_whole(monkeypatch):
    scanned, scan = [], coco_file._scan
    monkeypatch.setattr(
        coco_file, "_scan", lambda data, offset: scanned.append(len(data)) or scan(data, offset)
    )
    content = document(EXTRAS["masks"])
    assert_reads(content)
    assert sum(scanned) < len(json.dumps(content)) / 3


def test_damage_in_the_middle_is_named_by_line():
    lines = json.dumps(document({}), indent=1).splitlines()
    line = [n for n, text in enumerate(lines, 1) if '"category_id"' in text][30]
    lines[line - 1] = lines[line - 1].replace(":", "")
    files.write("in/a.json", "\n".join(lines))
    assert finding(fails("convert coco2yolo in/a.json -o out"), "broken-file")["line"] == line


def test_a_skipped_file_lends_nothing_to_the_next():
    good = json.dumps(document({}))
    files.write("in/train.json", good.replace('"bbox": [7, 1,', '"bbox": [7 1,'))
    files.write("in/val.json", good)
    code, result = attempt("convert coco2yolo in -o out --skip-bad --jobs 2")
    assert (code, result["images"]["splits"], result["objects"]["written"]) == (0, {"val": 30}, 60)
