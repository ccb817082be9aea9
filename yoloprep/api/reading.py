"""Reading a dataset, which is the first step of every command."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from yoloprep import prepare
from yoloprep.core.errors import UsageError
from yoloprep.core.findings import DatasetError, Finding, Ledger
from yoloprep.files.scratch import Scratch, lasting_scratch
from yoloprep.jobs import overlap
from yoloprep.model.dataset import Dataset
from yoloprep.prepare.depth import with_bit_depth
from yoloprep.settings.options import Options, StrPath
from yoloprep.sources.source import ReadContext
from yoloprep.workers import Workers
lazy from yoloprep.prepare.decodable import decodable

# One source, or several to merge. An inner list is label files that make up one source.
Sources = StrPath | Sequence[StrPath | Sequence[StrPath]]
DEFAULTS = Options()


def read(sources: Sources, options: Options = DEFAULTS) -> tuple[Dataset, list[Finding]]:
    """Read a dataset with all its shapes. Also return what was repaired or left out.

    Images from an archive or a video are temporary files, which stay until the program ends.
    """
    with read_context(options, keeps_files=True) as context:
        dataset = prepare.load_usable(as_paths(sources), options, context)
    return replace(dataset, objects=dataset.objects.writable()), context.ledger.findings


def as_paths(sources: Sources) -> list[str | list[str]]:
    """Return the sources as a list of text, in which a list of label files stays a list."""
    if isinstance(sources, str | os.PathLike):
        return [os.fspath(sources)]
    paths: list[str | list[str]] = []
    for source in sources:
        if isinstance(source, str | os.PathLike):
            paths.append(os.fspath(source))
        else:
            paths.append([os.fspath(file) for file in source])
    return paths


@contextmanager
def read_context(
    options: Options,
    *,
    shapes: bool = True,
    renders: bool = False,
    out: StrPath | None = None,
    keeps_files: bool = False,
) -> Iterator[ReadContext]:
    """Provide the workers and the ledger for one command.

    `shapes` asks for outlines as well as boxes, and `renders` says that new pixels will be made.
    A search for input files skips `out`. What was unpacked is deleted when the block ends, or
    with `keeps_files` when the program does. After the block, findings name the user's own files.
    """
    parent = os.getcwd() if options.scheduler else None  # a cluster does not share TMPDIR
    scratch = lasting_scratch(parent) if keeps_files else Scratch(parent)
    ledger = Ledger()
    try:
        with scratch.naming_errors(), Workers(options) as workers:
            skipped = overlap.skippable(out)
            yield ReadContext(options, workers, ledger, scratch, shapes, renders, skipped)
        ledger.findings[:] = scratch.named_findings(ledger.findings)
    finally:
        if not keeps_files:
            scratch.close()


def with_pixels(dataset: Dataset, options: Options, context: ReadContext) -> Dataset:
    """Make a dataset ready for rendering: every image has a file and a known bit depth."""
    if not all(dataset.images.path):
        others = [each for each in context.ledger.findings if each.code != "labels-only"]
        raise DatasetError(
            "the images were not found; say where they are with --images-dir DIR", others
        )
    if options.image_format and dataset.images.bands.max() > 1:
        raise UsageError(
            "these images are multispectral, which only TIFF can store; leave out --image-format"
        )
    if options.skip_bad:  # bad images must go before any is chosen as a partner for mixing
        dataset = decodable(dataset, context)
        prepare.require_usable(dataset, context)
    return with_bit_depth(dataset, context)
