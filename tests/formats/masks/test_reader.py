"""Reading masks, alone and beside VOC's boxes."""

import cv2
import files
import numpy as np
import pytest
from one_image import BOX, CAT, converted
from PIL import Image
from pycocotools.coco import COCO
from running import codes, fails, finding, run

OTHER = (60, 10, 90, 30)
SEGMENT = "convert auto2yolo in -o out --task segment"


def painted(*regions, ground=0):
    """Each region is a value and its box."""
    pixels = np.full((80, 100, *np.shape(regions[0][0])), ground, np.uint8)
    for value, (x1, y1, x2, y2) in regions:
        pixels[y1:y2, x1:x2] = value
    return pixels


def save(path, pixels, palette=False):
    picture = Image.fromarray(pixels)
    if palette:
        picture.putpalette(bytes(range(255, -1, -1)) * 3)
    picture.save(files.write(path, ""))


def source(pixels, name="masks/a.png", **options):
    files.image("in/images/a.jpg")
    save(f"in/{name}", pixels, **options)


def test_regions_lose_no_pixel():
    pixels = painted((255, BOX), (0, (20, 30, 30, 40)), (255, OTHER))
    source(pixels)
    run("convert masks2coco in -o out --task segment")
    coco = COCO("out/annotations/instances_train.json")
    regions = [coco.annToMask(each) for each in coco.anns.values()]
    assert len(regions) == 2
    np.testing.assert_array_equal(sum(regions) * 255, pixels)


@pytest.mark.parametrize("name", ["a.png", "a_mask.png", "a.jpg_mask.png", "a.jpg", "A.TIF"])
def test_a_black_and_white_mask_has_one_class(name):
    source(painted((255, BOX)), f"masks/{name}")
    assert converted()[1] == [("object", BOX)]
    assert converted("--names cat")[1] == [CAT]


@pytest.mark.parametrize(
    "pixels",
    [
        painted((1, BOX)),
        painted((1, BOX)).astype(bool),
        painted((1, BOX)).astype(np.uint16) * 1000,
        painted(((255, 255, 255), BOX)),
        painted(((0, 0, 0, 255), BOX)),
        painted(((255, 0, 0, 255), BOX), ground=(9, 9, 9, 0)),
        cv2.GaussianBlur(painted((255, BOX)), (5, 5), 1),
    ],
)
def test_every_way_to_save_one_region(pixels):
    source(pixels)
    assert converted()[1] == [("object", BOX)]


@pytest.mark.parametrize("palette", [False, True])
@pytest.mark.parametrize("names", ["cat\ndog\n", "background\ncat\ndog\n"])
def test_indices_are_classes_and_255_is_void(palette, names):
    source(painted((255, (8, 18, 42, 62)), (1, BOX), (2, OTHER)), palette=palette)
    assert converted()[1] == [("1", BOX), ("2", OTHER)]
    files.write("in/classes.txt", names)
    assert converted()[1] == [CAT, ("dog", OTHER)]


@pytest.mark.parametrize(
    "levels", [(1, 0), (1, 2), (100, 0), (200, 0), (100, 255), (2, 255), (230, 255)]
)
def test_classes_in_a_jpeg_are_refused(levels):
    source(painted((levels[0], (8, 16, 48, 64)), (levels[1], OTHER)), "masks/a.jpg")
    assert "save masks as PNG" in finding(fails(SEGMENT), "broken-file")["message"]


@pytest.mark.parametrize("quality", [20, 40, 75, 95])
@pytest.mark.parametrize("blur", [1, 5])
def test_the_noise_of_a_jpeg_is_no_class(quality, blur):
    files.image("in/images/a.jpg")
    pixels = cv2.GaussianBlur(painted((255, BOX)), (blur, blur), 0)
    Image.fromarray(pixels).save(files.write("in/masks/a.jpg", ""), quality=quality)
    assert converted()[1] == [("object", BOX)]


def test_a_black_jpeg_is_a_background():
    source(painted((0, BOX)), "masks/a.jpg")
    assert converted()[1] == []


def test_white_is_a_class_among_shades_of_grey():
    source(painted((128, BOX), (255, OTHER)))
    assert converted()[1] == [("128", BOX), ("255", OTHER)]


def test_cvats_colours_with_a_white_background():
    pixels = painted(((0, 0, 0), BOX), ((9, 200, 0), OTHER), ground=255)
    source(pixels, "SegmentationClass/a.png")
    files.write("in/labelmap.txt", "# x\nbackground:255,255,255::\ndog:9,200,0::\ncat:0,0,0::\n")
    assert converted()[1] == [CAT, ("dog", OTHER)]
    assert files.class_names("out") == ["dog", "cat"]
    files.write("in/labelmap.txt", "background:255,255,255::\ncat:0,0,0::\n")
    assert "#09c800" in finding(fails(SEGMENT + "  --overwrite"), "unknown-class")["message"]


def test_splits_with_the_same_names_keep_their_own_masks():
    for split, box in {"train": BOX, "val": OTHER}.items():
        files.image(f"in/images/{split}/a.jpg")
        save(f"in/masks/{split}/a.png", painted((255, box)))
    files.image("in/images/train/blank.jpg")
    save("in/masks/train/blank.png", painted((0, BOX)))
    files.image("in/images/train/unlabelled.jpg")
    run("convert auto2yolo in -o out")
    expected = {"train/a": [("object", BOX)], "val/a": [("object", OTHER)], "train/blank": []}
    assert files.labels("out") == expected


def test_a_photo_or_a_damaged_file_is_no_mask():
    files.image("in/images/a.jpg")
    files.image("in/masks/a.png")
    assert "broken-file" in codes(fails(SEGMENT))
    files.write("in/masks/a.png", b"\x89PNG\r\n")
    assert "broken-file" in codes(fails(SEGMENT))


def test_masks_that_are_named_for_no_image_are_refused():
    source(painted((255, BOX)), "masks/b.png")
    assert "no image is named like a mask" in fails(SEGMENT, 2)["error"]


def voc(objects, instances, classes):
    files.image("in/JPEGImages/a.jpg")
    files.write("in/Annotations/a.xml", files.voc_xml("a.jpg", objects))
    save("in/SegmentationClass/a.png", painted(*classes), palette=True)
    if instances:
        save("in/SegmentationObject/a.png", painted(*instances), palette=True)


def outlined_areas():
    run("convert voc2coco in -o out --task segment")
    coco = files.load_json("out/annotations/instances_train.json")
    names = {category["id"]: category["name"] for category in coco["categories"]}
    return [(names[each["category_id"]], each["area"]) for each in coco["annotations"]]


def test_voc_instances_find_their_boxes_in_any_order():
    touching = (40, 20, 50, 60)
    instances = [(2, BOX), (1, touching), (3, OTHER)]
    voc([CAT, ("cat", touching)], instances, [(8, BOX), (8, touching), (12, OTHER)])
    assert outlined_areas() == [("cat", 1200), ("cat", 400), ("dog", 600)]


def test_the_parts_of_a_class_mask_join_their_box():
    voc([CAT], None, [(8, BOX), (0, (10, 50, 40, 55))])
    assert outlined_areas() == [("cat", 1050)]


def test_a_region_without_box_or_name_is_refused():
    voc([("crate", BOX)], None, [(1, BOX), (1, OTHER)])
    assert "unknown-class" in codes(fails(SEGMENT))


def test_boxes_do_not_open_the_masks():
    voc([CAT], None, [(8, BOX)])
    files.write("in/SegmentationClass/a.png", "damaged")
    assert converted()[1] == [CAT]
    assert "broken-file" in codes(fails(SEGMENT + " --overwrite"))


def test_an_image_with_objects_only_in_its_mask_is_no_background():
    voc([], None, [(8, BOX)])
    assert converted()[1] == [CAT]


def test_an_image_with_boxes_but_no_mask_is_left_out():
    voc([CAT], None, [(8, BOX)])
    files.image("in/JPEGImages/b.jpg")
    files.write("in/Annotations/b.xml", files.voc_xml("b.jpg", [CAT]))
    result = run(SEGMENT)
    assert result["objects"]["dropped"] == {"no-mask": 1}
    assert codes(result) == {"no-mask"}
