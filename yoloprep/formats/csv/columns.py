"""Decide which column of a table holds what, and refuse to guess where that is unclear."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from yoloprep.core.errors import BadFileError
from yoloprep.files import text
from yoloprep.files.spreadsheet import Row
from yoloprep.formats.csv.headings import USUAL_HEADINGS, bare, plain
from yoloprep.formats.csv.units import Unit, unit_of_box

Roles = dict[str, int]  # the position of each role's column

# The roles that make a box, by what its four numbers mean. The first that is complete counts.
_BOX_ROLES = (
    ("xyxy", ("xmin", "ymin", "xmax", "ymax")),
    ("xywh", ("xmin", "ymin", "w", "h")),
    ("cxcywh", ("cx", "cy", "w", "h")),
    *((form, (form,)) for form in ("xyxy", "xywh", "cxcywh")),
)
_ROLES_WITH_UNITS = {"bbox"}.union(*(roles for _, roles in _BOX_ROLES))
_RETINANET = ("image", "xmin", "ymin", "xmax", "ymax", "class")
_KAGGLE_WHEAT = ["imageid", "width", "height", "bbox", "source"]
_NEVER_A_CLASS = ("", "id", "index", "unnamed0", "source", "area", "imageid")
_OF_TURNED_BOXES = {"x3", "angle", "rotation", "theta"}
_SAMPLED_ROWS = 1000
_MOST_SWAPPED = 0.25  # share of boxes whose corners may be out of order by mistake


class Columns(NamedTuple):
    roles: Roles
    form: str  # of a box's numbers: xyxy, xywh or cxcywh
    box: tuple[str, ...]  # the four roles that hold them, or the one that holds all
    unit: Unit = Unit.PIXELS

    def box_cells(self, cells: list[str]) -> list[str]:
        """Return the numbers of a row's box, as text."""
        if len(self.box) == 1:
            return re.findall(r"[^\s,;\[\]()]+", cells[self.roles[self.form]])
        return [cells[self.roles[role]] for role in self.box]


def given_for(
    names: list[str], all_names: list[str], given: dict[str, str | int]
) -> dict[str, str | int]:
    """Return what --columns says of one table, without the headings that only the others have."""
    elsewhere = set(map(plain, all_names)) - set(map(plain, names)) - {""}
    return {
        role: column
        for role, column in given.items()
        if isinstance(column, int) or plain(column) not in elsewhere
    }


def columns_of(names: list[str], rows: Sequence[Row], given: dict[str, str | int]) -> Columns:
    """Return the columns of a table with this heading, which may be empty, and these rows.

    `given` is what --columns says. Raises BadFileError if that leaves a doubt.
    """
    sample = [cells for _, cells in rows[:: len(rows) // _SAMPLED_ROWS + 1]]
    if not names and not given:
        return _retinanet(sample)
    roles = _with_usual_roles(names, _given_roles(names, given), given)
    if "image" not in roles:
        raise _unclear(names, "it is unclear which one names the image", "image=NAME")
    columns = _with_box(names, roles, sample, given)
    unused = [name for at, name in enumerate(names) if at not in columns.roles.values()]
    if turned := [name for name in unused if plain(name) in _OF_TURNED_BOXES and not given]:
        doubt = f"{turned[0]} suggests turned boxes, which are not read from a table"
        raise _unclear(names, doubt, f"image={names[roles['image']]} to pass over it")
    possible = [name for name in unused if plain(name) not in _NEVER_A_CLASS]
    if possible and "class" not in roles and "class" not in given:
        example = f"class={possible[0]}, or class= if all objects are of one class"
        raise _unclear(names, "it is unclear which one holds the class", example)
    of_box = {columns.roles[role] for role in columns.box}
    unit = unit_of_box([name for at, name in enumerate(names) if at in of_box])
    return columns._replace(unit=unit)


def _unclear(names: list[str], doubt: str, example: str) -> BadFileError:
    has = f"the columns {', '.join(filter(None, names))}" if names else "no heading"
    return BadFileError("unclear-columns", f"has {has}, and {doubt}; add --columns {example}")


def _retinanet(sample: list[list[str]]) -> Columns:
    """Return the columns of a table without a heading, if its rows can only be RetinaNet's."""
    roles = {role: position for position, role in enumerate(_RETINANET)}
    columns = Columns(roles, *_BOX_ROLES[0])
    last = roles["class"]
    names = (cells[last].strip() for cells in sample if len(cells) > last)
    has_names = any(name and not text.is_number(name) for name in names)
    if not has_names or _swapped_share(columns, sample) > _MOST_SWAPPED:
        example = f"with the role of each column in turn, such as {','.join(_RETINANET)}"
        raise _unclear([], "its rows could be read in several ways", example)
    return columns


def _given_roles(names: list[str], given: dict[str, str | int]) -> Roles:
    headings = [plain(name) for name in names]
    roles = {}
    for role, column in given.items():
        if isinstance(column, int):
            roles[role] = column
        elif column and column in names:  # `xmin` and `xmin (%)` are alike when plain
            roles[role] = names.index(column)
        elif column and plain(column) not in headings:
            raise _unclear(names, f"none is called {column}", f"{role}=NAME")
        elif column:
            roles[role] = headings.index(plain(column))
    return roles


def _with_usual_roles(names: list[str], roles: Roles, given: dict[str, str | int]) -> Roles:
    """Give each role that --columns leaves open to the free column with a usual heading for it."""
    roles = dict(roles)
    for role, groups in USUAL_HEADINGS.items():
        if role in given:
            continue
        free = [at for at in range(len(names)) if at not in roles.values()]
        spellings = (plain, bare) if role in _ROLES_WITH_UNITS else (plain,)
        matches = (
            [at for at in free if spelled(names[at]) in group.split()]
            for spelled in spellings
            for group in groups
        )
        found = next(filter(None, matches), [])
        if len(found) > 1:
            first, second = (names[at] for at in found[:2])
            raise _unclear(names, f"{first} or {second} could be the {role}", f"{role}={first}")
        if found:
            roles[role] = found[0]
    return roles


def _with_box(
    names: list[str], roles: Roles, sample: list[list[str]], given: dict[str, str | int]
) -> Columns:
    """Find the columns of the box. `width` and `height` are the box's only if it needs them."""
    sides = {"width": "w", "height": "h"}
    free_sides = {sides.get(role, role): at for role, at in roles.items()} | {
        role: roles[role] for role in sides.values() if role in roles
    }
    for position, name in enumerate(names):
        if bare(name) in sides and position not in roles.values():  # beside `image_width`
            roles = {sides[bare(name)]: position} | roles
    wanted_first = sorted(_BOX_ROLES, key=lambda each: given.keys().isdisjoint(each[1]))
    for candidate in (roles, free_sides):
        for form, box in wanted_first:
            if candidate.keys() >= set(box):
                return Columns(candidate, form, box)
    if "bbox" in roles:
        return _with_bbox(names, roles, sample)
    if {"x", "y"} <= set(map(bare, names)):
        x, y = (next(plain(name) for name in names if bare(name) == axis) for axis in "xy")
        doubt = "x and y could be a box's corner or its centre"
        raise _unclear(names, doubt, f"xmin={x},ymin={y} or --columns cx={x},cy={y}")
    raise _unclear(names, "it is unclear which ones hold the box", "xmin=A,ymin=B,xmax=C,ymax=D")


def _with_bbox(names: list[str], roles: Roles, sample: list[list[str]]) -> Columns:
    """Read one column as left, top, width and height, if its numbers cannot be two corners."""
    columns = Columns(roles | {"xywh": roles["bbox"]}, "xywh", ("xywh",))
    is_wheat = list(map(plain, names)) == _KAGGLE_WHEAT
    if is_wheat or _swapped_share(columns, sample) > _MOST_SWAPPED:
        return columns
    name = names[roles["bbox"]]
    doubt = f"{name} could hold two corners, or a corner and a size"
    raise _unclear(names, doubt, f"xyxy={name} or --columns xywh={name}")


def _swapped_share(columns: Columns, sample: list[list[str]]) -> float:
    """Return the share of the readable boxes whose numbers would be corners out of order."""
    swapped = []
    for cells in sample:
        with suppress(BadFileError, IndexError, ValueError):
            x1, y1, x2, y2 = (text.number(cell, "") for cell in columns.box_cells(cells))
            swapped.append(x2 < x1 or y2 < y1)
    return sum(swapped) / max(len(swapped), 1)
