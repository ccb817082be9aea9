"""Read and write the <labels> of a CVAT file, which declare its classes and skeletons."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from html import escape, unescape

from yoloprep.files import text
from yoloprep.files.xml_files import Element
from yoloprep.model.skeletons import Skeleton

# A label is either a skeleton or not, so a class with keypoints is written as two labels.
SKELETON_SUFFIX = " keypoints"

_SVG_SHAPE = re.compile(r"<(?:line|circle)\s[^>]*>")
_SVG_ATTRIBUTE = re.compile(r'data-([\w-]+)="([^"]*)"')
_ATTRIBUTE = (
    "<attribute><name>%s</name><mutable>False</mutable><input_type>%s</input_type>"
    "<default_value>%s</default_value><values>%s</values></attribute>"
)
_ATTRIBUTES = "".join(
    [
        *(
            _ATTRIBUTE % (name, "checkbox", "false", "false")
            for name in ("difficult", "truncated", "is_crowd")
        ),
        *(_ATTRIBUTE % (name, "text", "", "") for name in ("score", "track")),
    ]
)


def declared_classes(root: Element) -> Iterator[str]:
    """Yield the names of the labels, without image tags and the points of skeletons."""
    for label in root.iterfind("meta/*/labels/label"):
        if label.findtext("type") != "tag" and label.find("parent") is None:
            yield _name(label)


def declared_skeletons(root: Element) -> dict[str, Skeleton]:
    """Return the skeleton of each label that has one."""
    labels = root.findall("meta/*/labels/label")
    points: dict[str, dict[str, None]] = {}
    for label in labels:
        if parent := text.clean_name(label.findtext("parent", "")):
            points.setdefault(parent, {})[_name(label)] = None
    return {
        _name(label): _skeleton(label, tuple(points[_name(label)]))
        for label in labels
        if _name(label) in points and label.find("parent") is None
    }


def _name(label: Element) -> str:
    return text.clean_name(label.findtext("name", ""))


def _skeleton(label: Element, names: tuple[str, ...]) -> Skeleton:
    """Take the bones from a label's drawing, and the flip order from where yoloprep puts it."""
    tags = _SVG_SHAPE.findall(label.findtext("svg", ""))
    drawn = [dict(_SVG_ATTRIBUTE.findall(tag)) for tag in tags]
    places = {}
    for shape in drawn:
        name = unescape(shape.get("label-name", ""))
        if name in names:
            places[shape.get("node-id", "")] = names.index(name)
    ends = ((shape.get("node-from"), shape.get("node-to")) for shape in drawn)
    bones = tuple((places[a], places[b]) for a, b in ends if a in places and b in places)
    flip = tuple(map(int, re.findall("[0-9]{1,6}", label.findtext("flip_idx", ""))))
    return Skeleton(names, bones, flip if Skeleton.is_flip(flip, len(names)) else ())


def label_lines(classes: Sequence[str], skeletons: Mapping[str, Skeleton]) -> Iterator[str]:
    """Yield a <label> for each class, and then those of the skeletons and their points."""
    for name in classes:
        yield _label(name, "any", f"<attributes>{_ATTRIBUTES}</attributes>")
    for name in filter(skeletons.__contains__, classes):
        skeleton = skeletons[name]
        details = f"<svg>{escape(_drawing(skeleton), quote=False)}</svg>"
        if skeleton.flip:
            details += f"<flip_idx>{' '.join(map(str, skeleton.flip))}</flip_idx>"
        yield _label(name + SKELETON_SUFFIX, "skeleton", details)
        for point in skeleton.names:
            yield _label(point, "points", f"<parent>{escape(name + SKELETON_SUFFIX)}</parent>")


def _label(name: str, kind: str, details: str) -> str:
    return f"<label><name>{escape(name)}</name><type>{kind}</type>{details}</label>"


def _drawing(skeleton: Skeleton) -> str:
    """Return the SVG by which CVAT knows the bones. The points lie on a circle, in 100×100."""
    angles = [math.tau * n / len(skeleton.names) for n in range(len(skeleton.names))]
    xs = [f"{50 + 40 * math.sin(angle):.1f}" for angle in angles]
    ys = [f"{50 - 40 * math.cos(angle):.1f}" for angle in angles]
    lines = [
        f'<line x1="{xs[a]}" y1="{ys[a]}" x2="{xs[b]}" y2="{ys[b]}" data-type="edge"'
        f' data-node-from="{a + 1}" data-node-to="{b + 1}"></line>'
        for a, b in skeleton.bones
    ]
    circles = [
        f'<circle r="1.5" cx="{xs[n]}" cy="{ys[n]}" data-type="element node"'
        f' data-element-id="{n + 1}" data-node-id="{n + 1}" data-label-name="{escape(name)}">'
        "</circle>"
        for n, name in enumerate(skeleton.names)
    ]
    return "".join(lines + circles)
