"""Write a table of boxes for each split."""

import math
from itertools import chain

from yoloprep.core.findings import Ledger
from yoloprep.files.folder import Folder, as_lines
from yoloprep.files.spreadsheet import text_cell
from yoloprep.formats.layout import Layout
from yoloprep.formats.writer import Index, Writer
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import NO_TRACK

_DECIMALS = 6
_HEADING = (
    b"filename,width,height,class,xmin,ymin,xmax,ymax,score,difficult,truncated,crowd,track\n"
)
_OBJECT = "%s,%.13g,%.13g,%.13g,%.13g,%s,%d,%d,%d,%s"
_NO_OBJECT = "," * _OBJECT.count(",")


class CsvWriter(Writer):
    """Writes TensorFlow's columns, then scores, flags and tracks. A background has no box."""

    LAYOUT = Layout(images="images/{split}", index="{split}.csv")
    MARKER = "classes.csv"
    FLAGS_CROWDS = True

    def write_labels(self, folder: Folder, split: str, part: Dataset) -> bytes:
        image_folder = self.LAYOUT.image_folder(split)
        objects = _object_cells(part)
        starts = part.starts.tolist()
        lines = []
        for row, (width, height) in enumerate(part.images.size.tolist()):
            path = text_cell(f"{image_folder}/{part.images.name[row]}")
            own = objects[starts[row] : starts[row + 1]] or [_NO_OBJECT]
            lines += [f"{path},{width},{height},{cells}" for cells in own]
        return as_lines(lines)

    def finish(self, folder: Folder, index: Index, ledger: Ledger) -> None:
        for split in self.splits:
            folder.stream(self.LAYOUT.index_file(split), chain([_HEADING], index(split)))
        classes = enumerate(self.header.classes)
        folder.write_lines(self.MARKER, (f"{text_cell(name)},{id}" for id, name in classes))


def _object_cells(part: Dataset) -> list[str]:
    """Return each object's cells, from its class on."""
    objects = part.objects
    names = [text_cell(name) for name in part.classes]
    rows = zip(
        map(names.__getitem__, objects.label.tolist()),
        *objects.box.round(_DECIMALS).T.tolist(),
        ("" if math.isnan(score) else score for score in objects.score.tolist()),
        objects.difficult.tolist(),
        objects.truncated.tolist(),
        objects.crowd.tolist(),
        ("" if track == NO_TRACK else track for track in objects.track.tolist()),
        strict=True,
    )
    return [_OBJECT % row for row in rows]
