"""What users are told about files that are valid, but not read."""

from pathlib import Path

import files
import pytest
from running import attempt, codes, fails, run

BOX = (10, 20, 40, 60)
LABELME_3 = """<annotation><filename>b.jpg</filename>
<imagesize><nrows>80</nrows><ncols>100</ncols></imagesize>
<object><name>cat</name><deleted>0</deleted><polygon><username>me</username>
<pt><x>1</x><y>1</y></pt><pt><x>9</x><y>1</y></pt><pt><x>9</x><y>9</y></pt>
</polygon></object></annotation>"""


def test_an_unknown_source_is_described():
    for name in "abc":
        files.image(f"in/{name}.jpg")
        files.write(f"in/{name}.json", '{"things": []}')
    files.write("in/model.bin", b"\0")
    error = fails("check in", 2)["error"]
    assert "3 images" in error
    assert """3 .json files, such as a.json, which starts with '{"things": []}'""" in error
    assert len(error.splitlines()) == 5


def test_a_folder_of_images_alone_says_so():
    files.image("in/a.jpg")
    assert "1 image and nothing else" in fails("check in", 2)["error"]


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("b.xml", LABELME_3, "LabelMe 3 XML"),
        ("_annotations.txt", "b.jpg 10,20,40,60,0 1,2,30,40,1\n", "Keras text"),
        ("b.json", '{"file_name": "b.jpg", "predictions": [{"category_id": 0}]}', "Lightly"),
    ],
)
def test_valid_labels_of_other_kinds_are_named(name, content, kind):
    files.image("in/b.jpg")
    files.write(f"in/{name}", content)
    code, result = attempt("convert auto2yolo in -o out")
    said = " ".join([result["error"], *(each["message"] for each in result["findings"])])
    assert code
    assert kind in said
    assert "export the labels as" in said
    assert "broken" not in said


@pytest.mark.parametrize(
    ("name", "content"),
    [("b.heic", b"\0\0\0\x18ftypheic"), ("b.jpg", b"\0\0\0\x18ftypheic"), ("b.DNG", b"II*\0")],
)
def test_valid_images_of_other_kinds_are_not_called_broken(name, content):
    files.voc("in", {"a.jpg": [("cat", BOX)]})
    files.write(f"in/{name}", content + bytes(100))
    files.write("in/b.xml", files.voc_xml(name, [("cat", BOX)]))
    assert codes(fails("convert voc2yolo in -o out")) == {"unsupported-image"}
    run("convert voc2yolo in -o out --skip-bad")
    assert [path.name for path in Path("out/images/train").iterdir()] == ["a.jpg"]
