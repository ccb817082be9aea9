"""Two versions of a small dataset, for the tests of diff."""

import shutil

import files
from running import run

BOX = (10, 20, 40, 60)
FAR = (60, 10, 90, 30)


def counts(result):
    return {
        f"{subject} {kind}": len(entries)
        for subject in ("images", "objects", "classes")
        for kind, entries in result[subject].items()
        if entries
    }


def relabel(objects, path="new/a.xml", size=(100, 80)):
    files.write(path, files.voc_xml("a.jpg", objects, size))


def compare_voc(before, after):
    """The same image with two lists of objects, under one list of classes."""
    files.voc("old", {"a.jpg": before, "b.jpg": [("cat", BOX), ("dog", FAR)]})
    shutil.copytree("old", "new")
    relabel(after)
    return run("diff old new")
