"""Give keypoints that were drawn as shapes of their own to the objects that they belong to."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from yoloprep.core.arrays import Array, offsets, stable_order
from yoloprep.core.findings import Ledger
from yoloprep.geometry import boxes
from yoloprep.model.dataset import Dataset
from yoloprep.model.skeletons import Skeleton, usual_order
from yoloprep.model.tables import Objects

OCCLUDED = 1
VISIBLE = 2
UNNAMED_CLASS = "object"
_LEAST_SIDE = 8  # pixels, of a fitted box; points in a line would give it no area
_SLACK = 1  # pixels by which a point may lie outside its box
_LEAST_SHARE = 0.2  # of a box of another class that a skeleton must span, unlike a bus's passenger


class Keypoint(NamedTuple):
    name: str
    x: float  # in pixels
    y: float
    flag: int = VISIBLE


class PointShape(NamedTuple):
    """One shape of one or more keypoints."""

    image: int  # its row
    label: str
    points: Sequence[Keypoint]
    line: int
    group: Hashable  # shared with the other shapes of its object, or None
    skeleton: Skeleton | None  # if the shape is one, and so is an object even without a box


@dataclass
class LooseKeypoints:
    """The point shapes of a dataset, and the group of each object that has one, by its row."""

    shapes: list[PointShape] = field(default_factory=list)
    groups: dict[int, Hashable] = field(default_factory=dict)

    @classmethod
    def concat(cls, parts: Iterable[tuple[Dataset, LooseKeypoints]]) -> Self:
        """Join those of several datasets, with the rows that `Dataset.concat` gives."""
        joined = cls()
        first_image = 0
        first_object = 0
        for dataset, loose in parts:
            joined.shapes += [s._replace(image=first_image + s.image) for s in loose.shapes]
            joined.groups |= {first_object + row: group for row, group in loose.groups.items()}
            first_image += len(dataset.images)
            first_object += len(dataset.objects)
        return joined


def numbered(label: str, ring: Sequence[float], flag: int = VISIBLE) -> list[Keypoint]:
    """Name a shape's x, y, x, y, ...: one point for the label, and several LABEL_1, LABEL_2, ..."""
    if len(ring) == 2:
        return [Keypoint(label, ring[0], ring[1], flag)]
    pairs = enumerate(zip(ring[::2], ring[1::2], strict=True), 1)
    return [Keypoint(f"{label}_{number}", x, y, flag) for number, (x, y) in pairs]


def assigned(dataset: Dataset, loose: LooseKeypoints, task: str | None, ledger: Ledger) -> Dataset:
    """Return the dataset with its keypoints, and a skeleton for each class that has some.

    A shape goes to the object of its group, or else to the only one that it lies in. Skeletons
    without an object get a fitted box. So do other points, if the task is pose or the dataset
    has nothing else. The rest are reported and counted.
    """
    if not loose.shapes:
        return dataset
    by_image = defaultdict(list)
    for shape in loose.shapes:
        by_image[shape.image].append(shape)
    assignment = _Assignment(dataset, loose.groups, task, ledger)
    for image, shapes in by_image.items():
        assignment.add_image(image, shapes)
    dataset = dataset.with_images(usable=assignment.usable)
    ledger.read += len(assignment.boxless)
    return _with_keypoints(dataset, assignment.owned, assignment.boxless)


class _Assignment:
    """Sorts point shapes into those of each object, and those that make up new objects."""

    def __init__(
        self, dataset: Dataset, groups: Mapping[int, Hashable], task: str | None, ledger: Ledger
    ) -> None:
        self.owned: dict[int, list[PointShape]] = defaultdict(list)  # by object row
        self.boxless: list[list[PointShape]] = []
        self.usable = dataset.images.usable.copy()
        self._dataset = dataset
        self._groups = groups
        self._ledger = ledger
        self._is_pose = task == "pose"
        self._fits_boxes = self._is_pose or not len(dataset.objects)
        self._boxes = boxes.padded(boxes.ordered(dataset.objects.box), _SLACK)

    def add_image(self, image: int, shapes: list[PointShape]) -> None:
        rows = range(*self._dataset.starts[image : image + 2])
        members = defaultdict(list)
        for row in rows:
            members[self._groups.get(row)].append(row)
        holds = boxes.contain(self._boxes[rows.start : rows.stop], _extents(shapes))
        alone: dict[Hashable, list[PointShape]] = defaultdict(list)
        # Grouped shapes go first, since the boxes that they fill are no longer free.
        for number in sorted(range(len(shapes)), key=lambda n: shapes[n].group is None):
            shape = shapes[number]
            around = (rows.start + np.flatnonzero(holds[:, number])).tolist()
            owners = self._owners(shape, members, around)
            if len(owners) > 1:
                self._refuse([shape], f"could belong to any of {len(owners)} objects")
            elif owners:
                self._give(shape, owners[0])
            elif shape.skeleton or (shape.group is None and len(shape.points) > 1):
                alone[shape.label, number].append(shape)
            elif shape.group is not None or not rows:
                alone[shape.group].append(shape)
            else:
                self._leave_out(shape, "lies in no box")
        for together in alone.values():
            self._add_boxless(together)

    def _owners(
        self, shape: PointShape, members: Mapping[Hashable, list[int]], around: list[int]
    ) -> list[int]:
        """Return the objects that a shape may belong to, given those that it lies in."""
        if shape.group is not None and shape.group in members:
            grouped = members[shape.group]
            return [row for row in grouped if row in around] or grouped
        if shape.group is not None:
            around = [row for row in around if row not in self._groups]
        if not shape.skeleton:
            return around
        return [row for row in around if row not in self.owned and self._suits(shape, row)]

    def _suits(self, skeleton: PointShape, row: int) -> bool:
        if self._dataset.classes[self._dataset.objects.label[row]] == skeleton.label:
            return True
        share = boxes.areas(_extents([skeleton])[0]) / boxes.areas(self._boxes[row])
        return bool(share >= _LEAST_SHARE)

    def _give(self, shape: PointShape, row: int) -> None:
        if _repeats_a_name([*self.owned[row], shape]):
            self._refuse([shape], "is there twice in one object")
        else:
            self.owned[row].append(shape)

    def _add_boxless(self, shapes: list[PointShape]) -> None:
        if not self._fits_boxes and not shapes[0].skeleton:
            for shape in shapes:
                self._leave_out(
                    shape, "has no box; with --task pose, a box is fitted around its points"
                )
        elif len({shape.label for shape in shapes}) == 1:  # such as a dot on each cell
            self.boxless += [[shape] for shape in shapes]
        elif _repeats_a_name(shapes):
            self._refuse(shapes, "is among the points of several objects that have no boxes")
        else:
            self.boxless.append(shapes)

    def _refuse(self, shapes: list[PointShape], fault: str) -> None:
        """Leave out shapes whose object is in doubt. For pose, that spoils their image."""
        if self._is_pose:
            self.usable[shapes[0].image] = False
        code = "ambiguous-keypoint" if self._is_pose else "not-a-region"
        for shape in shapes:
            self._leave_out(shape, fault, code)

    def _leave_out(self, shape: PointShape, fault: str, code: str = "not-a-region") -> None:
        file = self._dataset.images.origin[shape.image]
        name = self._dataset.images.stated_name[shape.image]
        first = shape.points[0]
        message = f"the point {first.name!r} at ({first.x:.6g}, {first.y:.6g}) {fault}"
        self._ledger.report(code, file, message, shape.line)
        self._ledger.incomplete.add((file, name))
        self._ledger.read += 1
        self._ledger.drop("not-a-region", 1)


def _points(shapes: Iterable[PointShape]) -> list[Keypoint]:
    return [point for shape in shapes for point in shape.points]


def _names(shapes: Iterable[PointShape]) -> list[str]:
    return [point.name for point in _points(shapes)]


def _repeats_a_name(shapes: list[PointShape]) -> bool:
    names = _names(shapes)
    return len(set(names)) < len(names)


def _extents(shapes: Sequence[PointShape]) -> Array:
    """Return the (N, 4) box around each shape."""
    return _boxes_around([shape.points for shape in shapes])


def _boxes_around(runs: Sequence[Sequence[Keypoint]]) -> Array:
    places = np.array([(point.x, point.y) for run in runs for point in run], float)
    starts = offsets(np.array([len(run) for run in runs], int))
    return boxes.extents(places.reshape(-1, 2), starts[:-1])


def _with_keypoints(
    dataset: Dataset, owned: Mapping[int, list[PointShape]], boxless: list[list[PointShape]]
) -> Dataset:
    """Add an object for each of `boxless`, and fill in the keypoints and skeletons."""
    by_class: dict[str, dict[int, list[PointShape]]] = defaultdict(dict)  # then by object row
    for row, shapes in owned.items():
        by_class[dataset.classes[dataset.objects.label[row]]][row] = shapes
    class_names = _classes_of(boxless, by_class)
    for row, (name, shapes) in enumerate(zip(class_names, boxless, strict=True)):
        by_class[name][len(dataset.objects) + row] = shapes

    classes = tuple(dict.fromkeys([*dataset.classes, *class_names]))
    fitted = Objects.of(
        len(boxless),
        image=np.array([shapes[0].image for shapes in boxless], np.int64),
        label=np.array([classes.index(name) for name in class_names], np.int32),
        line=np.array([shapes[0].line for shapes in boxless], np.int32),
        box=boxes.at_least(_boxes_around(list(map(_points, boxless))), _LEAST_SIDE),
    )
    dataset = replace(dataset, classes=classes, objects=Objects.concat([dataset.objects, fitted]))
    dataset = dataset.with_skeletons(
        {name: _skeleton(list(rows.values())) for name, rows in by_class.items()}
    )
    keypoints = dataset.objects.keypoints.copy()
    for name, rows in by_class.items():
        places = {point: place for place, point in enumerate(dataset.skeletons[name].names)}
        for row, shapes in rows.items():
            for point in _points(shapes):
                keypoints[row, places[point.name]] = point[1:]
    objects = replace(dataset.objects, keypoints=keypoints)
    return replace(dataset, objects=objects.take(stable_order(objects.image)))


def _classes_of(
    boxless: list[list[PointShape]], by_class: Mapping[str, Mapping[int, list[PointShape]]]
) -> list[str]:
    """Name the class of each object that has only points.

    That is the one class whose boxes have such points. Failing that, it is the label of the
    object's only shape, or "object".
    """
    known = {
        name: {shape.label for shapes in rows.values() for shape in shapes}
        for name, rows in by_class.items()
    }
    parts = {shape.label for shapes in boxless if len(shapes) > 1 for shape in shapes}
    classes = []
    for shapes in boxless:
        labels = {shape.label for shape in shapes}
        matching = [name for name in known if labels <= known[name]]
        if len(matching) == 1:
            classes.append(matching[0])
        else:
            classes.append(UNNAMED_CLASS if labels <= parts else shapes[0].label)
    return classes


def _skeleton(objects: list[list[PointShape]]) -> Skeleton:
    """Return a class's skeleton: as it is declared, and then any other points of its objects."""
    declared = dict.fromkeys(s.skeleton for shapes in objects for s in shapes if s.skeleton)
    declared_names = [name for skeleton in declared for name in skeleton.names]
    fullest_first = sorted(map(_names, objects), key=len, reverse=True)
    drawn_names = dict.fromkeys(name for names in fullest_first for name in names)
    names = tuple(dict.fromkeys([*declared_names, *usual_order(list(drawn_names))]))
    first = next(iter(declared), Skeleton(()))
    return first if first.names == names else Skeleton(names, first.bones)
