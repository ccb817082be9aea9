"""Reading VisDrone."""

import files
import pytest
from one_image import BOX, converted
from running import codes, fails, run

CAR = "10,20,30,40,1,4,0,0"


def source(rows, folder="in"):
    files.image(f"{folder}/images/a.jpg")
    files.write(f"{folder}/annotations/a.txt", rows)


@pytest.mark.parametrize(
    "row",
    [
        CAR,
        CAR + ",",
        "\ufeff" + CAR + "\r\n",
        CAR.replace(",", ", "),
        CAR.replace(",", ";") + "\n;;;",
    ],
)
def test_ignored_rows_are_counted(row):
    source(f"{row}\n1,1,9,9,0,0,0,0\n1,1,9,9,0,11,0,0\n")
    result, labels = converted()
    assert labels == [("car", BOX)]
    assert result["objects"]["dropped"] == {"ignore-region": 2}
    assert files.class_names("out").index("car") == 3


def test_predictions_have_scores():
    source("10,20,30,40,0.9,4,-1,-1\n1,1,9,9,0.2,1,-1,-1\n")
    assert converted("--min-score 0.5")[1] == [("car", BOX)]


@pytest.mark.parametrize("row", ["1,1,9,9,1,12,0,0", "1,1,9,9,1,4", "1,1,9,9,1,2.5,0,0"])
def test_a_bad_row_is_refused(row):
    source(f"{CAR}\n{row}\n")
    assert "bad-row" in codes(fails("convert auto2yolo in -o out"))


def test_the_folders_of_the_download_are_splits():
    for split in ("train", "val", "test-dev"):
        source(CAR, f"in/VisDrone2019-DET-{split}")
    run("convert auto2yolo in -o out")
    assert set(files.labels("out")) == {"train/a", "val/a", "test/a"}
