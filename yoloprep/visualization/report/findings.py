"""The report's list of findings, with thumbnails of the images concerned."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image

from yoloprep.core.findings import REMEDY, SEVERITY, Finding, by_code
from yoloprep.files.images import is_image
from yoloprep.model.dataset import Dataset
from yoloprep.visualization.pages import data_url
from yoloprep.visualization.pictures import labelled_pictures, load_file
from yoloprep.visualization.report.gallery import THUMBNAIL_SIDE
from yoloprep.workers import Workers

_MAX_LISTED = 30  # findings of one code
_MAX_ILLUSTRATED = 4  # of those, the ones with thumbnails
_MAX_LINE_LENGTH = 400


@dataclass(frozen=True)
class Thumbnail:
    """A small picture of a file that a finding names."""

    url: str
    name: str
    line: str  # the finding in words


@dataclass(frozen=True)
class FindingGroup:
    """The findings that share a code."""

    code: str
    severity: str
    remedy: str
    count: int
    lines: list[str]  # the first findings in words
    thumbnails: list[Thumbnail]


def finding_groups(
    dataset: Dataset, findings: list[Finding], workers: Workers
) -> list[FindingGroup]:
    """Group the findings by code, the gravest first."""
    if not findings:
        return []
    row_of_file = {file: row for row, file in enumerate(dataset.images.origin)}
    row_of_file |= {file: row for row, file in enumerate(dataset.images.path)}

    def thumbnails(finding: Finding) -> Iterator[Thumbnail]:
        for path in _files_to_show(finding):
            if picture := _picture_of(path, dataset, row_of_file.get(path), workers):
                line = _describe(finding, dataset.roots)
                yield Thumbnail(data_url(picture), os.path.basename(path), line)

    return [
        FindingGroup(
            code=code,
            severity=SEVERITY[code],
            remedy=REMEDY[code],
            count=len(group),
            lines=[_describe(finding, dataset.roots) for finding in group[:_MAX_LISTED]],
            thumbnails=[
                each for finding in group[:_MAX_ILLUSTRATED] for each in thumbnails(finding)
            ],
        )
        for code, group in by_code(findings).items()
    ]


def _describe(finding: Finding, roots: Iterable[str]) -> str:
    """Put a finding in words. The page may be passed on, so paths start at the dataset's root."""
    text = str(finding)
    for root in roots:
        for spelling in (root, os.path.relpath(root)):
            if spelling != os.curdir:
                text = text.replace(spelling + os.sep, "")
        text = text.replace(root, os.path.basename(root))
    return text[:_MAX_LINE_LENGTH]


def _files_to_show(finding: Finding) -> list[str]:
    """List the files of a finding that stand for one image each: images and text labels."""
    is_label_of_one_image = finding.file.endswith(".txt") and not finding.image
    paths = []
    if is_image(finding.file) or is_label_of_one_image:
        paths.append(finding.file)
    if finding.image and finding.image not in paths:
        paths.append(finding.image)
    return paths


def _picture_of(
    path: str, dataset: Dataset, row: int | None, workers: Workers
) -> Image.Image | None:
    """Draw the dataset's image `row` with its labels, or else the file at `path` without any."""
    if row is not None and dataset.images.path[row]:
        return labelled_pictures(dataset.take(np.array([row])), THUMBNAIL_SIDE, workers)[0]
    if is_image(path):
        return load_file(path, THUMBNAIL_SIDE)
    return None
