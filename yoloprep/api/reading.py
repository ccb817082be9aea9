"""Reading a dataset, which is the first step of every command."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from yoloprep import prepare
from yoloprep.core.errors import UsageError
from yoloprep.core.findings import DatasetError, Finding, Ledger
from yoloprep.jobs import overlap
from yoloprep.model.dataset import Dataset
from yoloprep.prepare.depth import with_bit_depth
from yoloprep.settings.options import Options, StrPath
from yoloprep.sources.source import ReadContext
from yoloprep.workers import Workers

if TYPE_CHECKING:  # these load OpenCV, which converting does without
    pass

# One source, or several to merge. An inner list is label files that make up one source.
Sources = StrPath | Sequence[StrPath | Sequence[StrPath]]
DEFAULTS = Options()


def read(sources: Sources, options: Options = DEFAULTS) -> tuple[Dataset, list[Finding]]:
    """The dataset with every shape that it has, and what was repaired or left out."""
    with read_context(options) as context:
        return prepare.load_usable(as_paths(sources), options, context), context.ledger.findings


def as_paths(sources: Sources) -> list[str | list[str]]:
    given = [sources] if isinstance(sources, str | os.PathLike) else sources
    return [
        os.fspath(s) if isinstance(s, str | os.PathLike) else [os.fspath(p) for p in s]
        for s in given
    ]


@contextmanager
def read_context(
    options: Options, *, shapes: bool = True, redraws: bool = False, out: StrPath | None = None
) -> Iterator[ReadContext]:
    with Workers(options) as workers:
        yield ReadContext(options, workers, Ledger(), shapes, redraws, overlap.skippable(out))


def with_pixels(dataset: Dataset, options: Options, context: ReadContext) -> Dataset:
    """For a job that draws. Under --skip-bad, bad images must go before partners are chosen."""
    if not all(dataset.images.path):
        raise DatasetError(
            "the images are needed, and none was found; see --images-dir", context.ledger.findings
        )
    if options.image_format and dataset.images.bands.max() > 1:
        raise UsageError("only TIFF holds the bands of these images; leave out --image-format")
    if options.skip_bad:
        from yoloprep.prepare.decodable import decodable

        dataset = decodable(dataset, context)
        prepare.require_usable(dataset, context)
    return with_bit_depth(dataset, context)
