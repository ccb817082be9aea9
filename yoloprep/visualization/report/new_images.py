"""The report's section on images that yoloprep made: their sources and their parameters."""

import os
from dataclasses import dataclass
from typing import Any

from yoloprep.files.provenance import ProvenanceRecord, SourceRecord, read_provenance
from yoloprep.files.run_record import read_run_record
from yoloprep.model.dataset import Dataset
from yoloprep.visualization.pages import data_url
from yoloprep.visualization.pictures import load_file
from yoloprep.visualization.report.gallery import THUMBNAIL_SIDE, GalleryImage

_MAX_IMAGES = 8
_MAX_SOURCES = 9  # for one image


@dataclass(frozen=True)
class SourceImage:
    """An image that went into a new one."""

    name: str
    url: str | None  # None if the file is no longer there


@dataclass(frozen=True)
class NewImage:
    """An image of the gallery, and how it was made."""

    image: GalleryImage
    sources: list[SourceImage]
    steps: dict[str, str]  # each step's parameters in words


def new_images(dataset: Dataset, gallery: list[GalleryImage]) -> list[NewImage]:
    """Describe the first gallery images that the provenance of the first source lists."""
    if not dataset.roots:
        return []
    root = dataset.roots[0]
    run_record = read_run_record(root)
    source_roots = run_record.sources if run_record else []
    in_gallery = {(image.split, image.name): image for image in gallery}
    path_of_name = dict(zip(dataset.images.name, dataset.images.path, strict=True))

    described = []
    for record in read_provenance(root):
        image = in_gallery.get((record.split, os.path.basename(record.image)))
        if image is None:
            continue
        sources = []
        for source in _distinct_sources(record):
            # A source of the same name is the original that this image has replaced.
            local_path = path_of_name.get(source.name) if source.name != image.name else None
            path = local_path or _original_path(source, source_roots)
            sources.append(SourceImage(source.name, _thumbnail_url(path)))
        steps = {step: _describe(parameters) for step, parameters in record.steps.items()}
        described.append(NewImage(image, sources, steps))
        if len(described) == _MAX_IMAGES:
            break
    return described


def _distinct_sources(record: ProvenanceRecord) -> list[SourceRecord]:
    by_name = {source.name: source for source in record.sources}
    return list(by_name.values())[:_MAX_SOURCES]


def _original_path(source: SourceRecord, source_roots: list[str]) -> str:
    """Return where the run read this source, or "" if that is unknown."""
    if source.source is None or source.source >= len(source_roots):
        return ""
    return os.path.join(source_roots[source.source], source.file)


def _thumbnail_url(path: str) -> str | None:
    picture = load_file(path, THUMBNAIL_SIDE) if os.path.isfile(path) else None
    return data_url(picture) if picture else None


def _describe(value: Any) -> str:
    """Put a JSON value in a few words."""
    match value:
        case dict():
            parts = (_describe_parameter(name, each) for name, each in value.items())
            return ", ".join(part for part in parts if part)
        case list():
            return f"[{', '.join(map(_describe, value))}]"
        case float() if abs(value) < 1000:
            return f"{value:.3g}"
        case _:
            return str(value)


def _describe_parameter(name: str, value: Any) -> str:
    """Return "name value", or "" for a parameter that is zero and so did nothing."""
    if isinstance(value, dict):
        return f"{name} ({_describe(value)})" if value else name
    has_effect = any(value) if isinstance(value, list) else bool(value)
    return f"{name} {_describe(value)}" if has_effect else ""
