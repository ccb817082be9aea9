"""Mosaic: four or nine images side by side."""

from dataclasses import dataclass

from yoloprep.augmentation.plan import Step, StepContext
from yoloprep.augmentation.scene import Layer, Scene
from yoloprep.geometry import transforms
from yoloprep.geometry.transforms import Point, Size


@dataclass(frozen=True, kw_only=True)
class Mosaic(Step):
    """Places tiles on a canvas of twice the output's side, which the next step crops.

    Only the scene is that large: no such canvas is ever rendered.
    """

    MIXES = True

    name: str = "mosaic"
    applies_to_partners: bool = True
    tiles: int  # 4 or 9

    def apply(self, scene: Scene, context: StepContext) -> Scene:
        side = context.size[0]
        tiles = [scene, *context.other_images(self.tiles - 1)]
        sizes = [tile.size for tile in tiles]
        if self.tiles == 4:
            x = int(context.rng.uniform(side / 2, 3 * side / 2))
            y = int(context.rng.uniform(side / 2, 3 * side / 2))
            origins = four_origins(sizes, x, y)
        else:
            x = side // 2
            y = side // 2
            origins = nine_origins(sizes, x, y)

        canvas = (2 * side, 2 * side)
        layers: list[Layer] = []
        for tile, origin in zip(tiles, origins, strict=True):
            layers += tile.transformed(transforms.shift(*origin), canvas).layers
        mosaic = scene._replace(size=canvas, layers=tuple(layers))
        return mosaic.with_params(self.name, tiles=self.tiles, centre=(x, y))


def four_origins(sizes: list[Size], x: int, y: int) -> list[Point]:
    """Return the top-left corners of four tiles that meet at (x, y)."""
    widths, heights = zip(*sizes, strict=True)
    return [
        (x - widths[0], y - heights[0]),
        (x, y - heights[1]),
        (x - widths[2], y),
        (x, y),
    ]


def nine_origins(sizes: list[Size], x: int, y: int) -> list[Point]:
    """Return the top-left corners of a tile at (x, y), and of eight that go round it."""
    widths, heights = zip(*sizes, strict=True)
    right = x + widths[0]
    bottom = y + heights[0]
    return [
        (x, y),
        (x, y - heights[1]),  # above, and then clockwise
        (x + widths[1], y - heights[2]),
        (right, y),
        (right, y + heights[3]),
        (right - widths[5], bottom),
        (right - widths[5] - widths[6], bottom),
        (x - widths[7], bottom - heights[7]),
        (x - widths[8], bottom - heights[7] - heights[8]),
    ]
