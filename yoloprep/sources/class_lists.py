"""Read lists of class names, in every form that they are kept in."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from yoloprep.core.errors import BadFileError, UsageError
from yoloprep.files import text
from yoloprep.files.yaml_files import read_yaml
from yoloprep.model.dataset import Dataset
from yoloprep.settings.options import Names, StrPath
from yoloprep.sources.source import Source

MOST_CLASSES = 100_000
FILE_NAMES = (
    "classes.txt",
    ".names",
    "labels.txt",
    "labelmap.txt",
    "_darknet.labels",
    "label_list.txt",
    "class_names.txt",
)
_BACKGROUND_NAMES = ("background", "_background_", "__background__", "__ignore__")
_LIKE_A_PATH = re.compile(r"[\\/]|\.(txt|names|ya?ml|json)$")
COLOURED_ROW = re.compile(r"(.+):(\d+,\d+,\d+)?:.*:.*")  # of CVAT's labelmap.txt
_BUILT_IN = {
    "voc": "aeroplane,bicycle,bird,boat,bottle,bus,car,cat,chair,cow,diningtable,dog,horse,"
    "motorbike,person,pottedplant,sheep,sofa,train,tvmonitor",
    "coco": "person,bicycle,car,motorcycle,airplane,bus,train,truck,boat,traffic light,"
    "fire hydrant,stop sign,parking meter,bench,bird,cat,dog,horse,sheep,cow,elephant,bear,zebra,"
    "giraffe,backpack,umbrella,handbag,tie,suitcase,frisbee,skis,snowboard,sports ball,kite,"
    "baseball bat,baseball glove,skateboard,surfboard,tennis racket,bottle,wine glass,cup,fork,"
    "knife,spoon,bowl,banana,apple,sandwich,orange,broccoli,carrot,hot dog,pizza,donut,cake,chair,"
    "couch,potted plant,bed,dining table,toilet,tv,laptop,mouse,remote,keyboard,cell phone,"
    "microwave,oven,toaster,sink,refrigerator,book,clock,vase,scissors,teddy bear,hair drier,"
    "toothbrush",
}


def is_background(name: str) -> bool:
    """Tell whether a name in a class list stands for what is no object."""
    return name.lower() in _BACKGROUND_NAMES


def from_option(given: StrPath | Names | None, encoding: str | None) -> tuple[str, ...]:
    """Return the names that an option gives: as a file, `a,b,c`, a sequence, `voc` or `coco`."""
    if given is None:
        return ()
    if isinstance(given, str | os.PathLike):
        given = _from_text(os.fspath(given), encoding)
    names = tuple(filter(None, map(text.clean_name, given)))
    if not names or len(set(names)) < len(names):
        raise UsageError(f"a class list must name each class once: {', '.join(names)}")
    return names


def _from_text(given: str, encoding: str | None) -> list[str]:
    if os.path.isfile(given):
        try:
            return read_list(given, encoding)
        except BadFileError as error:
            advice = "; see --encoding" if error.code == "bad-encoding" else ""
            raise UsageError(f"{given} {error}{advice}") from None
    if "," not in given and _LIKE_A_PATH.search(given):
        raise UsageError(f"the class list {given} does not exist")
    return _BUILT_IN.get(given, given).split(",")


def read_list(path: str, encoding: str | None) -> list[str]:
    """Read the names in a YAML or text file. Raise BadFileError if it is unreadable."""
    if path.lower().endswith((".yaml", ".yml")):
        return from_yaml(read_yaml(path, encoding))
    rows = [row for _, row in text.rows(text.read_text(path, encoding))]
    names = (text.clean_name(name.rstrip(",;")) for name in _names_in(rows))
    return list(filter(None, names))


def _names_in(rows: list[str]) -> list[str]:
    """Return the names on a list's rows, without the colours or indices that some lists have."""
    coloured = _first_groups([COLOURED_ROW.fullmatch(row) for row in rows if row[0] != "#"])
    if coloured:
        return coloured
    numbered = _after_index(rows, r"\s*[:,;\t]\s*")
    if numbered:
        return numbered
    spaced = _after_index(rows, " +")
    # Names that differ only by their numbers keep them: 0 stars, 1 star, 2 stars.
    if len(spaced) > 1 and len(set(spaced)) == len(spaced):
        return spaced
    if len(rows) == 1:
        return re.split("[,;\t]", rows[0])
    return rows


def _after_index(rows: list[str], separator: str) -> list[str]:
    """Return what follows each row's own index and this pattern, if every row starts so."""
    return _first_groups([re.fullmatch(f"{n}{separator}(.+)", row) for n, row in enumerate(rows)])


def _first_groups(matches: list[re.Match[str] | None]) -> list[str]:
    """Return the first group of each match, or nothing unless all succeeded."""
    return [match[1] for match in matches if match] if all(matches) else []


def from_yaml(description: dict[str, Any]) -> list[str]:
    """Return the `names` of a data.yaml in order of index, checked against its `nc`."""
    names = description.get("names", [])
    if isinstance(names, dict):
        by_index = {key.strip(): name for key, name in names.items()}
        if set(by_index) != set(map(str, range(len(names)))):
            raise BadFileError("broken-file", f"must number its names 0 to {len(names) - 1}")
        names = [by_index[str(index)] for index in range(len(names))]
    if not isinstance(names, list) or not all(isinstance(n, str) and n.strip() for n in names):
        raise BadFileError("broken-file", "must give `names` as a list, or numbered, none blank")
    count = description.get("nc", str(len(names)))
    count = text.number(count if isinstance(count, str) else "a list", "nc")
    if names and count != len(names):
        raise BadFileError("broken-file", f"has nc: {count:g}, but {len(names)} names")
    return [text.clean_name(name) for name in names]


def unique(source: Source, names: Iterable[str], file: str) -> tuple[str, ...]:
    """Rename repeats in a list that labels index into, where joining them would shift the rest."""
    table: dict[str, None] = {}
    for index, name in enumerate(names):
        if name in table:
            source.ledger.report("repeated-class", file, f"class {index} is {name!r} again")
        while name in table:
            name = f"{name}_{index}"
        table[name] = None
    return tuple(table)


def read_or_report(source: Source, file: str) -> list[str]:
    """Read a class list that a source holds. Report one that is unreadable, and return none."""
    try:
        return read_list(file, source.options.encoding)
    except BadFileError as error:
        source.ledger.report(error.code, file, error.message, error.line)
        return []


def own_or_given(source: Source, own: Sequence[str]) -> Sequence[str]:
    """Return the source's own list, unless --names replaces it or it has none."""
    given = from_option(source.options.names, source.options.encoding)
    if given and own and not source.list_is_replaced:
        source.ledger.report("own-class-list", source.name, "has a class list, which was used")
    if source.list_is_replaced or not own:
        return given
    return own


def require_agreement(source: Source, names: Sequence[str], described_in: str, file: str) -> None:
    """Report a list file that numbers a class otherwise than `names` does.

    The labels were written for one of the two, and nothing tells which.
    """
    index = {name: number for number, name in enumerate(names)}
    with suppress(BadFileError):
        for number, name in enumerate(read_list(file, source.options.encoding)):
            if name in index and name not in names[number : number + 1]:
                message = (
                    f"has {name!r} as {number}, and {source.within(described_in)} as {index[name]}"
                )
                source.ledger.report("ambiguous-classes", file, message)
                return


def table_beside(source: Source, dataset: Dataset) -> tuple[str, ...]:
    """Return the declared classes, for a format whose objects carry their own names.

    They come from the source's list files that name any class in use, or from --names.
    """
    used = set(dataset.classes)
    lists: list[Sequence[str]] = [
        read_or_report(source, file) for file in source.named(*FILE_NAMES)
    ]
    related = (name for names in lists if not used or used.intersection(names) for name in names)
    names = dict.fromkeys(own_or_given(source, list(related)))
    return tuple(name for name in names if name in used or name not in _BACKGROUND_NAMES)
