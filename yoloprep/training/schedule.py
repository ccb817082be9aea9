"""Decide which steps run in each epoch."""

from collections.abc import Iterable
from copy import replace

from yoloprep.augmentation.pipeline import StepLike, as_steps, pipeline
from yoloprep.augmentation.plan import Step
from yoloprep.core.errors import UsageError
from yoloprep.settings.commands import Grid
from yoloprep.settings.recipe import Recipe


class Schedule:
    """A first recipe with the user's own steps, and the epoch from which nothing is mixed."""

    def __init__(
        self,
        recipe: Recipe,
        steps: Iterable[StepLike] | None,
        grid: Grid | None,
        epochs: int | None,
        close_mosaic: int,
    ) -> None:
        if close_mosaic < 0:
            raise UsageError(f"close_mosaic is a number of epochs, not {close_mosaic}")
        if close_mosaic and epochs is None:
            raise UsageError("close_mosaic counts back from the last epoch; give epochs as well")
        self._closed_from = epochs - close_mosaic if epochs and close_mosaic else None
        self._grid = grid
        self.first_recipe = self._checked(recipe)
        self._first_steps = as_steps(recipe, steps)

    def following(self, recipe: Recipe, before: Recipe) -> Recipe:
        """Return a recipe that replaces another, whose size it keeps unless it states one."""
        if recipe.imgsz is None:
            recipe = replace(recipe, imgsz=before.side, fit=before.fit)
        return self._checked(recipe)

    def steps(self, epoch: int, recipe: Recipe) -> list[Step]:
        """Return the steps to run in an epoch that has this recipe."""
        steps = self._first_steps
        if recipe != self.first_recipe:
            steps = [*pipeline(recipe), *self._own_steps()]
        if self._closed_from is not None and epoch >= self._closed_from:
            return [step for step in steps if not step.MIXES]
        return steps

    def _own_steps(self) -> list[Step]:
        built_in = pipeline(self.first_recipe)
        if self._first_steps[: len(built_in)] != built_in:
            raise UsageError(
                "your steps stand among the first recipe's, and have no place in another recipe;"
                " list them last, or make new Samples"
            )
        return self._first_steps[len(built_in) :]

    def _checked(self, recipe: Recipe) -> Recipe:
        """Return the recipe at the grid's size, if that states one."""
        if recipe.balance:
            raise UsageError(
                "an epoch has one sample of each image, so it cannot be balanced;"
                " leave out balance, and give your loader a weighted sampler"
            )
        side = self._grid.imgsz if self._grid else None
        if side is None or side == recipe.imgsz:
            return recipe
        if recipe.imgsz:
            raise UsageError(f"the grid has imgsz {side} and the recipe {recipe.imgsz}; give one")
        return replace(recipe, imgsz=side, fit="stretch")
