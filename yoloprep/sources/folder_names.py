"""What the names of folders and list files say about their contents."""

import functools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from urllib.parse import unquote

from yoloprep.model.dataset import SPLITS, TEST, TRAIN, VAL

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
_FILLER = {
    "obj", "data", "set", "split", "list", "coco", "instances", "person", "keypoints", "dev",
}  # fmt: skip
_GENERIC = _LABEL_WORDS | _IMAGE_WORDS | _FILLER
_RUN_TOGETHER = re.compile(rf"\b({'|'.join(_SPLIT_WORDS)})(?=({'|'.join(_GENERIC)})(?![a-z]))")
_UPLOAD_HASHES = re.compile(r"\A([0-9a-f]{8}(-|__))+(?=.)")  # Label Studio puts these in front


def fold(name: str) -> str:
    """Equal for names that some file system takes for one."""
    return name.lower() if name.isascii() else unicodedata.normalize("NFC", name).casefold()


def _decoded(stem: str) -> str:
    plain = unicodedata.normalize("NFKC", unquote(stem)).casefold().strip()
    # Windows hides suffixes, so people type them again.
    return plain.removesuffix(".txt").replace(" ", "_")


def original_stem(stem: str) -> str:
    """Undo what uploading does to a name: percent-encoding, `_` for a space, a hash in front."""
    return _UPLOAD_HASHES.sub("", _decoded(stem))


def same_upload(stem: str, other: str) -> bool:
    """Whether two stems with one `original_stem` can name one file.

    Two different hashes mean two files, and so do two dates, which look like hashes.
    """
    shorter, longer = sorted((_decoded(stem), _decoded(other)), key=len)
    return longer.endswith(shorter)


def trail(folders: str) -> tuple[str, ...]:
    """The `essence` of each folder in a path, without those that have none."""
    return tuple(filter(None, map(normalized_name, re.split(r"[\\/]", folders))))


def _words(name: str) -> list[str]:
    """`TrainSet` is two."""
    return _RUN_TOGETHER.sub(r"\1 ", " ".join(re.findall(r"[^\W\d_]+", fold(name)))).split()


def holds_labels(folder: str) -> bool:
    return not _LABEL_WORDS.isdisjoint(_words(folder))


def holds_images(folder: str) -> bool:
    return not _IMAGE_WORDS.isdisjoint(_words(folder))


@functools.lru_cache(1 << 16)
def normalized_name(name: str) -> str:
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


def split_of_folder(folder: str, twins: Mapping[str, int] = {}) -> int | None:
    """By the outermost folder that is named for a split and nothing else, or is one of `twins`."""
    for name in re.split(r"[\\/]", folder):
        if normalized_name(name) in SPLITS:
            return SPLITS.index(normalized_name(name))
        if name in twins:
            return twins[name]
    return None


def split_twins(names: Iterable[str]) -> dict[str, int]:
    """Folders alike but for a split word: `cars-train` and `cars-val`, not a lone `crash_test`."""
    alike: dict[tuple[str, ...], dict[str, int]] = defaultdict(dict)
    for name in names:
        if (split := split_of_file(name)) is not None:
            alike[tuple(word for word in _words(name) if word not in _SPLIT_WORDS)][name] = split
    groups = (group for group in alike.values() if TRAIN in group.values())
    return {k: v for group in groups if len(set(group.values())) > 1 for k, v in group.items()}


def split_of_file(stem: str) -> int | None:
    """By the last split word in a list's or an annotation file's name."""
    return next((_SPLIT_WORDS[w] for w in reversed(_words(stem)) if w in _SPLIT_WORDS), None)
