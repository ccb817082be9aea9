"""Each object is cut out with its own pixels, into a safe folder for its class."""

from pathlib import Path

import files
import numpy as np
import painted
import pytest
from PIL import Image, ImageOps
from running import fails, run


@pytest.mark.parametrize("orientation", [None, 3, 6])
def test_a_crop_has_the_pixels_of_its_box(orientation):
    files.image("in/a.png", orientation=orientation)
    upright = np.array(ImageOps.exif_transpose(Image.open("in/a.png")))
    objects = [("cat", (10.5, 20, 40, 60.2)), ("dog", (0, 0, 3, 2))]
    files.write("in/a.xml", files.voc_xml("a.png", objects, upright.shape[1::-1]))
    run("convert in --to crops -o out --image-format png")
    np.testing.assert_array_equal(files.pixels("out/train/cat/a_1.png"), upright[20:61, 10:40])
    np.testing.assert_array_equal(files.pixels("out/train/dog/a_2.png"), upright[:2, :3])


@pytest.mark.parametrize("command", ["augment --flip --translate 0.1", "tile --size 128"])
def test_crops_of_new_images_show_their_class(command):
    painted.build(Path("in"), "detect")
    result = run(f"{command} in --to crops -o out --min-visibility 0.6 --image-format png")
    paths = list(Path("out").glob("train/*/*.png"))
    assert len(paths) == result["objects"]["written"] > 0
    for path in paths:
        shares = painted.covered(files.pixels(path)).mean(axis=(1, 2))
        assert painted.COLOURS[shares.argmax()] == path.parent.name


def test_any_class_name_gets_a_folder_of_its_own_in_every_split():
    names = ["..", "../up", "a/b", "a:b", "A_b", "con", "狗" * 100]
    files.voc("in/train", {"a.jpg": [(name, (10, 20, 40, 60)) for name in names]})
    files.voc("in/val", {"b.jpg": [("con", (10, 20, 40, 60))]})
    run("convert in --to crops -o out")
    folders = files.load_json("out/classes.json")
    assert sorted(folders.values()) == sorted(names)
    assert len({folder.lower() for folder in folders} - {"con"}) == len(names)
    assert {path.parent.name for path in Path("out/train").glob("*/*.jpg")} == folders.keys()
    assert {path.name for path in Path("out/val").iterdir()} == folders.keys()
    run("convert in --to crops -o out --overwrite --keep con")
    assert [path.name for path in Path("out/train").iterdir()] == ["_con"]


def test_labels_alone_are_refused():
    files.write("in/a.xml", files.voc_xml("a.jpg", [("cat", (10, 20, 40, 60))]))
    assert "need the images" in fails("convert in --to crops -o out", 2)["error"]
