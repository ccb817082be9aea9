"""Write CVAT for images, in the layout of an exported project."""

import math
from collections.abc import Iterator
from html import escape

import numpy as np

from yoloprep.core.arrays import Array, where
from yoloprep.core.findings import Ledger
from yoloprep.files.folder import Folder, as_lines
from yoloprep.formats.cvat_labels import SKELETON_SUFFIX, label_lines
from yoloprep.formats.layout import Layout
from yoloprep.formats.writer import Index, Writer
from yoloprep.geometry import boxes, masks
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import NO_TRACK, Objects
from yoloprep.sources import shapes
from yoloprep.sources.keypoints import OCCLUDED

_DECIMALS = 6
_SAME_PIXELS = 0.02  # shapes that differ by less are taken to differ only by rounding
_HEAD = """\
<?xml version="1.0" encoding="utf-8"?>
<annotations>
  <version>1.1</version>
  <meta>
    <project>
      <subsets>%s</subsets>
      <labels>
%s      </labels>
    </project>
  </meta>
"""
_IMAGE = '  <image id="%d" name="%s" subset="%s" width="%d" height="%d">\n%s  </image>\n'
_SHAPE = '    <%s label="%s" occluded="0" %s>%s</%s>\n'
_EDGES = 'xtl="%.13g" ytl="%.13g" xbr="%.13g" ybr="%.13g"'
_POINT = '<points label="%s" outside="%d" occluded="%d" points="%.13g,%.13g"></points>'

_Shape = tuple[str, str]  # a tag, and the XML attributes that place it


class CvatWriter(Writer):
    """Writes one XML file for all splits. The shapes of one object share a group."""

    LAYOUT = Layout(images="images/{split}")
    MARKER = "annotations.xml"
    HOLDS_SHAPES = True
    MIXES_SHAPES = True
    FLAGS_CROWDS = True

    def write_labels(self, folder: Folder, split: str, part: Dataset) -> bytes:
        elements = _object_elements(part)
        starts = part.starts.tolist()
        images = part.images
        rows = zip(images.number.tolist(), images.name, images.size.tolist(), strict=True)
        return "".join(
            _IMAGE
            % (number, escape(name), split, *size, "".join(elements[starts[n] : starts[n + 1]]))
            for n, (number, name, size) in enumerate(rows)
        ).encode()

    def finish(self, folder: Folder, index: Index, ledger: Ledger) -> None:
        folder.stream(self.MARKER, self._document(index))

    def _document(self, index: Index) -> Iterator[bytes]:
        labels = label_lines(self.header.classes, self.header.skeletons)
        indented = as_lines(" " * 8 + label for label in labels).decode()
        yield (_HEAD % ("\n".join(self.splits), indented)).encode()
        for split in self.splits:
            yield from index(split)
        yield b"</annotations>\n"


def _object_elements(part: Dataset) -> list[str]:
    """Return the XML of each object's shapes."""
    objects = part.objects
    names = [escape(name) for name in part.classes]
    attributes = _attributes(objects)
    has_outline = objects.outline.present & (part.task not in ("detect", "pose"))
    has_keypoints = objects.keypoints[..., 2].any(axis=1)
    strays = np.abs(objects.outline.extents(objects.box) - objects.box) > _SAME_PIXELS
    needs_box = ~has_outline | strays.any(axis=1)
    groups = np.arange(len(objects)) - part.starts[objects.image] + 1
    edges = objects.box.round(_DECIMALS).tolist()
    elements = []
    for row, label in enumerate(objects.label.tolist()):
        drawn = [("box", _EDGES % tuple(edges[row]))] if needs_box[row] else []
        if has_outline[row]:
            drawn += _outline_shapes(objects.outline.rings(row), part.task, objects.crowd[row])
        group = f' group_id="{groups[row]}"' if len(drawn) > 1 or has_keypoints[row] else ""
        element = ""
        for tag, place in drawn:
            element += _SHAPE % (tag, names[label], place + group, attributes[row], tag)
        if has_keypoints[row]:
            element += _skeleton(part, row, group)
        elements.append(element)
    return elements


def _attributes(objects: Objects) -> list[str]:
    """Return each object's flags, score and track as <attribute> elements."""
    attributes = [""] * len(objects)
    columns = {
        "difficult": (objects.difficult, objects.difficult),
        "truncated": (objects.truncated, objects.truncated),
        "is_crowd": (objects.crowd, objects.crowd),
        "score": (objects.score, ~np.isnan(objects.score)),
        "track": (objects.track, objects.track != NO_TRACK),
    }
    for name, (values, is_stated) in columns.items():
        for row in where(is_stated):
            attributes[row] += f'<attribute name="{name}">{str(values[row]).lower()}</attribute>'
    return attributes


def _skeleton(part: Dataset, row: int, group: str) -> str:
    name = part.classes[part.objects.label[row]]
    keypoints = part.objects.keypoints[row].round(_DECIMALS).tolist()
    points = "".join(
        _POINT % (escape(point), flag == 0, flag == OCCLUDED, x, y)
        for point, (x, y, flag) in zip(part.skeletons[name].names, keypoints, strict=False)
    )
    return f'    <skeleton label="{escape(name + SKELETON_SUFFIX)}"{group}>{points}</skeleton>\n'


def _outline_shapes(rings: list[Array], task: str | None, is_crowd: bool) -> list[_Shape]:
    """Return an outline as what is easiest to correct: a rotated box, a mask or polygons."""
    has_four_corners = [len(ring) for ring in rings] == [4]
    if has_four_corners and task != "segment" and (box := _rotated_box(rings[0], task)):
        return [box]
    if (is_crowd or not has_four_corners) and all(map(masks.is_traced, rings)):
        return [_mask(rings)]
    return [_polygon(ring) for ring in rings]


def _polygon(ring: Array) -> _Shape:
    points = ";".join(f"{x:.13g},{y:.13g}" for x, y in ring.round(_DECIMALS).tolist())
    return "polygon", f'points="{points}"'


def _rotated_box(quad: Array, task: str | None) -> _Shape | None:
    """Return (4, 2) corners as a box, if they are a rectangle's.

    An upright rectangle stays a polygon unless the task is obb, or it would cease to be an outline.
    """
    x, y = (quad[1] - quad[0]).tolist()
    degrees = round(math.degrees(math.atan2(y, x)), _DECIMALS) % 360
    if task != "obb" and degrees % 90 == 0:
        return None
    sides = math.hypot(x, y), math.dist(quad[1], quad[2])
    box = boxes.from_cxcywh(np.array([[*quad.mean(axis=0), *sides]]))[0]
    corners = np.reshape(shapes.rectangle(box, degrees), (4, 2))
    if min(np.abs(quad - corners).max(), np.abs(quad - corners[::-1]).max()) > _SAME_PIXELS:
        return None
    return "box", _EDGES % tuple(box.round(_DECIMALS)) + f' rotation="{degrees:.13g}"'


def _mask(rings: list[Array]) -> _Shape:
    [box] = boxes.extents(np.concatenate(rings), np.zeros(1, int))
    left, top, right, bottom = map(int, box)
    runs = ", ".join(map(str, masks.to_runs(masks.fill(rings, left, top, right, bottom))))
    size = f'width="{right - left}" height="{bottom - top}"'
    return "mask", f'rle="{runs}" left="{left}" top="{top}" {size}'
