"""Decode every image, for the commands and options that cannot do without."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from yoloprep.core.arrays import Array
from yoloprep.core.errors import BadFileError
from yoloprep.core.findings import Finding
from yoloprep.files import pixels
from yoloprep.model.dataset import Dataset
from yoloprep.prepare.names import numbered
from yoloprep.sources.source import ReadContext
from yoloprep.workers.tuning import one_opencv_thread


def inspect_all(
    paths: list[str], context: ReadContext, describe: Callable[[Array], Any]
) -> list[Any]:
    """Return what `describe` makes of each image's reduced pixels, or None if it does not decode.

    Images that are damaged or do not decode are reported.
    """
    batches = context.workers.batches("Decoding images", partial(_inspect, describe), paths, 8)
    ledger = context.ledger
    repaired = {finding.file for finding in ledger.findings if finding.code == "unfinished-image"}
    ledger.findings += [
        finding
        for _, findings in batches
        for finding in findings
        if finding.code != "damaged-image" or finding.file not in repaired
    ]
    return [value for values, _ in batches for value in values]


def decodable(dataset: Dataset, context: ReadContext) -> Dataset:
    """Leave out the images that do not decode."""
    lengths = inspect_all(dataset.images.path.tolist(), context, len)
    bad = np.array([length is None for length in lengths], bool)
    return numbered(dataset.without_images(bad, "bad-file", context.ledger))


def _inspect(
    describe: Callable[[Array], Any], paths: Sequence[str]
) -> tuple[list[Any], list[Finding]]:
    values: list[Any] = []
    findings = []
    with one_opencv_thread():
        for path in paths:
            try:
                small, complaint = pixels.inspect(path)
            except BadFileError as error:
                findings.append(Finding(error.code, path, error.message))
                values.append(None)
                continue
            if "Corrupt JPEG" in complaint and "extraneous" not in complaint:
                findings.append(Finding("damaged-image", path, complaint))
            values.append(describe(small))
    return values, findings
