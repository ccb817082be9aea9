"""Convert, check and augment object-detection datasets. See docs/python.md."""

import importlib
from typing import TYPE_CHECKING, Any

from yoloprep.version import VERSION as __version__

if TYPE_CHECKING:
    from yoloprep.api import augment, convert, read, tensorize, tile
    from yoloprep.dataset import Dataset
    from yoloprep.errors import UsageError, YoloprepError
    from yoloprep.findings import DatasetError, Finding
    from yoloprep.options import Fit, Grid, Options, Sampling, Tiling, Training
    from yoloprep.recipe import Recipe
    from yoloprep.review.check import check
    from yoloprep.review.diff import diff
    from yoloprep.review.preview import preview, preview_recipe
    from yoloprep.review.report import report
    from yoloprep.review.stats import stats
    from yoloprep.scenes.pipeline import pipeline, scene_step
    from yoloprep.scenes.scene import Scene
    from yoloprep.summary import Summary

__all__ = [
    "Dataset", "DatasetError", "Finding", "Fit", "Grid", "Options", "Recipe", "Sampling", "Scene",
    "Summary", "Tiling", "Training", "UsageError", "YoloprepError", "__version__", "augment",
    "check", "convert", "diff", "pipeline", "preview", "preview_recipe", "read", "report",
    "scene_step", "stats", "tensorize", "tile",
]  # fmt: skip

# Lightest first. Nothing is imported until it is used, so that `--help` never waits for NumPy.
_MODULES = (
    "errors", "findings", "options", "recipe", "summary", "dataset", "api", "scenes.pipeline",
    "review.check", "review.stats", "review.diff", "review.preview", "review.report",
)  # fmt: skip


def __getattr__(name: str) -> Any:
    if name in __all__:
        for module in _MODULES:
            if found := vars(importlib.import_module(f"yoloprep.{module}")).get(name):
                return found
    raise AttributeError(f"module 'yoloprep' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
