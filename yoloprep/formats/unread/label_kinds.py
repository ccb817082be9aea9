"""Tell what kind of labels a file holds, including the kinds that have no reader."""

import re
from typing import NamedTuple

from yoloprep.files import text

HEAD_BYTES = 1 << 16
_NUMBER = r"-?(?:\d++\.?\d*+|\.\d+)(?:e[-+]?\d+)?"
_FRACTION = r"-?(?:[01]?\.\d+|[01](?![\d.]))"
_EXPORT = "export the labels as COCO, VOC or YOLO"


class Kind(NamedTuple):
    name: str
    sign: str  # a pattern that the start of such a file matches
    object_sign: str = ""  # a pattern that it matches only if it holds an object
    reader: str = ""  # the format that reads it, if one does
    advice: str = _EXPORT

    @property
    def refusal(self) -> str:
        """Why such a file was not read, and what to do. It follows the word "holds"."""
        if self.reader:
            return f"{self.name}, unlike the other label files; convert each format separately"
        return f"{self.name}, which yoloprep does not read; {self.advice}"


UNKNOWN = Kind("what may be labels of an unknown kind", "")
MASKS = Kind("masks saved as images", "", advice="export them as COCO, with polygons or RLE")
CVAT_VIDEO = Kind("CVAT for video", r"<track\s[^>]*label=", advice="export it as CVAT for images")
_TABLE = "a table of labels (CSV or the like)"
# The first that matches counts.
_KINDS = (
    CVAT_VIDEO,
    Kind("CVAT labels", r"<annotations[\s>]", r"<(box|poly|points|ellipse|mask)", "cvat"),
    Kind("VOC labels", r"<(\w+:)?annotation[\s>/]", r"<(\w+:)?object[\s>]", "voc"),
    Kind("LabelMe labels", r'"(shapes|imagePath|imageData)"\s*:', r'"points"', "labelme"),
    Kind("Label Studio JSON", r'"(from_name|original_width)"\s*:'),
    Kind("VGG Image Annotator (VIA) labels", r"shape_attributes|_via_settings"),
    Kind("Supervisely JSON", r'"(classTitle|geometryType)"\s*:'),
    Kind("CreateML JSON", r'\A\s*\[\s*\{[\s\S]*"annotations?"\s*:\s*\[', r'"coordinates"'),
    Kind("COCO results without their images", r'\A\s*\[\s*\{[^{}]*"image_id"'),
    Kind("COCO labels", r'\A\s*\{[\s\S]*"(images|categories|licenses)"\s*:\s*\[', reader="coco"),
    Kind("VisDrone rows", r"\A(-?\d+,){4}[01],\d\d?,[012],[012],?\s*(\n|\Z)"),
    Kind("MOT tracking rows", rf"\A[1-9]\d*, ?-?\d+(, ?{_NUMBER}){{7,8}}\s*(\n|\Z)"),
    Kind("KITTI labels", rf"\A[a-z]\S*( {_NUMBER}){{14}}", reader="kitti"),
    Kind("DOTA labels", rf"\Aimagesource:|\A({_NUMBER} ){{8}}[a-z]", reader="dota"),
    Kind("YOLO labels", rf"\A\s*\d+([ \t]+{_FRACTION}){{4}}", reader="yolo"),
    Kind(_TABLE, r"\A[^{\[<\n]*(\bx_?min\b|\bbbox|\bx1\b|encodedpixels)"),
    Kind(_TABLE, rf"\A[^{{\[<\n]*\.(jpe?g|png)\b.*([,;\t ]{_NUMBER}){{4}}"),
)


def head_of(path: str, encoding: str | None) -> str:
    return text.peek(path, encoding, HEAD_BYTES)


def kind_of(head: str) -> Kind | None:
    """Return the kind of labels in a file that starts with `head`, if it is a known one."""
    return next((kind for kind in _KINDS if re.search(kind.sign, head, re.IGNORECASE)), None)
