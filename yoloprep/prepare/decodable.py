"""Decoding every image, which only `check` and --skip-bad find worth its cost."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from yoloprep import pixels
from yoloprep.arrays import Array
from yoloprep.dataset import Dataset
from yoloprep.errors import BadFileError
from yoloprep.findings import Finding
from yoloprep.formats.source import Reading
from yoloprep.prepare.names import numbered
from yoloprep.tuning import one_opencv_thread


def inspect_all(paths: list[str], reading: Reading, describe: Callable[[Array], Any]) -> list[Any]:
    """What `describe` makes of each image's reduced pixels, or None where it does not decode."""
    batches = reading.workers.batches("Decoding images", partial(_inspect, describe), paths, 8)
    ledger = reading.ledger
    repaired = {finding.file for finding in ledger.findings if finding.code == "unfinished-image"}
    ledger.findings += [
        finding
        for _, findings in batches
        for finding in findings
        if finding.code != "damaged-image" or finding.file not in repaired
    ]
    return [value for values, _ in batches for value in values]


def decodable(dataset: Dataset, reading: Reading) -> Dataset:
    lengths = inspect_all(dataset.images.path.tolist(), reading, len)
    bad = np.array([length is None for length in lengths], bool)
    return numbered(dataset.without_images(bad, "bad-file", reading.ledger))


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
