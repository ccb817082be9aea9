"""Choose the list of class names that each folder of YOLO labels indexes into."""

import os

from yoloprep.files.paths import by_folder, folder_of, lineage
from yoloprep.formats.yolo.description import Description
from yoloprep.formats.yolo.rows import unnamed
from yoloprep.sources import class_lists
from yoloprep.sources.source import Source

Table = tuple[str, ...]  # names by class index; empty where nothing names or counts the classes


def tables_by_folder(
    source: Source, description: Description, labels: list[str]
) -> dict[str, Table]:
    """Return the table of each folder of these label files; without any, of the source's home."""
    pinned = class_lists.from_option(source.options.classes, source.options.encoding)
    list_under = _shallowest_lists(source, set(labels))
    by_list: dict[str, Table] = {}
    tables = {}
    for folder in by_folder(labels) or [source.home]:
        nearest = next(filter(None, map(list_under.get, lineage(folder))), "")
        if nearest not in by_list:
            by_list[nearest] = _table(source, description, nearest, pinned)
        tables[folder] = by_list[nearest]
    return tables


def _shallowest_lists(source: Source, labels: set[str]) -> dict[str, str]:
    """Return, for every folder, the shallowest class list in or below it."""
    files = [file for file in source.named(*class_lists.FILE_NAMES) if file not in labels]
    shallowest: dict[str, str] = {}
    for file in sorted(files, key=lambda path: path.count(os.sep)):
        for above in lineage(folder_of(file)):
            shallowest.setdefault(above, file)
    return shallowest


def _table(source: Source, description: Description, list_file: str, pinned: Table) -> Table:
    """Take the names from --names, the description, the list file or --classes, in that order."""
    file = description.file
    names = description.names
    if list_file and names:
        class_lists.require_agreement(source, names, file, list_file)
    elif list_file and not source.list_is_replaced:
        file = list_file
        names = class_lists.read_or_report(source, list_file)
    table = class_lists.unique(source, class_lists.own_or_given(source, names), file)
    # Tools cut classes.txt short; a pinned list that starts the same way completes it.
    names_are_kept = not source.options.rename and source.options.names is None
    if names_are_kept and pinned[: len(table)] == table:
        table = pinned
    return table or pinned or tuple(map(unnamed, range(description.class_count)))
