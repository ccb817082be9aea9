"""Read a label file once where it is stored twice, as Darknet's forks look in different places."""

import os
from contextlib import suppress

from yoloprep.core.errors import BadFileError
from yoloprep.files import text
from yoloprep.sources.source import Source


def skip_second_copies(source: Source, root: str) -> None:
    """Leave out each label file in `root`/images that is also in `root`/labels.

    Copies that differ are an error: one was corrected, and nothing tells which.
    """
    images = os.path.join(root, "images", "")
    labels = os.path.join(root, "labels", "")
    chosen = set(source.chosen[".txt"])
    twins = {path: labels + path.removeprefix(images) for path in chosen if path.startswith(images)}
    copies = {path: twin for path, twin in twins.items() if twin in chosen}
    for path, twin in sorted(copies.items()):
        with suppress(BadFileError):  # reading the labels reports it
            if _fields(source, path) != _fields(source, twin):
                message = f"differs from {source.within(path)}, which labels the same image"
                source.ledger.report("ambiguous-labels", twin, message)
    for files in (source.files, source.chosen):
        files[".txt"] = [path for path in files[".txt"] if path not in copies]


def _fields(source: Source, path: str) -> list[str]:
    return text.read_text(path, source.options.encoding).split()
