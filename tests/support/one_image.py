"""For tests that convert a source of one image, in the folder `in`."""

import files
from running import run

BOX = (10, 20, 40, 60)
CAT = ("cat", BOX)


def converted(options="", size=(100, 80)):
    """Return the command's result, and the labels of the only image."""
    result = run(f"convert auto2yolo in -o out --overwrite {options}")
    [labels] = files.labels("out", size).values()
    return result, labels
