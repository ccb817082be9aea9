"""Work out the labels of scenes, in four steps: clip, occlude, transform and filter.

Many scenes are done at once, since NumPy's cost is mostly per call.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from yoloprep.augmentation.scene import PADDING, Layer, Scene
from yoloprep.core.arrays import Array, owners, spans
from yoloprep.geometry import boxes, transforms
from yoloprep.geometry.outlines import Outlines
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import NO_TRACK, Objects
from yoloprep.settings.commands import Visibility
lazy from yoloprep.augmentation.visible import visible_parts
lazy from yoloprep.geometry import oriented

_ROUNDING = 1e-9
_WHOLE = 1 - _ROUNDING  # an object that shows less than this share is cut
_THINNEST = 0.05  # pixels; less would be written as nothing, whatever --min-size says


@dataclass(frozen=True)
class LabelPolicy:
    """Which objects keep their labels, and what mirrors and turns do to them."""

    visibility: Visibility = field(default_factory=Visibility)
    mirror_labels: dict[int, int] = field(default_factory=dict)  # what a class becomes in a mirror
    never_mirrored: frozenset[int] = frozenset()  # classes that must not be seen in a mirror
    ellipses: bool = False  # refit a bare box from the ellipse in it, not from its corners


class Projection(NamedTuple):
    """The objects of some scenes. Each array has a row for each object of `seen`."""

    seen: Objects  # all that show at all, in output pixels; `image` is the scene's position
    layer: Array  # the position of the object's layer in its scene
    member: Array  # the object's position among its source's objects
    low_visibility: Array  # whether too little of it shows
    small: Array  # whether enough shows, but it is too small
    unseen: int  # how many objects of the sources do not show

    @property
    def kept(self) -> Array:
        """A mask of the objects that keep their labels."""
        return ~(self.low_visibility | self.small)


class _Layers:
    """The image layers of all the scenes, as columns."""

    def __init__(self, scenes: Sequence[Scene]) -> None:
        self.all: list[Layer] = []
        self.covers: list[list[Layer]] = []  # the later layers that may hide each
        places = []
        for number, scene in enumerate(scenes):
            for position, layer in enumerate(scene.layers):
                if layer.source != PADDING:
                    self.all.append(layer)
                    self.covers.append(_covers(scene, position))
                    places.append((number, position, layer.source))
        self.scene, self.position, self.source = np.array(places, int).reshape(-1, 3).T

        windows = [transforms.bounds(layer.window) for layer in self.all]
        self.window = np.array(windows).reshape(-1, 4)
        self.matrix = np.array([layer.matrix for layer in self.all], float).reshape(-1, 9)
        self.output_size = np.array([scene.size for scene in scenes]).reshape(-1, 2)[self.scene]
        self.is_upright = np.array([layer.is_upright for layer in self.all], bool)
        self.is_covered = np.array([bool(covers) for covers in self.covers], bool)
        self.is_mixed = np.bincount(self.scene)[self.scene] > 1  # its scene has other images
        self.is_mirrored = np.array([layer.area_scale < 0 for layer in self.all], bool)


@dataclass
class _Parts:
    """What shows of each object in each layer, in the source's pixels."""

    objects: Objects  # whole, but for the outlines that `_occlude` has cut
    row: Array  # in the dataset's objects
    layer: Array  # in `_Layers`
    box: Array  # (N, 4), clipped to the layer's window
    share: Array  # of the object's area that shows
    hidden_keypoints: Array  # (N, K)
    has_outline: Array  # whether the source gave it one
    as_polygon: Array  # the positions of the parts for which clipping a box is not exact


def project(dataset: Dataset, scenes: Sequence[Scene], policy: LabelPolicy) -> Projection:
    """Return the objects that show in these scenes, and which of them keep their labels."""
    layers = _Layers(scenes)
    parts = _clip(dataset, layers)
    _occlude(dataset, layers, parts, policy)
    objects = _transform(dataset, layers, parts, policy)
    return _filter(dataset, layers, parts, objects, policy.visibility)


def unlabelled_parts(dataset: Dataset, scenes: Sequence[Scene], policy: LabelPolicy) -> Objects:
    """Return what shows of the objects, such as crowds, that were dropped before planning."""
    if len(dataset.with_unlabelled.objects) == len(dataset.objects):
        return Objects.of(0)
    projection = project(dataset.with_unlabelled, scenes, policy)
    places = zip(projection.seen.image.tolist(), projection.layer.tolist(), strict=True)
    sources = [scenes[scene].layers[layer].source for scene, layer in places]
    is_unlabelled = projection.member >= dataset.counts[sources]
    return projection.seen.take(np.flatnonzero(is_unlabelled))


def _covers(scene: Scene, position: int) -> list[Layer]:
    """Return the later layers that hide this one. One in a blend hides only its own side."""
    opacity = scene.layers[position].opacity
    later = scene.layers[position + 1 :]
    return [layer for layer in later if layer.pasted and layer.opacity in (1, opacity)]


def _clip(dataset: Dataset, layers: _Layers) -> _Parts:
    """Clip each source's objects to the box round the layer's window, and skip those outside."""
    counts = dataset.counts[layers.source]
    row = spans(dataset.starts[layers.source], counts)
    layer = owners(counts)
    whole = dataset.objects.box[row]
    box = boxes.clipped(whole, layers.window[layer])
    share = boxes.areas(box) / boxes.areas(whole)

    inside = np.flatnonzero(share > _ROUNDING)
    row = row[inside]
    layer = layer[inside]
    share = share[inside]
    objects = dataset.objects.take(row)

    points = objects.keypoints[..., :2]
    window = layers.window[layer, None]
    outside: Array = (points < window[..., :2]) | (points > window[..., 2:])
    is_plain = layers.is_upright & ~layers.is_covered
    has_outline = objects.outline.present
    return _Parts(
        objects=objects,
        row=row,
        layer=layer,
        box=box[inside],
        share=share,
        hidden_keypoints=outside[..., 0] | outside[..., 1],
        has_outline=has_outline,
        as_polygon=np.flatnonzero(~is_plain[layer] | (has_outline & (share < _WHOLE))),
    )


def _occlude(dataset: Dataset, layers: _Layers, parts: _Parts, policy: LabelPolicy) -> None:
    """Cut the polygons in `parts` to their exact windows, less what later layers cover."""
    rows = parts.as_polygon
    if not len(rows):
        return
    objects = parts.objects.take(rows)
    layer = parts.layer[rows]
    if policy.ellipses:
        objects = _with_ellipses(objects, [layers.all[number] for number in layer])
    visible = visible_parts(dataset, objects, layer, layers.all, layers.covers)
    outline = parts.objects.outline.replaced(rows, visible.outline)
    parts.objects = replace(parts.objects, outline=outline)
    parts.share[rows] = visible.share
    parts.hidden_keypoints[rows] = visible.hidden_keypoints


def _with_ellipses(objects: Objects, layers: Sequence[Layer]) -> Objects:
    """Give each bare box whose layer is turned the outline of the ellipse in it."""
    is_turned = np.array([not transforms.keeps_axes(layer.matrix) for layer in layers])
    rows = np.flatnonzero(is_turned & ~objects.outline.present)
    ellipses = Outlines.uniform(boxes.ellipses(objects.box[rows]))
    return replace(objects, outline=objects.outline.replaced(rows, ellipses))


def _transform(dataset: Dataset, layers: _Layers, parts: _Parts, policy: LabelPolicy) -> Objects:
    """Return the parts as objects in the output's pixels."""
    matrices = layers.matrix[parts.layer]
    output_sizes = layers.output_size[parts.layer]
    is_cut = parts.share < _WHOLE

    objects = replace(parts.objects, box=parts.box, image=layers.scene[parts.layer])
    objects.keypoints[parts.hidden_keypoints] = 0
    objects = objects.moved(matrices)
    rows = parts.as_polygon
    if len(rows):
        objects.box[rows] = objects.outline[rows].extents(objects.box[rows])
        objects = replace(objects, outline=objects.outline.only(parts.has_outline))
    objects = replace(
        objects,
        box=boxes.clipped(objects.box, boxes.whole(output_sizes)),
        truncated=objects.truncated | is_cut,
        track=np.where(layers.is_mixed[parts.layer], NO_TRACK, objects.track),  # ids would repeat
    )
    objects = _swap_left_and_right(dataset, objects, layers.is_mirrored[parts.layer], policy)

    if dataset.task == "obb":  # what is left of an oriented box keeps the angle of the whole
        rows = np.flatnonzero(is_cut & objects.outline.present)
        wholes = dataset.objects.outline[parts.row[rows]]
        outline = oriented.refitted(objects.outline, rows, output_sizes, wholes, matrices[rows])
        objects = replace(objects, outline=outline)
    return objects


def _swap_left_and_right(
    dataset: Dataset, objects: Objects, is_mirrored: Array, policy: LabelPolicy
) -> Objects:
    """Swap the twin keypoints and twin classes of mirrored objects; keypoints in place."""
    for name, skeleton in dataset.skeletons.items():
        order = skeleton.flip_order()
        if order and name in dataset.classes:
            rows = is_mirrored & (objects.label == dataset.classes.index(name))
            objects.keypoints[rows, : len(order)] = objects.keypoints[rows][:, order]
    label = objects.label.copy()
    for old, new in policy.mirror_labels.items():
        label[is_mirrored & (objects.label == old)] = new
    return replace(objects, label=label)


def _filter(
    dataset: Dataset, layers: _Layers, parts: _Parts, objects: Objects, limits: Visibility
) -> Projection:
    """Leave out the objects that are wholly hidden, and mark those that show too little."""
    is_cut = parts.share < _WHOLE
    low_visibility = is_cut & (parts.share < limits.min_visibility)

    sides = boxes.sides(objects.box)
    shortest = sides.min(axis=1)
    longest = sides.max(axis=1)
    size = np.where(is_cut, shortest, longest)  # a whole object may well be thin
    is_sliver = is_cut & (shortest < _THINNEST)
    small = ~low_visibility & ((size < limits.min_size - _ROUNDING) | is_sliver)

    seen = np.flatnonzero(parts.share > 0)
    if len(seen) < len(objects):
        objects = objects.take(seen)
    layer = parts.layer[seen]
    return Projection(
        seen=objects,
        layer=layers.position[layer],
        member=parts.row[seen] - dataset.starts[layers.source[layer]],
        low_visibility=low_visibility[seen],
        small=small[seen],
        unseen=int(dataset.counts[layers.source].sum()) - len(seen),
    )
