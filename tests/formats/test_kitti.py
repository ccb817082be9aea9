"""Reading KITTI."""

import files
from one_image import BOX, converted


def test_kitti():
    files.image("in/training/image_2/0.png")
    rows = ["Car 0 0 -1 10 20 40 60 1 1 1 0 0 9 0", "DontCare -1 -1 -10 1 2 3 4 -1 -1 -1 0 0 0 -10"]
    files.write("in/training/label_2/0.txt", "\n".join(rows))
    result, labels = converted()
    assert labels == [("Car", BOX)]
    assert result["objects"]["dropped"] == {"ignore-region": 1}
