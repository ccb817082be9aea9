"""The registry of formats. A new format is one module in this package and one line here.

Readers and writers are named, and imported only when they are used, since `--help` is made from
this registry and must not wait for NumPy.
"""

import pkgutil
from typing import NamedTuple

from yoloprep.core.errors import UsageError, suggestion
lazy from yoloprep.formats.reader import Reader
lazy from yoloprep.formats.writer import Writer


class Format(NamedTuple):
    """Where a format's code is, as `module:name` within this package. Either may be absent."""

    reader: str = ""  # a `Reader`
    writer: str = ""  # a subclass of `Writer`


FORMATS = {
    "voc": Format(reader="voc.reader:READER", writer="voc.writer:VocWriter"),
    "coco": Format(reader="coco.reader:READER", writer="coco.writer:CocoWriter"),
    "yolo": Format(reader="yolo.reader:READER", writer="yolo.writer:YoloWriter"),
    "darknet": Format(reader="yolo.reader:READER", writer="yolo.writer:DarknetWriter"),
    "results": Format(reader="coco.results:READER"),
    "rfdetr": Format(reader="coco.reader:READER", writer="coco.layouts:RfdetrWriter"),
    "yolox": Format(reader="coco.reader:READER", writer="coco.layouts:YoloxWriter"),
    "hf": Format(reader="hf.reader:READER", writer="hf.writer:HfWriter"),
    "crops": Format(writer="crops:CropsWriter"),
    "labelme": Format(reader="labelme:READER"),
    "cvat": Format(reader="cvat:READER", writer="cvat_writer:CvatWriter"),
    "labelstudio": Format(
        reader="labelstudio.reader:READER", writer="labelstudio.writer:LabelStudioWriter"
    ),
    "createml": Format(reader="createml:READER"),
    "via": Format(reader="via:READER"),
    "csv": Format(reader="csv.reader:READER", writer="csv.writer:CsvWriter"),
    "mot": Format(reader="mot:READER"),
    "kitti": Format(reader="kitti:READER"),
    "masks": Format(reader="masks.reader:READER"),
    "visdrone": Format(reader="visdrone:READER"),
    "dota": Format(reader="dota:READER"),
    "tensors": Format(reader="tensors.reader:READER"),  # written by `tensorize`, which needs a grid
}
READABLE = tuple(name for name, entry in FORMATS.items() if entry.reader)
WRITABLE = tuple(name for name, entry in FORMATS.items() if entry.writer)
AUTO = "auto"  # in place of a source's format: tell it from the files


def reader_for(name: str) -> Reader:
    """Import and return a format's reader. Raise UsageError if it has none."""
    if name not in READABLE:
        raise UsageError(f"--from cannot be {name!r}; {suggestion(name, (AUTO, *READABLE))}")
    reader: Reader = pkgutil.resolve_name(f"{__name__}.{FORMATS[name].reader}")
    return reader


def writer_for(name: str) -> type[Writer]:
    """Import and return a format's writer. Raise UsageError if it has none."""
    if name not in WRITABLE:
        raise UsageError(f"{name!r} cannot be written; {suggestion(name, WRITABLE)}")
    writer: type[Writer] = pkgutil.resolve_name(f"{__name__}.{FORMATS[name].writer}")
    return writer
