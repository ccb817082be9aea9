"""Lists of class names, in every form that they are kept in."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from yoloprep.core.errors import BadFileError, UsageError
from yoloprep.files import text
from yoloprep.model.dataset import Dataset
from yoloprep.settings.options import Names, StrPath
from yoloprep.sources.source import Source

MOST_CLASSES = 100_000
FILE_NAMES = (
    "classes.txt", ".names", "labels.txt", "labelmap.txt", "_darknet.labels", "label_list.txt",
    "class_names.txt",
)  # fmt: skip
_NO_CLASSES = ("background", "_background_", "__background__", "__ignore__")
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


def from_option(given: StrPath | Names | None, encoding: str | None) -> tuple[str, ...]:
    """A file, `a,b,c`, a sequence, `voc` or `coco`."""
    if given is None:
        return ()
    if isinstance(given, str | os.PathLike):
        given = os.fspath(given)
        if os.path.isfile(given):
            try:
                given = read_list(given, encoding)
            except BadFileError as error:
                advice = "; see --encoding" if error.code == "bad-encoding" else ""
                raise UsageError(f"{given} {error}{advice}") from None
        elif "," not in given and re.search(r"[\\/]|\.(txt|names|ya?ml|json)$", given):
            raise UsageError(f"the class list {given} does not exist")
        else:
            given = _BUILT_IN.get(given, given).split(",")
    names = tuple(filter(None, map(text.clean_name, given)))
    if not names or len(set(names)) < len(names):
        raise UsageError(f"a class list must name each class once: {', '.join(names)}")
    return names


def read_list(path: str, encoding: str | None) -> list[str]:
    if path.lower().endswith((".yaml", ".yml")):
        return from_yaml(text.read_yaml(path, encoding))
    rows = [row for _, row in text.rows(text.read_text(path, encoding))]
    coloured = [re.fullmatch(r"(.+):(\d+,\d+,\d+)?:.*:.*", r) for r in rows if r[0] != "#"]
    numbered = [re.fullmatch(rf"{n}\s*[:,;\t]\s*(.+)", row) for n, row in enumerate(rows)]
    spaced = [re.fullmatch(rf"{n} +(.+)", row) for n, row in enumerate(rows)]
    # Names that differ only by their numbers keep them: 0 stars, 1 star, 2 stars.
    if len({match and match[1] for match in spaced}) < max(2, len(rows)):
        spaced = []
    for matches in (coloured, numbered, spaced):
        if matches and all(matches):
            rows = [match[1] for match in matches if match]
            break
    else:
        rows = re.split("[,;\t]", rows[0]) if len(rows) == 1 else rows
    return [name for row in rows if (name := text.clean_name(row.rstrip(",;")))]


def from_yaml(description: dict[str, Any]) -> list[str]:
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
    """For a table that labels index into, where joining two classes would move the later ones."""
    table: dict[str, None] = {}
    for index, name in enumerate(names):
        if name in table:
            source.ledger.report("repeated-class", file, f"class {index} is {name!r} again")
        while name in table:
            name = f"{name}_{index}"
        table[name] = None
    return tuple(table)


def read_or_report(source: Source, file: str) -> list[str]:
    try:
        return read_list(file, source.options.encoding)
    except BadFileError as error:
        source.ledger.report(error.code, file, error.message, error.line)
        return []


def own_or_given(source: Source, own: Sequence[str]) -> Sequence[str]:
    """The source's own list, or --names."""
    given = from_option(source.options.names, source.options.encoding)
    if given and own and not source.list_is_replaced:
        source.ledger.report("own-class-list", source.name, "has a class list, which was used")
    return given if source.list_is_replaced else own or given


def require_agreement(source: Source, names: Sequence[str], described_in: str, file: str) -> None:
    """The labels were written for one of two lists, and nothing tells which."""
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
    """The declared classes of a format whose objects carry their own names."""
    used = set(dataset.classes)
    lists: list[Sequence[str]] = [
        read_or_report(source, file) for file in source.named(*FILE_NAMES)
    ]
    related = (name for names in lists if not used or used.intersection(names) for name in names)
    names = dict.fromkeys(own_or_given(source, list(related)))
    return tuple(name for name in names if name in used or name not in _NO_CLASSES)
