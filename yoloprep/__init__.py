"""Convert, check and augment object-detection datasets. See docs/python.md."""

import importlib
from typing import TYPE_CHECKING, Any

from yoloprep.core.version import VERSION as __version__

if TYPE_CHECKING:
    from yoloprep.api.audit import audit
    from yoloprep.api.check import check
    from yoloprep.api.diff import diff
    from yoloprep.api.preview import preview
    from yoloprep.api.preview_recipe import preview_recipe
    from yoloprep.api.reading import read
    from yoloprep.api.report import report
    from yoloprep.api.samples import Samples
    from yoloprep.api.stats import stats
    from yoloprep.api.writing import augment, convert, tensorize, tile
    from yoloprep.augmentation.pipeline import pipeline
    from yoloprep.augmentation.scene import Scene
    from yoloprep.augmentation.steps.custom import scene_step
    from yoloprep.core.errors import UsageError, YoloprepError
    from yoloprep.core.findings import DatasetError, Finding
    from yoloprep.jobs.summary import Summary
    from yoloprep.model.dataset import Dataset
    from yoloprep.settings.commands import Fit, Grid, Sampling, Tiling, Training
    from yoloprep.settings.options import Options
    from yoloprep.settings.recipe import Recipe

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

# A name is imported on first use, so that `--help` never waits for NumPy.
_MODULE_OF = {
    "Dataset": "yoloprep.model.dataset",
    "DatasetError": "yoloprep.core.findings",
    "Finding": "yoloprep.core.findings",
    "Fit": "yoloprep.settings.commands",
    "Grid": "yoloprep.settings.commands",
    "Options": "yoloprep.settings.options",
    "Recipe": "yoloprep.settings.recipe",
    "Samples": "yoloprep.api.samples",
    "Sampling": "yoloprep.settings.commands",
    "Scene": "yoloprep.augmentation.scene",
    "Summary": "yoloprep.jobs.summary",
    "Tiling": "yoloprep.settings.commands",
    "Training": "yoloprep.settings.commands",
    "UsageError": "yoloprep.core.errors",
    "YoloprepError": "yoloprep.core.errors",
    "audit": "yoloprep.api.audit",
    "augment": "yoloprep.api.writing",
    "check": "yoloprep.api.check",
    "convert": "yoloprep.api.writing",
    "diff": "yoloprep.api.diff",
    "pipeline": "yoloprep.augmentation.pipeline",
    "preview": "yoloprep.api.preview",
    "preview_recipe": "yoloprep.api.preview_recipe",
    "read": "yoloprep.api.reading",
    "report": "yoloprep.api.report",
    "scene_step": "yoloprep.augmentation.steps.custom",
    "stats": "yoloprep.api.stats",
    "tensorize": "yoloprep.api.writing",
    "tile": "yoloprep.api.writing",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'yoloprep' has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULE_OF[name]), name)


def __dir__() -> list[str]:
    return __all__
