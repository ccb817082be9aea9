"""The labels of scenes. Many are done at once, since NumPy's cost is mostly per call."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from yoloprep.augmentation.scene import PADDING, Layer, Scene
from yoloprep.core.arrays import Array, owners, spans
from yoloprep.geometry import boxes, transforms
from yoloprep.geometry.outlines import Outlines
from yoloprep.model.dataset import Dataset, Objects
from yoloprep.settings.commands import Visibility

_WHOLE = 1 - 1e-9
_THINNEST = 0.05  # pixels; less would be written as nothing, whatever --min-size says


@dataclass(frozen=True)
class LabelPolicy:
    visibility: Visibility = field(default_factory=Visibility)
    mirror_labels: dict[int, int] = field(default_factory=dict)  # what a class becomes in a mirror
    ellipses: bool = False  # refit a bare box from the ellipse in it, not from its corners


class Projection(NamedTuple):
    seen: Objects  # everything that shows at all; `image` counts the scenes
    layer: Array  # for each, its layer's position in its scene
    member: Array  # for each, its position among its source's objects
    low_visibility: Array  # too little of it shows
    small: Array
    unseen: int  # objects of the sources that do not show

    @property
    def kept(self) -> Array:
        return ~(self.low_visibility | self.small)


def project(dataset: Dataset, scenes: Sequence[Scene], rules: LabelPolicy) -> Projection:
    placed = [
        (number, position, layer)
        for number, scene in enumerate(scenes)
        for position, layer in enumerate(scene.layers)
        if layer.source != PADDING
    ]
    layers = [layer for _, _, layer in placed]
    covers = [_covers(scenes[number], position) for number, position, _ in placed]
    scene_of, position_of, source = (
        np.array([(n, p, each.source) for n, p, each in placed], int).reshape(-1, 3).T
    )
    windows = np.array([transforms.bounds(layer.window) for layer in layers]).reshape(-1, 4)
    plain = np.array([layer.is_upright for layer in layers], bool) & ~np.array(
        list(map(bool, covers)), bool
    )

    counts = dataset.counts[source]
    rows, layer = spans(dataset.starts[source], counts), owners(counts)
    whole = dataset.objects.box[rows]
    box = boxes.clipped(whole, windows[layer])
    share = boxes.areas(box) / boxes.areas(whole)
    showing = np.flatnonzero(share > 1e-9)
    rows, layer, box, share = rows[showing], layer[showing], box[showing], share[showing]
    objects = dataset.objects.take(rows)
    drawn = objects.outline.present
    points = objects.keypoints[..., :2]
    hidden: Any = ((points < windows[layer, None, :2]) | (points > windows[layer, None, 2:])).any(
        axis=2
    )

    # Clipping a box is exact only while everything is an upright rectangle.
    shaped = np.flatnonzero(~plain[layer] | (drawn & (share < _WHOLE)))
    if len(shaped):
        from yoloprep.augmentation.visible import visible_parts

        part = objects.take(shaped)
        if rules.ellipses:
            turned = np.array([not transforms.keeps_axes(layers[n].matrix) for n in layer[shaped]])
            bare = np.flatnonzero(turned & ~part.outline.present)
            rounded = Outlines.uniform(boxes.ellipses(part.box[bare]))
            part = replace(part, outline=part.outline.replaced(bare, rounded))
        outline, share[shaped], hidden[shaped] = visible_parts(
            dataset, part, layer[shaped], layers, covers
        )
        objects = replace(objects, outline=objects.outline.replaced(shaped, outline))

    objects.keypoints[hidden] = 0
    matrices = np.array([each.matrix for each in layers], float).reshape(-1, 9)
    objects = replace(objects, box=box, image=scene_of[layer]).moved(matrices[layer])
    if len(shaped):
        objects.box[shaped] = objects.outline[shaped].extents(objects.box[shaped])
        objects = replace(objects, outline=objects.outline.only(drawn))
    image_sizes = np.array([scene.size for scene in scenes]).reshape(-1, 2)[objects.image]
    cut = share < _WHOLE
    objects = replace(
        objects,
        box=boxes.clipped(objects.box, boxes.whole(image_sizes)),
        truncated=objects.truncated | cut,
    )
    mirrored = np.array([each.scale < 0 for each in layers], bool)[layer]
    objects = _as_in_mirror(dataset, objects, mirrored, rules)

    sides, limits = boxes.sides(objects.box), rules.visibility
    shortest, longest = sides.min(axis=1), sides.max(axis=1)
    low_visibility = cut & (share < limits.min_visibility)
    small = ~low_visibility & (
        (np.where(cut, shortest, longest) < limits.min_size - 1e-9) | (cut & (shortest < _THINNEST))
    )
    if dataset.task == "obb":
        from yoloprep.geometry import oriented

        left = np.flatnonzero(cut & objects.outline.present)
        wholes = dataset.objects.outline[rows[left]]
        moves = matrices[layer[left]]
        outline = oriented.refitted(objects.outline, left, image_sizes, wholes, moves)
        objects = replace(objects, outline=outline)
    member = rows - dataset.starts[source][layer]
    projection = Projection(
        objects, position_of[layer], member, low_visibility, small, int(counts.sum() - len(rows))
    )
    return projection if share.all() else _only(projection, share > 0)


def unlabelled_parts(dataset: Dataset, scenes: Sequence[Scene], rules: LabelPolicy) -> Objects:
    """Return what shows of the objects, such as crowds, that were dropped before planning."""
    if len(dataset.with_unlabelled.objects) == len(dataset.objects):
        return Objects.of(0)
    found = project(dataset.with_unlabelled, scenes, rules)
    places = zip(found.seen.image.tolist(), found.layer.tolist(), strict=True)
    sources = [scenes[scene].layers[layer].source for scene, layer in places]
    return found.seen.take(np.flatnonzero(found.member >= dataset.counts[sources]))


def _only(projection: Projection, mask: Array) -> Projection:
    seen, layer, member, low_visibility, small, unseen = projection
    columns = (layer[mask], member[mask], low_visibility[mask], small[mask])
    return Projection(seen.take(np.flatnonzero(mask)), *columns, unseen + int((~mask).sum()))


def _covers(scene: Scene, position: int) -> list[Layer]:
    """The later layers that hide this one. A blended layer hides only its own side of the blend."""
    opacity = scene.layers[position].opacity
    return [
        top for top in scene.layers[position + 1 :] if top.pasted and top.opacity in (1, opacity)
    ]


def _as_in_mirror(
    dataset: Dataset, objects: Objects, mirrored: Array, rules: LabelPolicy
) -> Objects:
    """A left eye, or a left turn, is a right one in a mirror."""
    label, keypoints = objects.label.copy(), objects.keypoints
    for number, name in enumerate(dataset.classes if dataset.skeletons else ()):
        if name in dataset.skeletons and (order := dataset.skeletons[name].flip_order()):
            rows = mirrored & (objects.label == number)
            keypoints[rows, : len(order)] = keypoints[rows][:, order]
    for old, new in rules.mirror_labels.items():
        label[mirrored & (objects.label == old)] = new
    return replace(objects, label=label)
