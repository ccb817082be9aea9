"""A Scene says what an output image shows, without a pixel and with nothing left to chance."""

from collections.abc import Callable
from typing import Any, NamedTuple

from yoloprep.core.arrays import Array
from yoloprep.geometry import transforms
from yoloprep.geometry.transforms import Matrix, Point, Rect, Size, Window

GREY = 114
PADDING = -1  # as a layer's source: plain grey


class Layer(NamedTuple):
    source: int  # a row of the dataset's images
    matrix: Matrix  # from the upright source to the output
    window: Window  # the convex part of the source that shows, in the source's pixels
    detail: Point = (1, 1)  # the largest scale that the source is ever needed at
    opacity: float = 1  # below 1 for the layers that MixUp lays over the others
    pasted: bool = False  # whether it may hide objects of earlier layers
    stencil: tuple[int, ...] = ()  # if any, only these objects of the source show

    @property
    def region(self) -> Window:
        """Where it lies in the output."""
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
    def scale(self) -> float:
        """Of areas; negative if the source is mirrored."""
        return transforms.area_scale(self.matrix, self.window[0])

    def cropped(self, rect: Rect, matrix: Matrix | None = None) -> Layer:
        """Moved on by the matrix, then cut to a rectangle of the output."""
        total = transforms.chain(self.matrix, matrix) if matrix else self.matrix
        return Layer(
            self.source, total, transforms.clip_polygon(rect, self.window, total), *self[3:]
        )


class ColourOp(NamedTuple):
    """A change of colours: `function(pixels, *arguments)`, which may work in place."""

    function: Callable[..., Array]
    arguments: tuple[Any, ...]


class Scene(NamedTuple):
    size: Size  # width, height
    layers: tuple[Layer, ...]  # from the bottom up
    paints: tuple[ColourOp, ...] = ()
    drawn: tuple[tuple[str, Any], ...] = ()  # each step's parameters, for the provenance

    @classmethod
    def of(cls, source: int, size: Size, detail: Point = (1, 1)) -> Scene:
        """One whole image, as it is."""
        return cls(
            size, (Layer(source, transforms.IDENTITY, transforms.window_of((0, 0, *size)), detail),)
        )

    @property
    def image_layers(self) -> list[Layer]:
        """The layers that show a source image, and not padding."""
        return [layer for layer in self.layers if layer.source != PADDING]

    def transformed(self, matrix: Any, size: Size | None = None) -> Scene:
        """Through a 3×3 matrix, onto an output of this size. What leaves the output is cut off."""
        if not isinstance(matrix, tuple) or len(matrix) != 9:
            matrix = tuple(float(value) for row in matrix for value in row)
        size = size or self.size
        layers = (layer.cropped((0, 0, *size), matrix) for layer in self.layers)
        return Scene(size, tuple(layer for layer in layers if layer.window), *self[2:])

    def painted(self, function: Callable[..., Array], *arguments: Any) -> Scene:
        return self._replace(paints=(*self.paints, ColourOp(function, arguments)))

    def with_params(self, step: str, **parameters: Any) -> Scene:
        return self._replace(drawn=(*self.drawn, (step, parameters)))
