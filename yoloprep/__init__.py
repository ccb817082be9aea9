"""Convert, check and augment object-detection datasets. See docs/python.md."""

import importlib
from typing import TYPE_CHECKING, Any

from yoloprep.core.version import VERSION as __version__

if TYPE_CHECKING:
    from yoloprep.analysis.check import check
    from yoloprep.analysis.diff import diff
    from yoloprep.analysis.stats import stats
    from yoloprep.api.reading import read
    from yoloprep.api.writing import augment, convert, tensorize, tile
    from yoloprep.augmentation.pipeline import pipeline, scene_step
    from yoloprep.augmentation.scene import Scene
    from yoloprep.core.errors import UsageError, YoloprepError
    from yoloprep.core.findings import DatasetError, Finding
    from yoloprep.jobs.summary import Summary
    from yoloprep.model.dataset import Dataset
    from yoloprep.settings.commands import Fit, Grid, Sampling, Tiling, Training
    from yoloprep.settings.options import Options
    from yoloprep.settings.recipe import Recipe
    from yoloprep.visualization.preview import preview, preview_recipe
    from yoloprep.visualization.report import report

__all__ = [
    "Dataset",
    "DatasetError",
    "Finding",
    "Fit",
    "Grid",
    "Options",
    "Recipe",
    "Sampling",
    "Scene",
    "Summary",
    "Tiling",
    "Training",
    "UsageError",
    "YoloprepError",
    "__version__",
    "augment",
    "check",
    "convert",
    "diff",
    "pipeline",
    "preview",
    "preview_recipe",
    "read",
    "report",
    "scene_step",
    "stats",
    "tensorize",
    "tile",
]

# Nothing is imported until it is used, so that `--help` never waits for NumPy. Lightest first.
_MODULES = (
    "core.errors",
    "core.findings",
    "settings.options",
    "settings.commands",
    "settings.recipe",
    "jobs.summary",
    "model.dataset",
    "api.reading",
    "api.writing",
    "augmentation.pipeline",
    "analysis.check",
    "analysis.stats",
    "analysis.diff",
    "visualization.preview",
    "visualization.report",
)


def __getattr__(name: str) -> Any:
    if name in __all__:
        for module in _MODULES:
            if found := vars(importlib.import_module(f"yoloprep.{module}")).get(name):
                return found
    raise AttributeError(f"module 'yoloprep' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
