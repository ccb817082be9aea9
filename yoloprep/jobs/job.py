"""Everything that a writing command hands over to be run."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from yoloprep.formats.writer import Writer
from yoloprep.jobs.work import Stage
from yoloprep.model.dataset import Dataset
from yoloprep.settings.options import Options
from yoloprep.sources.source import ReadContext


@dataclass(frozen=True, kw_only=True)
class Job:
    """A prepared dataset, the outputs to make of it, and the format to write them in."""

    command: str
    context: ReadContext
    options: Options
    dataset: Dataset
    writer: Writer
    stages: Sequence[Stage]
    settings: dict[str, Any]  # the command's own, beyond the shared options
    extra_files: dict[str, bytes] = field(default_factory=dict)  # their content, by name
    code: str = ""  # of custom steps, so that --resume notices a change
