"""Tell what kind of labels a file holds, including the kinds that have no reader."""

import re
from typing import NamedTuple

from yoloprep.files import text
from yoloprep.formats import READABLE

HEAD_BYTES = 1 << 16
_NUMBER = r"-?(?:\d++\.?\d*+|\.\d+)(?:e[-+]?\d+)?"
_FRACTION = r"-?(?:[01]?\.\d+|[01](?![\d.]))"
_EXPORT = "export the labels as COCO, VOC or YOLO"


class Kind(NamedTuple):
    """A kind of label file. It counts as readable once the registry has a reader for `format`."""

    name: str
    sign: str  # a pattern that the start of such a file matches
    object_sign: str = ""  # a pattern that it matches only if it holds an object
    format: str = ""  # its name in the registry, or the name that it would have there
    advice: str = _EXPORT  # while it has no reader

    @property
    def has_reader(self) -> bool:
        return self.format in READABLE

    @property
    def refusal(self) -> str:
        """Why such a file was not read, and what to do. It follows the word "holds"."""
        if self.has_reader:
            return (
                f"{self.name}, but the source was read as another format; convert each format"
                f" separately, this one with --from {self.format}"
            )
        return f"{self.name}, which yoloprep does not read; {self.advice}"


UNKNOWN = Kind("data that may be labels of an unknown format", "")
MASKS = Kind("masks saved as images", "", format="masks")
LABELME_3 = Kind(
    "LabelMe 3 XML", r"<annotation[\s>](?=[\s\S]*<(imagesize|pt)>)[\s\S]*<deleted>", r"<object>"
)
_TABLE = "a table of labels (CSV or the like)"
# The first that matches counts.
_KINDS = (
    Kind("CVAT labels", r"<annotations[\s>]", r"<(box|poly|points|ellipse|mask)", "cvat"),
    LABELME_3,
    Kind("VOC labels", r"<(\w+:)?annotation[\s>/]", r"<(\w+:)?object[\s>]", "voc"),
    Kind("LabelMe labels", r'"(shapes|imagePath|imageData)"\s*:', r'"points"', "labelme"),
    Kind("Label Studio JSON", r'"(from_name|original_width)"\s*:', format="labelstudio"),
    Kind("VGG Image Annotator (VIA) labels", r"shape_attributes|_via_settings", format="via"),
    Kind("Supervisely JSON", r'"(classTitle|geometryType)"\s*:'),
    Kind(
        "CreateML JSON", r'\A\s*\[\s*\{[\s\S]*"annotations?"\s*:\s*\[', r'"coordinates"', "createml"
    ),
    Kind(
        "COCO results",
        r'\A\s*\[\s*\{[^{}]*"image_id"',
        advice="to use a model's predictions, name this file itself as SRC, or with --predictions",
    ),
    Kind("COCO labels", r'\A\s*\{[\s\S]*"(images|categories|licenses)"\s*:\s*\[', format="coco"),
    Kind("Lightly predictions", r'\A\s*\{(?=[\s\S]*"file_name")[\s\S]*"predictions"\s*:\s*\['),
    Kind("VisDrone rows", r"\A(-?\d+,){4}[01],\d\d?,[012],[012],?\s*(\n|\Z)", format="visdrone"),
    Kind("VisDrone video rows", r"\A[1-9]\d*,(-?\d+,){5}[01],\d\d?,[012],[012],?\s*(\n|\Z)"),
    Kind("MOT tracking rows", rf"\A[1-9]\d*, ?-?\d+(, ?{_NUMBER}){{7,8}}\s*(\n|\Z)", format="mot"),
    Kind("Keras text labels", rf"\A[^,\n]+\.(jpe?g|png|bmp)( ({_NUMBER},){{4}}\d+)+\s*(\n|\Z)"),
    Kind("KITTI labels", rf"\A[a-z]\S*( {_NUMBER}){{14}}", format="kitti"),
    Kind("DOTA labels", rf"\Aimagesource:|\A({_NUMBER} ){{8}}[a-z]", format="dota"),
    Kind("YOLO labels", rf"\A\s*\d+([ \t]+{_FRACTION}){{4}}", format="yolo"),
    Kind(_TABLE, r"\A[^{\[<\n]*(\bx_?min\b|\bbbox|\bx1\b)", format="csv"),
    Kind("a table of run-length masks", r"\A[^{\[<\n]*encodedpixels"),
    Kind(_TABLE, rf"\A[^{{\[<\n]*\.(jpe?g|png)\b.*([,;\t]{_NUMBER}){{4}}", format="csv"),
    Kind("a table with spaces", rf"\A[^{{\[<\n]*\.(jpe?g|png)\b.*([, ]{_NUMBER}){{4}}"),
)


def head_of(path: str, encoding: str | None) -> str:
    """Return as much of a file's start as is needed to tell its kind."""
    return text.peek(path, encoding, HEAD_BYTES)


def kind_of_file(path: str, encoding: str | None) -> Kind | None:
    """Return the kind of labels in a file, if it is a known one."""
    return kind_of(head_of(path, encoding))


def kind_of(head: str) -> Kind | None:
    """Return the kind of labels in a file that starts with `head`, if it is a known one."""
    return next((kind for kind in _KINDS if re.search(kind.sign, head, re.IGNORECASE)), None)
