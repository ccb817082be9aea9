"""Write and read the labelling configuration, which lists a project's classes in order."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import NamedTuple

from yoloprep.core.errors import BadFileError
from yoloprep.files import text
from yoloprep.files.xml_files import PLAIN_TAG, Element, read_xml
from yoloprep.model.skeletons import Skeleton
from yoloprep.sources.source import Source

FILE_NAME = "label_config.xml"

# The names of the tags in a configuration of ours. Results refer to them.
IMAGE = "image"
BOXES = "boxes"
POLYGONS = "polygons"
FLAGS = "flags"

OBJECT_FLAGS = ("difficult", "truncated", "crowd")
OCCLUDED = "occluded"  # the flag of a keypoint

_CLASS_TAGS = ("rectanglelabels", "polygonlabels", "ellipselabels", "labels")


class Config(NamedTuple):
    classes: list[str]
    skeletons: dict[str, Skeleton]  # by the name of the tag that lists the keypoints


def keypoints_tag(label: int) -> str:
    """Return the name of the tag that lists the keypoints of the class with this index."""
    return f"keypoints_{label}"


def lines(classes: Sequence[str], skeletons: Mapping[str, Skeleton], polygons: bool) -> list[str]:
    """Return the lines of a configuration that has a tool for each kind of shape."""
    labels = [f'<Label value="{escape(name)}"/>' for name in classes]
    body = [f'<Image name="{IMAGE}" value="${IMAGE}" zoom="true" zoomControl="true"/>']
    body += _control("RectangleLabels", BOXES, labels)
    if polygons:
        body += _control("PolygonLabels", POLYGONS, labels)
    for label, name in enumerate(classes):
        if name in skeletons:
            points = enumerate(map(escape, skeletons[name].names))
            tags = [f'<Label value="{point}" model_index="{index}"/>' for index, point in points]
            body += _control("KeyPointLabels", keypoints_tag(label), tags)
    flags = (*OBJECT_FLAGS, OCCLUDED) if skeletons else OBJECT_FLAGS
    choices = [f'<Choice value="{flag}"/>' for flag in flags]
    body += _control("Choices", FLAGS, choices, ' perRegion="true" choice="multiple"')
    return ["<View>", *_indented(body), "</View>"]


def found_in(source: Source) -> Config:
    """Return what the configuration among a source's files says; nothing if there is none."""
    for path in source.files[".xml"]:
        if "<View" not in text.peek(path, source.options.encoding):
            continue
        try:
            return _parsed(read_xml(path, source.options.encoding))
        except BadFileError as error:
            source.ledger.report(error.code, path, error.message, error.line)
    return Config([], {})


def _control(tag: str, name: str, children: list[str], attributes: str = "") -> list[str]:
    start = f'<{tag} name="{name}" toName="{IMAGE}"{attributes}>'
    return [start, *_indented(children), f"</{tag}>"]


def _indented(rows: Iterable[str]) -> list[str]:
    return [f"  {row}" for row in rows]


def _parsed(root: Element) -> Config:
    config = Config([], {})
    for control in root.iter():
        tag = PLAIN_TAG[control.tag]
        labels = control.findall("Label")
        if tag in _CLASS_TAGS:
            config.classes.extend(_names(labels))
        elif tag == "keypointlabels":
            labels.sort(key=lambda label: text.number(label.get("model_index", 0), "model_index"))
            config.skeletons[control.get("name")] = Skeleton(tuple(_names(labels)))
    return config


def _names(labels: list[Element]) -> list[str]:
    """Return what results call these labels: the alias, if there is one."""
    return [text.clean_name(label.get("alias") or label.get("value", "")) for label in labels]
