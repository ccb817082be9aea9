"""Flips, which spare the images whose classes must never be seen in a mirror."""

from dataclasses import dataclass

from yoloprep.augmentation.plan import Step, StepContext
from yoloprep.augmentation.scene import PADDING, Layer, Scene
from yoloprep.geometry import transforms

X_AXIS = 0  # mirroring x swaps left and right
Y_AXIS = 1


@dataclass(frozen=True, kw_only=True)
class Flip(Step):
    """Mirrors the scene along one axis."""

    MIRRORS = True

    axis: int

    def apply(self, scene: Scene, context: StepContext) -> Scene:
        return mirrored(scene, context, self.axis).with_params(self.name)


def mirrored(scene: Scene, context: StepContext, axis: int) -> Scene:
    """Return the scene in a mirror.

    An image that must never be mirrored moves to the other side, but is not mirrored itself.
    """
    matrix = transforms.mirror(axis, scene.size[axis])
    layers = []
    for layer in scene.layers:
        if layer.source != PADDING and context.planner.never_mirrored[layer.source]:
            layer = _mirrored_in_place(layer, axis)  # so that the two mirrors cancel
        layers.append(layer._replace(matrix=transforms.chain(layer.matrix, matrix)))
    return scene._replace(layers=tuple(layers))


def _mirrored_in_place(layer: Layer, axis: int) -> Layer:
    """Return the layer with its source mirrored about the middle of its window."""
    left, top, right, bottom = transforms.bounds(layer.window)
    matrix = transforms.mirror(axis, left + right if axis == X_AXIS else top + bottom)
    window = transforms.moved(layer.window, matrix)
    return layer._replace(matrix=transforms.chain(matrix, layer.matrix), window=window)
