"""A remedy that names an option works when it is followed."""

import json
import re
import shutil
from pathlib import Path

import files
import numpy as np
import pytest
from running import attempt, finding, run

from yoloprep.core.codes import REMEDY

BOX = (10, 20, 40, 60)
CAT = ("cat", BOX)
DOG = ("dog", BOX)
ROW = "0 .5 .5 .2 .2\n"
TRIANGLE = "0 .1 .1 .3 .1 .3 .4\n"
CONVERT = "convert in --to yolo"
AUDIT = "audit in --predictions found"

CASES = {}


def case(code, command, *remedies, without=""):
    """Register a function that writes input on which `command` reports `code`.

    Each remedy is options that are added to the command, while those in `without` are removed.
    The function may return a check of what else the remedy promises.
    """

    def register(build):
        for remedy in remedies:
            CASES[code, remedy] = (build, command, without)
        return build

    return register


def outcome(command, out):
    writes = command.split()[0] in ("convert", "augment", "tile")
    return attempt(f"{command} -o {out}" if writes else command)


def has_objects(count):
    return lambda result: result["objects"]["written"] == count


@case("bad-encoding", CONVERT, "--encoding gbk")
def chinese():
    files.image("in/a.jpg")
    files.write("in/a.xml", files.voc_xml("a.jpg", [("狗", BOX)]).encode("gbk"))
    return lambda _: files.class_names("out") == ["狗"]


@case("unknown-class", f"{CONVERT} --classes cat", "--rename cta=cat", "--drop cta")
@case("unknown-class", f"{CONVERT} --classes cat", "--classes cat,cta", without="--classes cat")
def mistyped_class():
    files.voc("in", {"a.jpg": [CAT], "b.jpg": [("cta", BOX)]})


@case("unknown-class", CONVERT, "--names cat,dog")
def short_class_list():
    files.yolo("in", {"train/a.jpg": ROW, "train/b.jpg": "1 .5 .5 .2 .2"}, names=["cat"])
    return has_objects(2)


@case("ambiguous-image", CONVERT, "--images-dir in/large")
def two_image_folders():
    files.write("in/labels/a.xml", files.voc_xml("a.jpg", [CAT]))
    files.image("in/large/a.jpg")
    files.image("in/small/a.jpg")


@case("ambiguous-classes", CONVERT, "--names in/labels/train/classes.txt")
def two_class_lists():
    files.yolo("in", {"train/a.jpg": ROW})
    files.write("in/labels/train/classes.txt", "dog\ncat")
    return lambda _: files.class_names("out") == ["dog", "cat"]


@case("unclear-columns", CONVERT, "--columns image,class,xmin,ymin,w,h")
def table_without_heading():
    files.image("in/a.jpg")
    files.write("in/labels.csv", "a.jpg,cat,10,20,30,40")
    return lambda _: files.labels("out") == {"train/a": [CAT]}


@case("other-keypoints", "convert one two --to yolo", "--task detect")
def two_flip_orders():
    row = "0 .5 .5 .4 .4 .4 .4 1 .5 .5 1"
    files.yolo("one", {"train/a.jpg": row}, kpt_shape=[3, 2], flip_idx=[0, 2, 1])
    files.yolo("two", {"train/b.jpg": row}, kpt_shape=[3, 2], flip_idx=[1, 0, 2])
    return has_objects(2)


@case("no-polygon", f"{CONVERT} --task segment", "--task detect", without="--task segment")
@case("mixed-shapes", CONVERT, "--task segment --skip-bad")
def box_among_polygons():
    files.yolo("in", {"train/a.jpg": ROW + TRIANGLE, "train/b.jpg": TRIANGLE})


@case("unknown-size", CONVERT, "--images-dir far/away/photos")
@case("no-class-names", f"{CONVERT} --images-dir far/away/photos", "--names cat")
def yolo_labels_alone():
    files.write("in/a.txt", ROW)
    files.image("far/away/photos/a.jpg")
    return has_objects(1)


@case("changed-image", CONVERT, "--images-dir photos")
def image_replaced_after_tensorize():
    files.voc("photos", {"a.jpg": [CAT], "b.jpg": [DOG]})
    run("tensorize photos -o in")
    files.image("photos/a.jpg", (200, 160))
    return has_objects(2)


@case("labels-only", CONVERT, "--images-dir far/away/photos")
def voc_labels_alone():
    files.write("in/a.xml", files.voc_xml("a.jpg", [CAT]))
    files.image("far/away/photos/a.jpg")
    return lambda _: list(files.image_files("out")) == ["train/a"]


@case("missing-image", CONVERT, "--images-dir photos")
def some_images_elsewhere():
    files.voc("in", {"a.jpg": [CAT], "b.jpg": [CAT]})
    shutil.copytree("in", "photos", ignore=shutil.ignore_patterns("*.xml"))
    Path("in/b.jpg").unlink()
    return has_objects(2)


@case("not-in-split", CONVERT, "--split 80/10/10")
def unlisted_image():
    for name in "abc":
        files.image(f"in/JPEGImages/{name}.jpg")
        files.write(f"in/Annotations/{name}.xml", files.voc_xml(f"{name}.jpg", [CAT]))
    files.write("in/ImageSets/Main/train.txt", "a")
    files.write("in/ImageSets/Main/val.txt", "b")
    return has_objects(3)


@case("unknown-split", CONVERT, "--split 80/10/10")
def split_of_another_name():
    rows = ["image,class,xmin,ymin,xmax,ymax,split"]
    for name, split in zip("abc", ("train", "val", "later"), strict=True):
        files.image(f"in/{name}.jpg")
        rows.append(f"{name}.jpg,cat,10,20,40,60,{split}")
    files.write("in/labels.csv", "\n".join(rows))
    return has_objects(3)


def mask(path):
    pixels = np.zeros((80, 100), np.uint8)
    pixels[20:60, 10:40] = 1
    files.image(path, pixels=pixels)


@case("no-mask", f"{CONVERT} --task segment", "--task detect", without="--task segment")
@case("unread-masks", CONVERT, "--task segment")
def voc_with_one_mask():
    for name in "ab":
        files.image(f"in/JPEGImages/{name}.jpg")
        files.write(f"in/Annotations/{name}.xml", files.voc_xml(f"{name}.jpg", [CAT]))
    mask("in/SegmentationObject/a.png")


@case("unread-masks", CONVERT, "--from masks")
def masks_beside_boxes():
    files.voc("in", {"a.jpg": [CAT]})
    mask("in/masks/a.png")
    return has_objects(1)


@case("near-duplicate", "check in", "--dedupe", "--split 80/10/10")
def lookalikes():
    files.yolo("in", {f"train/{n}.jpg": ROW for n in range(9)} | {"val/a.jpg": ROW})
    files.image("in/images/val/a.jpg", pixels=files.pixels("in/images/train/0.jpg"))


@case("class-missing", "check in", "--split 80/10/10")
@case("unloadable-split", "convert in --to hf --keep cat", "--split 80/20")
def only_dogs_in_val():
    cats = {f"train/{n}.jpg": [CAT, DOG] for n in range(19)}
    files.voc("in", cats | {"val/a.jpg": [DOG]})


@case("similar-classes", "check in", "--rename Cat=cat")
def two_spellings():
    files.voc("in", {"a.jpg": [CAT], "b.jpg": [("Cat", BOX)]})


@case("split-off-ratio", f"{CONVERT} --split 50/50 --group-by day", "--group-by day.")
@case("stand-in-split", CONVERT, "--split 80/10/10")
@case("no-val-split", "convert in --to rfdetr", "--split 80/10/10")
def ten_days():
    files.voc("in", {f"day{n}.jpg": [CAT] for n in range(10)})
    return lambda result: "val" in result["images"]["splits"]


@case("split-off-ratio", f"{CONVERT} --split 50/50", "--duplicates identical")
def one_scene():
    files.voc("in", {f"{n}.png": [CAT] for n in range(6)})
    scene = files.pixels("in/0.png")
    for n in range(6):
        scene[0, 0] = n
        files.image(f"in/{n}.png", pixels=scene)


@case("no-known-image", f"{CONVERT} --like other", "--like old", without="--like other")
@case("kept-splits", f"{CONVERT} --split 50/50 --like old", "", without="--like old")
def earlier_versions():
    for source, out in (("in", "old"), ("unrelated", "other")):
        files.voc(source, {f"{source}{n}.jpg": [CAT] for n in range(4)})
        run(f"convert {source} --to yolo -o {out} --split 50/50")


@case("no-new-copy", "augment in --flip --no-flip-classes cat", "--scale 0.5")
@case("repeated-copies", "augment in --flip --copies 3", "--hsv", "--scale 0.5")
def one_cat():
    files.voc("in", {"a.jpg": [CAT]})


@case("never-mirrored", "augment in --flip", "--flip-swap left=other")
def left_without_right():
    files.voc("in", {"a.jpg": [("left", BOX)], "b.jpg": [("other", BOX)]})
    return lambda result: result["images"]["new"] == 2


@case("not-in-any-tile", "tile in --size 100", "--size 500", "--min-visibility 0.01")
def lake():
    files.voc("in", {"a.jpg": [CAT, ("lake", (0, 0, 400, 400))]}, (400, 400))


@case("not-in-any-tile", "tile in --size 100", "--min-size 1")
def speck():
    files.voc("in", {"a.jpg": [CAT, ("speck", (5, 5, 6, 6))]})


def predict(names, row="0 .25 .5 .3 .5 .9"):
    for name in names:
        files.write(f"found/{name}.txt", row)


@case("unknown-predicted-class", AUDIT, "--classes cat,dog")
def model_with_more_classes():
    files.voc("in", {"a.jpg": [CAT]})
    predict("a", "0 .25 .5 .3 .5 .9\n1 .7 .5 .2 .2 .9")


@case("unknown-predicted-class", AUDIT, "--rename dog=hound")
def model_with_other_names():
    files.voc("in", {"a.jpg": [CAT, DOG]})
    found = [{"score": 0.9}, {"score": 0.9, "category_id": 2}]
    files.coco("found/all.json", {"a.jpg": found}, {1: "cat", 2: "hound"})


@case("predictions-disagree", AUDIT, "--classes dog,cat")
def model_with_another_order():
    files.voc("in", {"a.jpg": [CAT], "b.jpg": [DOG]})
    predict("a", "1 .25 .5 .3 .5 .9")
    predict("b")


@case("class-order", AUDIT, "--classes cat,dog,ant")
def class_added_since_training():
    files.voc("in", {f"{n}.jpg": [DOG] for n in range(3)} | {"new.jpg": [CAT, ("ant", BOX)]})
    for name in "012":
        predict(name, "1 .25 .5 .3 .5 .9")
    return lambda result: [each["map50"] for each in result["classes"]][1] == pytest.approx(1)


@case("not-predicted", AUDIT, "--unpredicted empty")
def few_predictions():
    files.voc("in", {f"{n}.jpg": [CAT] for n in range(30)})
    predict("0")
    return lambda result: result["images"] == 30


@case("nothing-predicted", AUDIT, "--unpredicted skip")
def one_image_without_predictions():
    files.voc("in", {f"{name}.jpg": [CAT] for name in "abc"})
    predict("ab")
    return lambda result: result["images"] == 2


@case("predictions-read", CONVERT, "--min-score 0.5")
def unreviewed_predictions():
    box = {"x": 10, "y": 10, "width": 20, "height": 20, "rectanglelabels": ["cat"]}
    regions = [
        {"type": "rectanglelabels", "value": box | {"x": 50 * score}, "score": score}
        for score in (0.2, 0.9)
    ]
    task = {"data": {"image": "a.jpg"}, "predictions": [{"result": regions}]}
    files.image("in/a.jpg")
    files.write("in/tasks.json", json.dumps([task]))
    return has_objects(1)


@case("own-class-list", "convert one two --to yolo --names a,b", "", without="--names a,b")
def sources_with_class_lists():
    files.yolo("one", {"train/a.jpg": ROW})
    files.yolo("two", {"train/b.jpg": ROW})


@case("exif-assumed", CONVERT, "--exif stored")
def upside_down():
    files.voc("in", {"a.jpg": [CAT]})
    files.image("in/a.jpg", orientation=3)
    return lambda _: files.labels("out") == {"train/a": [("cat", (60, 20, 90, 60))]}


@case("other-coco-file", CONVERT, "--task pose")
def keypoints_in_their_own_file():
    files.coco("in/instances_train.json", {"a.jpg": [{}]})
    person = {1: {"name": "cat", "keypoints": ["nose"]}}
    files.coco("in/person_keypoints_train.json", {"a.jpg": [{"keypoints": [20, 30, 2]}]}, person)
    return lambda _: files.description("out")["kpt_shape"] == [1, 3]


@case("unused-keypoints", CONVERT, "--task pose")
def point_in_a_box():
    shapes = [
        {"label": "cat", "shape_type": "rectangle", "points": [[10, 20], [40, 60]]},
        {"label": "nose", "shape_type": "point", "points": [[20, 30]]},
    ]
    files.image("in/a.jpg")
    files.write("in/a.json", json.dumps({"imagePath": "a.jpg", "shapes": shapes}))
    return lambda _: files.description("out")["kpt_shape"] == [1, 3]


@case("maybe-obb", CONVERT, "--task obb")
def four_corners():
    files.yolo("in", {"train/a.jpg": "0 .1 .1 .4 .1 .4 .4 .1 .4"})


@case("keypoints-assumed", CONVERT, "--task segment")
def long_rows():
    points = np.random.default_rng(0).uniform(0.6, 0.8, (3, 16)).round(3)
    rows = [f"0 .7 .7 .25 .25 {' '.join(map(str, row))}" for row in points]
    files.yolo("in", {"train/a.jpg": "\n".join(rows)})
    return lambda _: "kpt_shape" not in files.description("out")


@case("bit-depth", "augment in --flip", "--bit-depth 12")
@case("depth-reduced", "augment in --flip --image-format jpg", "--image-format png")
def dark_16_bits():
    files.voc("in", {"a.png": [CAT]})
    files.image("in/a.png", pixels=np.arange(8000, dtype=np.uint16).reshape(80, 100) // 10)


# These stay, since they are still true. Their cases check what the remedy promises.
LASTING = {"unknown-split", "predictions-read", "other-coco-file"}


@pytest.mark.parametrize(("code", "remedy"), CASES)
def test_following_a_remedy_settles_the_finding(code, remedy):
    build, command, without = CASES[code, remedy]
    kept_promise = build()
    finding(outcome(command, "before")[1], code)

    exit_code, result = outcome(f"{command.replace(without, '')} {remedy}", "out")
    assert exit_code == 0, result
    assert (code in {each["code"] for each in result["findings"]}) == (code in LASTING), result
    assert kept_promise is None or kept_promise(result), result


def test_every_option_in_a_remedy_is_tried():
    def options(text):
        return set(re.findall(r"--[a-z-]+", text))

    untried = {code: options(remedy) for code, remedy in REMEDY.items()}
    for (code, remedy), (_, _, without) in CASES.items():
        untried[code] -= options(f"{remedy} {without}")
    assert not {code: left for code, left in untried.items() if left}
