"""Describe what a new image shows, without any pixels and with nothing left to chance."""

from collections.abc import Callable
from typing import Any, NamedTuple

from yoloprep.core.arrays import Array
from yoloprep.geometry import transforms
from yoloprep.geometry.transforms import Matrix, Point, Rect, Size, Window

GREY = 114  # the 8-bit value of padding
PADDING = -1  # as a layer's source: plain grey


class Layer(NamedTuple):
    """A part of one source image, and its place in the output."""

    source: int  # a row of the dataset's images, or PADDING
    matrix: Matrix  # from the upright source's pixels to the output's
    window: Window  # the convex part of the source that shows, in the source's pixels
    detail: Point = (1, 1)  # the largest x and y scales that the source is ever needed at
    opacity: float = 1  # below 1 for the layers that MixUp lays over the others
    pasted: bool = False  # whether it may hide objects of earlier layers
    stencil: tuple[int, ...] = ()  # if any, only these objects of the source show

    @property
    def region(self) -> Window:
        """The window's corners, in the output's pixels."""
        return transforms.moved(self.window, self.matrix)

    @property
    def is_upright(self) -> bool:
        """Whether it is a plain rectangle, both in the source and in the output."""
        return (
            not self.stencil
            and transforms.keeps_axes(self.matrix)
            and transforms.is_rect(self.window)
        )

    @property
    def area_scale(self) -> float:
        """The factor by which areas grow; negative if the source is mirrored."""
        return transforms.area_scale(self.matrix, self.window[0])

    def cropped(self, rect: Rect, matrix: Matrix | None = None) -> Layer:
        """Return the layer moved by the matrix, then cut to a rectangle of the output.

        Its window is empty if nothing is left.
        """
        total = transforms.chain(self.matrix, matrix) if matrix else self.matrix
        window = transforms.clip_polygon(rect, self.window, total)
        return self._replace(matrix=total, window=window)


class ColourOp(NamedTuple):
    """A change of colours: `function(pixels, *arguments)`, which may work in place."""

    function: Callable[..., Array]
    arguments: tuple[Any, ...]


class Scene(NamedTuple):
    """The plan of one image, from which both its pixels and its labels follow."""

    size: Size  # width, height
    layers: tuple[Layer, ...]  # from the bottom up
    colour_ops: tuple[ColourOp, ...] = ()  # applied in order, to the whole picture
    params: tuple[tuple[str, Any], ...] = ()  # each step's name and choices, for the provenance

    @classmethod
    def of(cls, source: int, size: Size, detail: Point = (1, 1)) -> Scene:
        """Return the scene of one whole image, as it is."""
        window = transforms.window_of((0, 0, *size))
        return cls(size, (Layer(source, transforms.IDENTITY, window, detail),))

    @property
    def image_layers(self) -> list[Layer]:
        """The layers that show a source image, and not padding."""
        return [layer for layer in self.layers if layer.source != PADDING]

    def transformed(self, matrix: Any, size: Size | None = None) -> Scene:
        """Return the scene moved by a 3×3 matrix, onto an output of this width and height.

        What leaves the output is cut off. By default the size stays as it is.
        """
        is_flat = isinstance(matrix, tuple) and len(matrix) == len(transforms.IDENTITY)
        if not is_flat:
            matrix = tuple(float(value) for row in matrix for value in row)
        size = size or self.size
        moved = [layer.cropped((0, 0, *size), matrix) for layer in self.layers]
        visible_layers = tuple(layer for layer in moved if layer.window)
        return self._replace(size=size, layers=visible_layers)

    def with_layers(self, *layers: Layer) -> Scene:
        """Return the scene with these layers on top."""
        return self._replace(layers=self.layers + layers)

    def with_colour_op(self, function: Callable[..., Array], *arguments: Any) -> Scene:
        """Return the scene with `function(pixels, *arguments)` as its last change of colours."""
        return self._replace(colour_ops=(*self.colour_ops, ColourOp(function, arguments)))

    def with_params(self, step: str, **params: Any) -> Scene:
        """Return the scene with a record of what a step chose."""
        return self._replace(params=(*self.params, (step, params)))
