"""Tell what folders and list files hold from their names."""

import functools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from yoloprep.model.tables import SPLITS, TEST, TRAIN, VAL

_SPLIT_WORDS = {
    **dict.fromkeys(("train", "training", "trainval", "minitrain"), TRAIN),
    **dict.fromkeys(("val", "valid", "validation", "minival", "eval"), VAL),
    **dict.fromkeys(("test", "testing", "holdout", "heldout"), TEST),
}
_NAMES_A_SPLIT = {*_SPLIT_WORDS, "dev", "challenge"}  # as in test-dev
_LABEL_WORDS = {
    *("annotation", "annotations", "ann", "anns", "anno", "annos", "annot", "annots"),
    *("label", "labels", "labeltxt"),
    *("xml", "xmls", "json", "jsons", "txt", "txts"),
}
_IMAGE_WORDS = {
    *("image", "images", "img", "imgs", "jpegimages"),
    *("jpg", "jpgs", "jpeg", "png", "pngs"),
}
_FILLER = {"obj", "data", "set", "split", "list", "coco", "instances", "person", "keypoints", "dev"}
_GENERIC = _LABEL_WORDS | _IMAGE_WORDS | _FILLER
_RUN_TOGETHER = re.compile(rf"\b({'|'.join(_SPLIT_WORDS)})(?=({'|'.join(_GENERIC)})(?![a-z]))")
_HELD_OUT = re.compile(r"\b(hold|held) out\b")
_WORD = re.compile(r"[^\W\d_]+")
_WORD_OR_NUMBER = re.compile(r"[^\W\d_]+|\d+")
_SEPARATOR = re.compile(r"[\\/]")


def fold(name: str) -> str:
    """Return a key that is equal for names that some file system takes for the same."""
    return name.lower() if name.isascii() else unicodedata.normalize("NFC", name).casefold()


def holds_labels(folder: str) -> bool:
    """Tell whether a folder's name has a word such as `labels` or `annotations`."""
    return not _LABEL_WORDS.isdisjoint(_words(folder))


def holds_images(folder: str) -> bool:
    """Tell whether a folder's name has a word such as `images` or `jpg`."""
    return not _IMAGE_WORDS.isdisjoint(_words(folder))


@functools.lru_cache(1 << 16)
def normalized_name(name: str) -> str:
    """Return the part of a name that an image folder and its label folder would share.

    `train2017`, `instances_train2017` and `obj_train_data` all give `train`; `JPEGImages` gives "".
    """
    words = _words(name)
    specific = [word for word in words if word not in _GENERIC]
    if len(specific) == 1 and specific[0] in _SPLIT_WORDS:
        return SPLITS[_SPLIT_WORDS[specific[0]]]
    if words and not specific:
        return ""
    return "_".join(part for part in _WORD_OR_NUMBER.findall(fold(name)) if part not in _GENERIC)


def normalized_path(folders: str) -> tuple[str, ...]:
    """Return the `normalized_name` of each folder in a path, without the blank ones."""
    return tuple(filter(None, map(normalized_name, _SEPARATOR.split(folders))))


def split_of_folder(folder: str, known: Mapping[str, int] = {}) -> int | None:
    """Return the split of the outermost folder that is named just for one, or is in `known`."""
    for name in _SEPARATOR.split(folder):
        if normalized_name(name) in SPLITS:
            return SPLITS.index(normalized_name(name))
        if name in known:
            return known[name]
    return None


def sibling_splits(names: Iterable[str]) -> dict[str, int]:
    """Return the splits of folders whose names are alike but for a split word.

    `cars-train` and `cars-val` are splits, and a lone `crash_test` is not.
    """
    groups: dict[tuple[str, ...], dict[str, int]] = defaultdict(dict)
    for name in names:
        split = split_of_file(name)
        if split is not None:
            other_words = tuple(word for word in _words(name) if word not in _NAMES_A_SPLIT)
            groups[other_words][name] = split
    splits: dict[str, int] = {}
    for group in groups.values():
        if TRAIN in group.values() and len(set(group.values())) > 1:
            splits |= group
    return splits


def split_of_file(stem: str) -> int | None:
    """Return the split of the last split word in the name of a list or an annotation file."""
    for word in reversed(_words(stem)):
        if word in _SPLIT_WORDS:
            return _SPLIT_WORDS[word]
    return None


def splits_of_names(names: Collection[str]) -> dict[str, int]:
    """Return the split of each name that has one, among files or values that belong together."""
    splits = {name: split for name in names if (split := split_of_file(name)) is not None}
    return splits | dict.fromkeys(dev_beside_train(names), VAL)


def dev_beside_train(names: Collection[str]) -> list[str]:
    """Return the names that have `dev` where another has `train`, which makes them val."""
    devs = [name for name in names if "dev" in _words(name) and split_of_file(name) is None]
    if not devs:
        return []
    trains = {_subject(name) for name in names if split_of_file(name) == TRAIN}
    return [name for name in devs if _subject(name) in trains]


def may_name_split(name: str) -> bool:
    """Tell whether a name has a word such as `val` or `dev`."""
    return not _NAMES_A_SPLIT.isdisjoint(_words(name))


def split_among(name: str, neighbours: Collection[str]) -> int | None:
    """Return the split that a folder is named for, if a neighbour is named for another."""
    names = {name, *neighbours}
    known = sibling_splits(names) | dict.fromkeys(dev_beside_train(names), VAL)
    splits = {split_of_folder(each, known) for each in names} - {None}
    return split_of_folder(name, known) if len(splits) > 1 else None


def _subject(name: str) -> tuple[str, ...]:
    """Return a name's words, less those for splits and kinds of files."""
    return tuple(word for word in _words(name) if word not in _GENERIC and word not in _SPLIT_WORDS)


def _words(name: str) -> list[str]:
    """Return a name's words in lower case, without digits. `TrainSet` is two, `held_out` one."""
    spaced = " ".join(_WORD.findall(fold(name)))
    spaced = _HELD_OUT.sub(r"\1out", spaced)
    return _RUN_TOGETHER.sub(r"\1 ", spaced).split()
