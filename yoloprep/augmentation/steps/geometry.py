"""Steps that move the whole scene: random perspective, jitter and quarter turns."""

import math
from dataclasses import dataclass

from yoloprep.augmentation.fitting import centring
from yoloprep.augmentation.plan import Step, StepContext
from yoloprep.augmentation.scene import Scene
from yoloprep.geometry import transforms
from yoloprep.geometry.transforms import Matrix

_LEAST_ZOOM = 0.02
_EXIF_ORIENTATIONS = {1: 6, 2: 3, 3: 8}  # for each number of clockwise quarter turns


@dataclass(frozen=True, kw_only=True)
class RandomPerspective(Step):
    """Tilts, zooms, turns, shears and shifts the scene about its centre, onto the output.

    It is in every pipeline, since with no strengths it still centres the scene.
    """

    name: str = "warp"
    applies_to_partners: bool = True
    degrees: float
    translate: float  # a share of the output's side
    scale: float  # a share of `scale_centre`
    scale_centre: float
    shear: float  # in degrees
    perspective: float

    @property
    def has_effect(self) -> bool:
        strengths = (self.degrees, self.translate, self.scale, self.shear, self.perspective)
        return any(strengths) or self.scale_centre != 1

    @property
    def never_repeats(self) -> bool:
        return self.has_effect

    def most_zoom(self, before: float) -> float:
        return before * self.scale_centre * (1 + self.scale)

    def apply(self, scene: Scene, context: StepContext) -> Scene:
        def up_to(limit: float) -> float:
            return context.rng.uniform(-limit, limit)

        output_width, output_height = context.size
        degrees = up_to(self.degrees)
        zoom = max(_LEAST_ZOOM, self.scale_centre * (1 + up_to(self.scale)))
        shear = (up_to(self.shear), up_to(self.shear))
        tilt = (up_to(self.perspective), up_to(self.perspective))
        move = (up_to(self.translate) * output_width, up_to(self.translate) * output_height)

        width, height = scene.size
        left, top = centring(scene.size, context.size)
        matrix = transforms.chain(
            transforms.shift(-width / 2, -height / 2),
            _tilt_matrix(*tilt),
            transforms.zoom(zoom, zoom),
            transforms.turn(degrees),
            _shear_matrix(*shear),
            transforms.shift(left + width / 2 + move[0], top + height / 2 + move[1]),
        )
        scene = scene.transformed(matrix, context.size)
        if not self.has_effect:
            return scene
        return scene.with_params(
            self.name, scale=zoom, translate=move, degrees=degrees, shear=shear, perspective=tilt
        )


def _tilt_matrix(x: float, y: float) -> Matrix:
    return (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, x, y, 1.0)


def _shear_matrix(x_degrees: float, y_degrees: float) -> Matrix:
    x = math.tan(math.radians(x_degrees))
    y = math.tan(math.radians(y_degrees))
    return (1.0, x, 0.0, y, 1.0, 0.0, 0.0, 0.0, 1.0)


@dataclass(frozen=True, kw_only=True)
class Jitter(Step):
    """Moves each edge by itself, and stretches what lies between them over the output."""

    name: str = "jitter"
    applies_to_partners: bool = True
    limit: float  # a share of the side

    @property
    def is_on(self) -> bool:
        return self.limit > 0

    @property
    def never_repeats(self) -> bool:
        return True

    def most_zoom(self, before: float) -> float:
        return before / (1 - 2 * self.limit)

    def apply(self, scene: Scene, context: StepContext) -> Scene:
        edges = tuple(context.rng.uniform(-self.limit, self.limit) for _ in range(4))
        left, top, right, bottom = edges
        width, height = scene.size
        matrix = transforms.chain(
            transforms.shift(-left * width, -top * height),
            transforms.zoom(1 / (1 - left - right), 1 / (1 - top - bottom)),
        )
        return scene.transformed(matrix).with_params(self.name, edges=edges)


@dataclass(frozen=True, kw_only=True)
class Rot90(Step):
    """Turns the scene by one to three exact quarter turns."""

    name: str = "rot90"

    def apply(self, scene: Scene, context: StepContext) -> Scene:
        turns = context.rng.randint(1, 3)
        orientation = _EXIF_ORIENTATIONS[turns]
        matrix = transforms.upright(orientation, *scene.size)
        size = transforms.stored_size(orientation, scene.size)
        return scene.transformed(matrix, size).with_params(self.name, clockwise=turns)
