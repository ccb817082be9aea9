"""Labels in a file that was not read."""

import files
from one_image import CAT, converted
from running import fails, finding


def test_an_image_whose_labels_are_in_another_format_is_no_background():
    files.voc("in", {"a.jpg": [CAT], "b.jpg": [CAT]})
    files.write("in/b.xml", "<doc><outputs/></doc>")
    assert finding(fails("convert voc2yolo in -o out"), "unread-labels")["file"].endswith("b.xml")
    assert converted("--skip-bad")[0]["images"]["dropped"] == {"bad-file": 1}
