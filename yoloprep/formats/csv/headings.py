"""Find the heading of a table, and the roles that its usual words stand for."""

import re
from typing import NamedTuple

from yoloprep.files import text
from yoloprep.files.images import is_image
from yoloprep.files.spreadsheet import Row
from yoloprep.formats.csv.units import without_unit

# For each role, groups of plain headings. A later group counts only if no earlier one is there.
USUAL_HEADINGS = {
    "image": (
        "filename file image img imagename imgname imagefile imagefilename fname"
        " path filepath imagepath imgpath",
        "imageid imgid frame",
    ),
    "class": (
        "classname labelname categoryname",
        "class classes label labels category",
        "classid labelid categoryid",
    ),
    "width": ("imagewidth imgwidth imgw", "width"),
    "height": ("imageheight imgheight imgh", "height"),
    "split": ("split subset set",),
    "xmin": ("xmin minx left xtl", "x0", "x1"),
    "ymin": ("ymin miny top ytl", "y0", "y1"),
    "xmax": ("xmax maxx right xbr", "x2", "x1"),
    "ymax": ("ymax maxy bottom ybr", "y2", "y1"),
    "cx": ("cx xc xcenter xcentre centerx centrex",),
    "cy": ("cy yc ycenter ycentre centery centrey",),
    "w": ("boxwidth bboxwidth", "w"),
    "h": ("boxheight bboxheight", "h"),
    "bbox": ("bbox box boundingbox",),
    "score": ("score confidence conf",),
    "difficult": ("difficult",),
    "truncated": ("truncated istruncated",),
    "crowd": ("crowd iscrowd isgroupof",),
    "track": ("track trackid",),
}
_BOX_HEADINGS = {"x", "bboxx"}.union(
    *(group.split() for role in ("xmin", "cx", "bbox") for group in USUAL_HEADINGS[role])
)
_NUMBER = re.compile(r"(?<![\w.])-?\d+(?:[.,]\d+)?(?![\w.])")
_COORDINATES = 4


class Heading(NamedTuple):
    """The top of a table."""

    names: list[str]  # as written; empty if the table has no heading
    first_line: int  # no earlier line holds an object

    @property
    def names_box(self) -> bool:
        """Whether a column is named as a part of a box."""
        return not _BOX_HEADINGS.isdisjoint(map(bare, self.names))


def plain(name: str) -> str:
    """Return a heading in lower case, with only its letters and digits."""
    return re.sub(r"[\W_]", "", name.casefold())


def bare(name: str) -> str:
    """Return a plain heading without its unit."""
    return plain(without_unit(name))


def heading_of(top: list[Row]) -> Heading | None:
    """Return the heading among a file's first rows, or None if they are no table of boxes."""
    above = Heading([], 0)
    for line, cells in top:
        if any(is_image(cell.strip()) for cell in cells) or _has_coordinates(cells):
            # A title has fewer cells than the rows below it.
            is_heading = sum(map(bool, above.names)) > len(cells) / 2
            return above if is_heading else Heading([], line)
        above = Heading([cell.strip() for cell in cells], line + 1)
        words = [name for name in above.names if name and not text.is_number(name)]
        if above.names_box and len(words) > 1:  # not a title
            return above
    return None


def shows_boxes(top: list[Row]) -> bool:
    """Tell whether some row names an image file and has enough numbers for a box."""
    return any(
        _has_coordinates(cells) and any(is_image(cell.strip()) for cell in cells)
        for _, cells in top
    )


def _has_coordinates(cells: list[str]) -> bool:
    if sum(text.is_number(cell.strip()) for cell in cells) >= _COORDINATES:
        return True
    return any(len(_NUMBER.findall(cell)) == _COORDINATES for cell in cells if "[" in cell)
