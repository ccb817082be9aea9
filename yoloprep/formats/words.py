"""What the names of folders and list files say about their contents."""

import functools
import re
import unicodedata

from yoloprep.dataset import SPLITS, TEST, TRAIN, VAL

_SPLIT_WORDS = {
    **dict.fromkeys(("train", "training", "trainval", "minitrain"), TRAIN),
    **dict.fromkeys(("val", "valid", "validation", "minival", "eval"), VAL),
    **dict.fromkeys(("test", "testing"), TEST),
}
_LABEL_WORDS = {
    "annotation", "annotations", "ann", "anns", "anno", "annos", "annot", "annots", "label",
    "labels", "labeltxt", "xml", "xmls", "json", "jsons", "txt", "txts",
}  # fmt: skip
_IMAGE_WORDS = {
    "image", "images", "img", "imgs", "jpegimages", "jpg", "jpgs", "jpeg", "png", "pngs",
}  # fmt: skip
_FILLER = {"obj", "data", "set", "split", "coco", "instances", "person", "keypoints", "dev"}
_GENERIC = _LABEL_WORDS | _IMAGE_WORDS | _FILLER


def fold(name: str) -> str:
    """Equal for names that some file system takes for one."""
    return name.lower() if name.isascii() else unicodedata.normalize("NFC", name).casefold()


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", fold(name))


def holds_labels(folder: str) -> bool:
    return not _LABEL_WORDS.isdisjoint(_words(folder))


def holds_images(folder: str) -> bool:
    return not _IMAGE_WORDS.isdisjoint(_words(folder))


@functools.lru_cache(1 << 16)
def essence(name: str) -> str:
    """What is left of a name that an image folder and its label folder would share.

    `train2017`, `instances_train2017` and `obj_train_data` all give `train`; `JPEGImages` gives "".
    """
    words = _words(name)
    telling = [word for word in words if word not in _GENERIC]
    if len(telling) == 1 and telling[0] in _SPLIT_WORDS:
        return SPLITS[_SPLIT_WORDS[telling[0]]]
    if words and not telling:
        return ""
    return "_".join(w for w in re.findall(r"[^\W\d_]+|\d+", fold(name)) if w not in _GENERIC)


def split_of_folder(folder: str) -> int | None:
    """By the outermost folder that is named for a split and nothing else: not `crash_test`."""
    names = map(essence, re.split(r"[\\/]", folder))
    return next((SPLITS.index(name) for name in names if name in SPLITS), None)


def split_of_file(stem: str) -> int | None:
    """By the last split word in a list's or an annotation file's name."""
    return next((_SPLIT_WORDS[w] for w in reversed(_words(stem)) if w in _SPLIT_WORDS), None)
