"""Convert, check and augment object-detection datasets. See docs/python.md."""

# Each public name is imported when it is first used, so that `--help` never waits for NumPy.
from yoloprep.core.version import VERSION as __version__
lazy from yoloprep.api.audit import audit
lazy from yoloprep.api.check import check
lazy from yoloprep.api.diff import diff
lazy from yoloprep.api.preview import preview
lazy from yoloprep.api.preview_recipe import preview_recipe
lazy from yoloprep.api.reading import read
lazy from yoloprep.api.report import report
lazy from yoloprep.api.samples import Samples
lazy from yoloprep.api.stats import stats
lazy from yoloprep.api.writing import augment, convert, tensorize, tile
lazy from yoloprep.augmentation.pipeline import pipeline
lazy from yoloprep.augmentation.scene import Scene
lazy from yoloprep.augmentation.steps.custom import scene_step
lazy from yoloprep.core.errors import UsageError, YoloprepError
lazy from yoloprep.core.findings import DatasetError, Finding
lazy from yoloprep.jobs.summary import Summary
lazy from yoloprep.model.dataset import Dataset
lazy from yoloprep.settings.commands import Fit, Grid, Sampling, Tiling, Training
lazy from yoloprep.settings.options import Options
lazy from yoloprep.settings.recipe import Recipe

__all__ = [
    "Dataset",
    "DatasetError",
    "Finding",
    "Fit",
    "Grid",
    "Options",
    "Recipe",
    "Samples",
    "Sampling",
    "Scene",
    "Summary",
    "Tiling",
    "Training",
    "UsageError",
    "YoloprepError",
    "__version__",
    "audit",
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


def __dir__() -> list[str]:
    return __all__
