"""Labels find their images under changed names, and in time that grows linearly."""

import cProfile
import json
import pstats
from pathlib import Path

import files
import pytest
from running import codes, fails, run

CAT = ("cat", (10, 20, 40, 60))
ROW = "0 .25 .5 .3 .5"
CONVERT = "convert auto2yolo in -o out"


def label(reader, stem, folder="in/labels"):
    if reader == "yolo":
        files.write(f"{folder}/{stem}.txt", ROW)
    else:
        files.write(f"{folder}/{stem}.xml", files.voc_xml(f"{stem}.jpg", [CAT]))


@pytest.mark.parametrize("reader", ["yolo", "voc", "coco"])
@pytest.mark.parametrize("changed_side", ["label", "image"])
@pytest.mark.parametrize(
    "changed",
    ["caf%C3%A9%201", "cafe%CC%81%201", "café １", "1a2b3c4d-café_1", "1a2b3c4d__caf%C3%A9%201"],
)
def test_a_name_that_an_upload_changed_is_paired(reader, changed_side, changed):
    stem, image = (changed, "café 1") if changed_side == "label" else ("café 1", changed)
    files.image(f"in/images/{image}.jpg")
    files.image("in/images/plain.jpg")
    if reader == "coco":
        listed = files.coco_json({f"{stem}.jpg": [{}], "plain.jpg": [{}]}, {1: "cat"})
        files.write("in/all.json", json.dumps(listed))
    else:
        label(reader, stem)
        label(reader, "plain")
    run(CONVERT)
    assert [boxes[0][1] for boxes in files.labels("out").values()] == [CAT[1]] * 2


def test_two_dates_or_hashes_are_two_images():
    files.yolo("in", {"train/a.jpg": ROW, "train/20240102-gate.jpg": None})
    label("yolo", "20240101-gate", "in/labels/train")
    assert run(CONVERT)["objects"]["dropped"] == {"missing-image": 1}


@pytest.mark.parametrize(
    ("labels", "images"),
    [(["11111111-b", "22222222-b"], ["b"]), (["b"], ["11111111-b", "22222222-b"])],
)
def test_a_changed_name_that_fits_twice_is_an_error(labels, images):
    files.yolo("in", {"train/a.jpg": ROW} | {f"train/{stem}.jpg": None for stem in images})
    for stem in labels:
        label("yolo", stem, "in/labels/train")
    assert codes(fails(CONVERT)) & {"ambiguous-labels", "ambiguous-image"}
    run(f"{CONVERT} --skip-bad")
    assert list(files.rows("out")) == ["train/a"]


def listed(reader, names):
    """Write one file of labels. Each image's box starts at its place in `names`, from 1."""
    if reader == "coco":
        images = {name: [{"bbox": [left, 20, 30, 40]}] for left, name in enumerate(names, 1)}
        files.write("in/all.json", json.dumps(files.coco_json(images, {1: "cat"})))
    else:
        rows = [f"{name},cat,{left},20,50,60" for left, name in enumerate(names, 1)]
        files.write("in/all.csv", "\n".join(["filename,class,xmin,ymin,xmax,ymax", *rows]))


def paired():
    """Return the source of each linked image, by the left edge of its box."""
    labels = files.labels("out")
    return {
        labels[key][0][1][0]: path.resolve().relative_to(Path("in").resolve()).as_posix()
        for key, path in files.image_files("out").items()
    }


@pytest.mark.parametrize("reader", ["coco", "csv"])
@pytest.mark.parametrize(
    ("stated", "present"),
    [
        ("north/1.jpg south/1.jpg", "north/1.jpg east/1.jpg"),
        ("north/1.jpg south/2.jpg", "north/1.jpg east/2.jpg"),
        ("north/1.jpg south/2.jpg", "north/1.jpg north/2.jpg"),
        ("north/1.jpg south/1.jpg", "photos/north/1.jpg photos/east/1.jpg"),
        ("/old/north/1.jpg /old/south/1.jpg", "north/1.jpg east/1.jpg"),
        ("north/may/1.jpg south/june/1.jpg", "north/may/1.jpg east/july/1.jpg"),
    ],
)
def test_labels_of_a_missing_image_take_no_other_folders_photo(reader, stated, present):
    listed(reader, stated.split())
    for name in present.split():
        files.image(f"in/{name}")
    assert run(f"{CONVERT} --images symlink")["objects"]["dropped"] == {"missing-image": 1}
    assert paired() == {1: present.split()[0]}


@pytest.mark.parametrize("reader", ["coco", "csv"])
@pytest.mark.parametrize(
    ("stated", "present"),
    [
        ("north/1.jpg south/2.jpg", "images/1.jpg images/2.jpg"),
        ("north/1.jpg south/2.jpg", "photos/1.jpg photos/2.jpg"),
        ("/old/north/1.jpg /old/south/1.jpg", "north/1.jpg south/1.jpg"),
        ("photos/1.jpg C:/old/shots/2.jpg", "photos/1.jpg photos/2.jpg"),
        ("/home/eve/photos/1.jpg /home/bo/shots/2.jpg", "photos/1.jpg photos/2.jpg"),
    ],
)
def test_stale_folders_are_passed_over(reader, stated, present):
    listed(reader, stated.split())
    for name in present.split():
        files.image(f"in/{name}")
    run(f"{CONVERT} --images symlink --strict")
    assert paired() == dict(enumerate(present.split(), 1))


@pytest.mark.parametrize("reader", ["coco", "csv"])
@pytest.mark.parametrize("folder", ["east", "images"])
def test_one_photo_does_not_get_the_labels_of_two_folders(reader, folder):
    listed(reader, ["north/1.jpg", "south/1.jpg", "south/2.jpg"])
    files.image(f"in/{folder}/1.jpg")
    files.image(f"in/{folder}/2.jpg")
    assert codes(fails(CONVERT)) == {"ambiguous-labels"}
    run(f"{CONVERT} --images symlink --skip-bad")
    assert paired() == {3: f"{folder}/2.jpg"}


def clips(root, count, labels, images, extra):
    """Each clip has the one frame `f`, whose box starts at the clip's number."""
    picture = files.image("picture.jpg").read_bytes()
    for clip in range(count):
        left = clip % 80
        name = labels.format(clip)
        if name.endswith(".xml"):
            text = files.voc_xml("f.jpg", [("cat", (left, 20, left + 20, 60))])
        else:
            text = f"0 {(left + 10) / 100} .5 .2 .5"
        files.write(Path(root, name), text)
        if extra != "gaps" or clip % 2:
            files.write(Path(root, images.format(clip)), picture)
        if extra == "lists":
            files.write(f"{root}/clip{clip}/ImageSets/Main/train.txt", "f")
        if extra == "classes":
            files.write(f"{root}/clip{clip}/classes.txt", "cat")
    if extra == "yaml":
        folders = [f"clip{clip}/images" for clip in range(count)]
        files.write(f"{root}/data.yaml", f"names: [cat]\ntrain: {folders}")


LAYOUTS = [
    ("clip{}/Annotations/f.xml", "clip{}/JPEGImages/f.jpg", ""),
    ("clip{}/Annotations/f.xml", "clip{}/JPEGImages/f.jpg", "lists"),
    ("clip{}/Annotations/f.xml", "clip{}/JPEGImages/f.jpg", "gaps"),
    ("clip{}/truth/f.xml", "clip{}/frames/f.jpg", ""),
    ("Annotations/clip{}/left/f.xml", "JPEGImages/clip{}/left/f.jpg", ""),
    ("labels{}/f.xml", "images{}/f.jpg", ""),
    ("clip{}/labels/f.txt", "clip{}/images/f.jpg", "classes"),
    ("clip{}/labels/f.txt", "clip{}/images/f.jpg", "yaml"),
    ("clip{}/annotations/f.txt", "clip{}/JPEGImages/f.jpg", "lists"),
]


@pytest.mark.parametrize(("labels", "images", "extra"), LAYOUTS)
def test_clips_with_equal_stems_are_paired_in_linear_time(labels, images, extra):
    calls = {}
    for count in (10, 40, 80, 160):  # the first warms the imports
        clips(f"in{count}", count, labels, images, extra)
        with cProfile.Profile() as profile:
            run(f"convert auto2yolo in{count} -o out{count} --images symlink")
        calls[count] = pstats.Stats(profile).total_calls
    assert calls[160] - calls[80] < 2.15 * (calls[80] - calls[40])
    written = files.labels("out80")
    assert len(written) == (40 if extra == "gaps" else 80)
    for key, path in files.image_files("out80").items():
        [(_, box)] = written[key]
        assert path.resolve() == Path("in80", images.format(int(box[0]))).resolve()
