"""Steps that place and move whole images."""

import math

from yoloprep.augmentation.plan import StepContext, centring
from yoloprep.augmentation.scene import PADDING, Layer, Scene
from yoloprep.geometry import transforms
from yoloprep.geometry.transforms import Point, Size


def mosaic(scene: Scene, draw: StepContext) -> Scene:
    """Tiles on a canvas of twice the side, which `warp` crops. No such canvas is ever built."""
    side, count = draw.size[0], draw.recipe.mosaic_tiles
    tiles = [scene, *(draw.planner.load(other, draw.rng) for other in draw.others(count - 1))]
    sizes = [tile.size for tile in tiles]
    if count == 4:
        x, y = (int(draw.rng.uniform(side / 2, 3 * side / 2)) for _ in "xy")
        origins = four_origins(sizes, x, y)
    else:
        x, y = side // 2, side // 2
        origins = nine_origins(sizes, x, y)
    canvas = (2 * side, 2 * side)
    placed = (
        tile.transformed(transforms.shift(*origin), canvas)
        for tile, origin in zip(tiles, origins, strict=True)
    )
    layers = tuple(layer for tile in placed for layer in tile.layers)
    return Scene(canvas, layers, *scene[2:]).with_params("mosaic", tiles=count, centre=(x, y))


def four_origins(sizes: list[Size], x: int, y: int) -> list[Point]:
    """Each tile has a corner at the centre."""
    (w0, h0), (_, h1), (w2, _), _ = sizes
    return [(x - w0, y - h0), (x, y - h1), (x - w2, y), (x, y)]


def nine_origins(sizes: list[Size], x: int, y: int) -> list[Point]:
    """The first tile starts at (x, y), and the others go round it clockwise from above."""
    w, h = zip(*sizes, strict=True)
    right, bottom = x + w[0], y + h[0]
    return [
        (x, y), (x, y - h[1]), (x + w[1], y - h[2]),
        (right, y), (right, y + h[3]), (right - w[5], bottom),
        (right - w[5] - w[6], bottom), (x - w[7], bottom - h[7]), (x - w[8], bottom - h[7] - h[8]),
    ]  # fmt: skip


def warp(scene: Scene, draw: StepContext) -> Scene:
    """Random perspective about the centre, onto the output. With no strengths it only centres."""
    recipe, (width, height) = draw.recipe, scene.size

    def up_to(limit: float) -> float:
        return draw.rng.uniform(-limit, limit)

    degrees, zoom = (
        up_to(recipe.degrees),
        max(0.02, recipe.scale_centre * (1 + up_to(recipe.scale))),
    )
    shear = up_to(recipe.shear), up_to(recipe.shear)
    tilt = up_to(recipe.perspective), up_to(recipe.perspective)
    move = up_to(recipe.translate) * draw.size[0], up_to(recipe.translate) * draw.size[1]
    x, y = centring(scene.size, draw.size)
    lean_x, lean_y = (math.tan(math.radians(angle)) for angle in shear)
    matrix = transforms.chain(
        transforms.shift(-width / 2, -height / 2),
        (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, *tilt, 1.0),
        transforms.zoom(zoom, zoom),
        transforms.turn(degrees),
        (1.0, lean_x, 0.0, lean_y, 1.0, 0.0, 0.0, 0.0, 1.0),
        transforms.shift(x + width / 2 + move[0], y + height / 2 + move[1]),
    )
    scene = scene.transformed(matrix, draw.size)
    if matrix == transforms.shift(x, y):
        return scene
    return scene.with_params(
        "warp", scale=zoom, translate=move, degrees=degrees, shear=shear, perspective=tilt
    )


def jitter(scene: Scene, draw: StepContext) -> Scene:
    """Each edge moves by itself, and what lies between them is stretched over the output."""
    (width, height), limit = scene.size, draw.recipe.jitter
    left, top, right, bottom = (draw.rng.uniform(-limit, limit) for _ in range(4))
    stretch = transforms.zoom(1 / (1 - left - right), 1 / (1 - top - bottom))
    matrix = transforms.chain(transforms.shift(-left * width, -top * height), stretch)
    return scene.transformed(matrix).with_params("jitter", edges=(left, top, right, bottom))


def flipud(scene: Scene, draw: StepContext) -> Scene:
    return mirrored(scene, draw, 1).with_params("flipud")


def fliplr(scene: Scene, draw: StepContext) -> Scene:
    return mirrored(scene, draw, 0).with_params("fliplr")


def mirrored(scene: Scene, draw: StepContext, axis: int) -> Scene:
    """A layer that must not be mirrored changes places like the others, but keeps its face."""
    matrix = transforms.mirror(axis, scene.size[axis])
    layers = []
    for layer in scene.layers:
        if layer.source != PADDING and draw.planner.protected[layer.source]:
            layer = _mirrored_in_place(layer, axis)
        layers.append(layer._replace(matrix=transforms.chain(layer.matrix, matrix)))
    return scene._replace(layers=tuple(layers))


def _mirrored_in_place(layer: Layer, axis: int) -> Layer:
    edges = transforms.bounds(layer.window)
    matrix = transforms.mirror(axis, edges[axis] + edges[axis + 2])
    window = transforms.moved(layer.window, matrix)
    return layer._replace(matrix=transforms.chain(matrix, layer.matrix), window=window)


def rot90(scene: Scene, draw: StepContext) -> Scene:
    turns = draw.rng.randint(1, 3)
    orientation = {1: 6, 2: 3, 3: 8}[turns]  # EXIF has names for the same three turns
    size = transforms.stored_size(orientation, scene.size)
    turned = scene.transformed(transforms.upright(orientation, *scene.size), size)
    return turned.with_params("rot90", clockwise=turns)
