"""Write Pascal VOC."""

from html import escape

import numpy as np

from yoloprep.core.findings import Ledger
from yoloprep.files.folder import Folder, as_lines
from yoloprep.files.paths import stem_of
from yoloprep.formats.layout import Layout
from yoloprep.formats.voc.conventions import SHIFTS
from yoloprep.formats.writer import Index, Writer
from yoloprep.model.dataset import Dataset

_DECIMALS = 6
_DOCUMENT = """\
<annotation>
  <folder>JPEGImages</folder>
  <filename>%s</filename>
  <size>
    <width>%d</width>
    <height>%d</height>
    <depth>3</depth>
  </size>
  <segmented>0</segmented>
%s</annotation>
"""
_OBJECT = """\
  <object>
    <name>%s</name>
    <pose>Unspecified</pose>
    <truncated>%d</truncated>
    <difficult>%d</difficult>
    <bndbox>
      <xmin>%.13g</xmin>
      <ymin>%.13g</ymin>
      <xmax>%.13g</xmax>
      <ymax>%.13g</ymax>
    </bndbox>
  </object>
"""


class VocWriter(Writer):
    """Writes an XML file of boxes for each image, and a list of stems for each split."""

    LAYOUT = Layout(
        images="JPEGImages", labels=("Annotations",), index="ImageSets/Main/{split}.txt"
    )
    MARKER = "Annotations"
    TRAINER = "MMDetection"

    def write_labels(self, folder: Folder, split: str, part: Dataset) -> bytes:
        [label_folder] = self.LAYOUT.label_folders(split)
        elements = self._object_elements(part)
        starts = part.starts.tolist()
        sizes = part.images.size.tolist()
        for row, name in enumerate(part.images.name):
            body = "".join(elements[starts[row] : starts[row + 1]])
            document = _DOCUMENT % (escape(name, quote=False), *sizes[row], body)
            folder.write(f"{label_folder}/{stem_of(name)}.xml", document.encode())
        return as_lines(map(stem_of, part.images.name))

    def finish(self, folder: Folder, index: Index, ledger: Ledger) -> None:
        for split in self.splits:
            folder.stream(self.LAYOUT.index_file(split), index(split))
        folder.write_lines("labels.txt", self.header.classes)

    def training_lines(self, out: str, augmented: bool) -> list[str]:
        train_list = self.LAYOUT.index_file("train")
        return [
            "from mmdet.datasets import XMLDataset",
            f"classes = open({out + '/labels.txt'!r}, encoding='utf-8').read().splitlines()",
            f"dataset = XMLDataset(data_root={out!r}, ann_file={train_list!r},",
            "    data_prefix={'sub_data_root': ''}, metainfo={'classes': classes})",
        ]

    def _object_elements(self, part: Dataset) -> list[str]:
        """Return the <object> of each object. VOC has no crowds, so they are marked difficult."""
        objects = part.objects
        names = [escape(name, quote=False) for name in part.classes]
        edges = objects.box + np.array(SHIFTS[self.options.voc_coords])
        rows = zip(
            objects.label.tolist(),
            objects.truncated.tolist(),
            (objects.difficult | objects.crowd).tolist(),
            edges.round(_DECIMALS).tolist(),
            strict=True,
        )
        return [
            _OBJECT % (names[label], truncated, difficult, *box)
            for label, truncated, difficult, box in rows
        ]
