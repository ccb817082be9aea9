"""Tell which class each value of a mask stands for."""

from collections.abc import Sequence
from dataclasses import dataclass

from yoloprep.core.errors import BadFileError
from yoloprep.files import text
from yoloprep.formats.masks.values import COLOUR, WHITE, colour, voc_colour
from yoloprep.sources import class_lists
from yoloprep.sources.keypoints import UNNAMED_CLASS
from yoloprep.sources.source import Source

NO_CLASS = -1  # as the value of an instance that no class mask covers


@dataclass(frozen=True)
class Legend:
    """The class of each value. It is empty if the source names no classes."""

    names: dict[int, str]
    has_colours: bool = False  # whether the source itself gives each class's colour

    @classmethod
    def of(cls, classes: Sequence[str]) -> Legend:
        """Number the classes from 1, or from 0 if they name the background, as VOC does."""
        names = [name for name in classes if name != "__ignore__"]
        first = 0 if any(map(class_lists.is_background, names)) else 1
        by_index = dict(enumerate(names, first))
        by_colour = {voc_colour(index): name for index, name in by_index.items() if index < WHITE}
        return cls(by_index | by_colour)

    @property
    def classes(self) -> tuple[str, ...]:
        names = dict.fromkeys(self.names.values())
        return tuple(name for name in names if not class_lists.is_background(name))

    def name_of(self, value: int) -> str:
        """Return a value's class. One that has none is called like `7` or `#ff0000`."""
        if value == NO_CLASS:
            return UNNAMED_CLASS
        return self.names.get(value) or (
            f"#{value - COLOUR:06x}" if value >= COLOUR else str(value)
        )

    def is_background(self, value: int) -> bool:
        if value in self.names:
            return class_lists.is_background(self.names[value])
        return value in (0, COLOUR)


def legend_of(source: Source) -> Legend:
    """Return the legend that --names, CVAT's labelmap.txt or another class list gives."""
    files = source.named("labelmap.txt", *class_lists.FILE_NAMES)
    own = class_lists.read_or_report(source, files[0]) if files else []
    classes = class_lists.own_or_given(source, own)
    if own and classes is own and (colours := _colours(source, files[0])):
        # One-channel masks hold the number of the row. A colour's first row counts.
        return Legend(dict(enumerate(own)) | dict(reversed(colours)), has_colours=True)
    return Legend.of(classes)


def _colours(source: Source, file: str) -> list[tuple[int, str]]:
    """Return the colour and name on each row of a labelmap.txt that has them."""
    try:
        rows = text.rows(text.read_text(file, source.options.encoding))
    except BadFileError:  # it was reported when its names were read
        return []
    matches = (class_lists.COLOURED_ROW.fullmatch(row) for _, row in rows if row[0] != "#")
    return [
        (colour(*map(int, match[2].split(","))), text.clean_name(match[1]))
        for match in matches
        if match and match[2]
    ]
