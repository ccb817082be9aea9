"""Every format, in one table."""

from collections.abc import Callable
from typing import NamedTuple

from yoloprep.core.errors import UsageError
from yoloprep.formats import cvat, labelme, tensors, voc
from yoloprep.formats.coco import reader as coco
from yoloprep.formats.coco.writer import CocoWriter
from yoloprep.formats.named_rows import DOTA, KITTI
from yoloprep.formats.unread import explain
from yoloprep.formats.writer import Writer
from yoloprep.formats.yolo import reader as yolo
from yoloprep.formats.yolo.writer import DarknetWriter, YoloWriter
from yoloprep.sources.collector import RawDataset
from yoloprep.sources.source import Source


class Reader(NamedTuple):
    detect: Callable[[Source], bool]
    read: Callable[[Source], RawDataset]
    suffix: str  # of its label files
    sign: str  # what detection looks for
    lists_images: bool = False  # one label file describes many images
    omits_backgrounds: bool = False  # by the format's own rule, no label file means no objects


READERS = {
    "voc": Reader(voc.detect, voc.read, ".xml", "XML files with <annotation>"),
    "coco": Reader(
        coco.detect,
        coco.read,
        ".json",
        "JSON with images and annotations, not bare results",
        lists_images=True,
    ),
    "yolo": Reader(
        yolo.detect,
        yolo.read,
        ".txt",
        "data.yaml, obj.data or rows of 5+ numbers",
        omits_backgrounds=True,
    ),
    "labelme": Reader(labelme.detect, labelme.read, ".json", "JSON files with shapes"),
    "cvat": Reader(cvat.detect, cvat.read, ".xml", "XML with <annotations>", lists_images=True),
    "kitti": Reader(KITTI.detect, KITTI.read, ".txt", "rows of a name and 14 numbers"),
    "dota": Reader(DOTA.detect, DOTA.read, ".txt", "rows of 8 numbers and a name"),
    "tensors": Reader(tensors.detect, tensors.read, ".json", tensors.DESCRIPTION),
}
WRITERS: dict[str, type[Writer]] = {
    "yolo": YoloWriter,
    "voc": voc.VocWriter,
    "coco": CocoWriter,
    "darknet": DarknetWriter,
}
_OVERRIDE = "with --from (for convert, as FROM in FROM2TO)"


def format_of(source: Source) -> str:
    stated = source.options.source_format.replace("darknet", "yolo")
    if stated != "auto" and READERS[stated].detect(source):
        return stated
    found = [name for name, reader in READERS.items() if reader.detect(source)]
    if stated != "auto":
        # Its files may be too broken to recognise, and reading will say how.
        if not found and (source.chosen[READERS[stated].suffix] or source.description):
            return stated
        instead = f"; it looks like {' or '.join(found)}" if found else ""
        if not found:
            explain.refuse_known_kinds(source)
        raise UsageError(
            f"{source.name} holds no {stated} labels (looked for {READERS[stated].sign}){instead}"
        )
    if len(found) > 1:
        raise UsageError(
            f"{source.name} holds labels in several formats ({', '.join(found)});"
            f" name one folder as SRC, or one format {_OVERRIDE}"
        )
    if not found:
        explain.refuse_known_kinds(source)
        signs = "".join(f"\n  {name}: {reader.sign}" for name, reader in READERS.items())
        raise UsageError(
            f"no labels were recognised in {source.name}. Looked for:{signs}\n"
            f"Name the label folder as SRC (and --images-dir), or the format {_OVERRIDE}"
        )
    return found[0]
