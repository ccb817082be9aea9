"""The report's list of findings, with thumbnails of the images concerned."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from PIL import Image

from yoloprep.core.codes import REMEDY, SEVERITY, TITLE
from yoloprep.core.findings import Finding, LabelledBox, by_code
from yoloprep.files.images import is_image
from yoloprep.files.text import LARGEST_NUMBER
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import SPLITS
from yoloprep.visualization.captions import Mark
from yoloprep.visualization.crops import Crop, cropped_pictures
from yoloprep.visualization.pages import data_url
from yoloprep.visualization.pictures import dataset_of_file, labelled_pictures
from yoloprep.visualization.report.gallery import THUMBNAIL_SIDE
from yoloprep.workers import Workers

_MAX_LISTED = 30  # findings of one code
_MAX_THUMBNAILS = 64  # on the page
_MAX_THUMBNAILS_OF_CODE = 12
_MAX_LINE_LENGTH = 400
_MARK_COLOURS = ((255, 45, 45), (255, 225, 0))  # the faulty object, and the one it conflicts with
_MARGIN = 0.5


@dataclass(frozen=True)
class Thumbnail:
    """A small picture of a file that a finding names."""

    url: str
    name: str
    split: str  # "" if the image is not in the dataset


@dataclass(frozen=True)
class Example:
    """A finding in words, with the one or two images that it is about."""

    line: str
    thumbnails: list[Thumbnail]


@dataclass(frozen=True)
class FindingGroup:
    """The findings that share a code."""

    code: str
    title: str
    severity: str
    remedy: str
    count: int
    lines: list[str]  # the first findings in words
    examples: list[Example]


def finding_groups(
    dataset: Dataset, findings: list[Finding], workers: Workers
) -> list[FindingGroup]:
    """Group the findings by code, the gravest first."""
    if not findings:
        return []
    row_of_file = {file: row for row, file in enumerate(dataset.images.origin)}
    row_of_file |= {file: row for row, file in enumerate(dataset.images.path)}
    findings_of_code = by_code(findings)
    share = max(1, min(_MAX_THUMBNAILS_OF_CODE, _MAX_THUMBNAILS // len(findings_of_code)))

    def examples(group: list[Finding]) -> list[Example]:
        found = []
        room = share
        for finding in group[:_MAX_LISTED]:
            paths = _files_to_show(finding)
            drawn = (_thumbnail(finding, each, dataset, row_of_file, workers) for each in paths)
            thumbnails = [thumbnail for thumbnail in drawn if thumbnail]
            if thumbnails:
                found.append(Example(_describe(finding, dataset.roots), thumbnails))
            room -= len(thumbnails)
            if room <= 0:
                break
        return found

    return [
        FindingGroup(
            code=code,
            title=TITLE[code],
            severity=SEVERITY[code],
            remedy=REMEDY[code],
            count=len(group),
            lines=[_describe(finding, dataset.roots) for finding in group[:_MAX_LISTED]],
            examples=examples(group),
        )
        for code, group in findings_of_code.items()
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


def _thumbnail(
    finding: Finding, path: str, dataset: Dataset, row_of_file: dict[str, int], workers: Workers
) -> Thumbnail | None:
    """Show the objects of a finding close up, or else the whole image with its labels."""
    row = row_of_file.get(path)
    single: Dataset | None
    if row is not None and dataset.images.path[row]:
        single = dataset.take(np.array([row]))
        split = SPLITS[dataset.images.split[row]]
    else:
        single = dataset_of_file(path) if is_image(path) else None
        split = ""
    if single is None:
        return None
    objects = [each for each in finding.objects if _is_in_pixels(each)]
    if objects:
        picture = _close_up(single, objects, workers)
    else:
        [picture] = labelled_pictures(single, THUMBNAIL_SIDE, workers)
    return Thumbnail(data_url(picture), os.path.basename(path), split)


def _is_in_pixels(each: LabelledBox) -> bool:
    """A faulty box may hold no numbers, or be in fractions of the image. It cannot be marked."""
    return bool(np.isfinite(each.box).all()) and 1 < max(map(abs, each.box)) <= LARGEST_NUMBER


def _close_up(single: Dataset, objects: list[LabelledBox], workers: Workers) -> Image.Image:
    """Mark the objects in a dataset of one image, and crop it round the first."""
    marks = [
        Mark(box, colour, name) for (name, box), colour in zip(objects, _MARK_COLOURS, strict=False)
    ]
    crop = Crop(0, objects[0].box, marks, _MARGIN)
    return cropped_pictures(single, [crop], THUMBNAIL_SIDE, workers)[0]
