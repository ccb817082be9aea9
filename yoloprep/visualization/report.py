"""One self-contained HTML page about a dataset."""

import base64
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from PIL import Image

from yoloprep.analysis.stats import measure
from yoloprep.core.arrays import Array, column
from yoloprep.core.errors import BadFileError
from yoloprep.core.findings import REMEDY, SEVERITY, Finding, by_code
from yoloprep.core.version import VERSION
from yoloprep.files.images import is_image, read_header
from yoloprep.files.provenance import read_provenance
from yoloprep.files.run_record import read_run_record
from yoloprep.geometry.transforms import stored_size
from yoloprep.model.dataset import SPLITS, Dataset, Images, Objects
from yoloprep.settings.commands import Training
from yoloprep.sources.source import ReadContext
from yoloprep.visualization import charts, draw, saving
from yoloprep.visualization.preview import pictures

_GALLERY, _FAMILIES, _LENDERS, _LISTED, _ILLUSTRATED, _CLASSES = 96, 8, 9, 30, 4, 2000
_PICTURE, _THUMBNAIL = 400, 200
_MOST_PICTURE_BYTES = 36_000  # so that even noise keeps the page under 10 MB
_LONGEST_MESSAGE = 400


def render_page(
    dataset: Dataset,
    sample: Dataset,
    training: Training,
    findings: list[Finding],
    opened: Array,
    context: ReadContext,
) -> str:
    gallery = list(_gallery(sample, context))
    return _template().render(
        signature=saving.SIGNATURE,
        version=VERSION,
        title=" + ".join(map(os.path.basename, dataset.roots)),
        stats=measure(dataset, training, findings),
        charts=charts.charts(dataset, training.imgsz),
        cells=charts.CELLS,
        most_classes=_CLASSES,
        opened=len(opened) if any(dataset.images.path) else 0,
        findings=list(_finding_groups(dataset, findings, context)),
        gallery=gallery,
        families=list(_families(dataset, sample, gallery)),
    )


def _template() -> jinja2.Template:
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["n"] = lambda value: f"{value:,.1f}".removesuffix(".0")
    environment.filters["percent"] = lambda share: f"{share:.1%}".replace(".0%", "%")
    environment.filters["colour"] = lambda name: "#{:02x}{:02x}{:02x}".format(
        *draw.class_colour(name)
    )
    return environment.get_template("report.html")


def covering(dataset: Dataset, order: Array) -> Array:
    """A sample with every split and as many classes as fit, the rarest first."""
    rank = np.argsort(order)
    first = np.full(len(dataset.classes), len(order))
    np.minimum.at(first, dataset.objects.label, rank[dataset.objects.image])
    by_class = first[np.argsort(dataset.class_counts().sum(axis=0), kind="stable")]
    by_split = (
        rank
        for n in range(len(SPLITS))
        for rank in np.flatnonzero(dataset.images.split[order] == n)[:4]
    )
    ranks = [
        *by_split,
        *by_class[by_class < len(order)][: _GALLERY * 3 // 4],
        *range(min(_GALLERY, len(order))),
    ]
    return order[np.array(list(dict.fromkeys(map(int, ranks)))[:_GALLERY], np.int64)]


def _data_url(picture: Image.Image) -> str:
    most = _MOST_PICTURE_BYTES * max(picture.size) ** 2 // _PICTURE**2
    for quality in (82, 65, 40, 15):
        if len(data := draw.encoded(picture, quality=quality)) <= most:
            break
    return "data:image/jpeg;base64," + base64.b64encode(data).decode()


def _gallery(sample: Dataset, context: ReadContext) -> Iterator[dict[str, Any]]:
    for row, picture in enumerate(pictures(sample, _PICTURE, context)):
        labels = sample.objects.label[sample.starts[row] : sample.starts[row + 1]]
        yield {
            "name": sample.images.name[row],
            "split": SPLITS[sample.images.split[row]],
            "size": sample.images.size[row].tolist(),
            "objects": len(labels),
            "labels": sorted(set(labels.tolist())),
            "url": _data_url(picture),
        }


def _thumbnail(path: str) -> str | None:
    """Of a file that is not in the dataset."""
    try:
        header = read_header(path)
    except BadFileError:
        return None
    images = Images.of(
        1,
        path=column([path]),
        size=np.array([stored_size(header.orientation, header[:2])]),
        orientation=np.array([header.orientation]),
    )
    return _data_url(draw.photo(Dataset((), images, Objects.of(0)), 0, _THUMBNAIL))


def _finding_groups(
    dataset: Dataset, findings: list[Finding], context: ReadContext
) -> Iterator[dict[str, Any]]:
    images = dataset.images
    rows = (
        {file: row for files in (images.origin, images.path) for row, file in enumerate(files)}
        if findings
        else {}
    )

    def illustrations(finding: Finding) -> Iterator[tuple[str, str | None]]:
        shows_one = is_image(finding.file) or (finding.file.endswith(".txt") and not finding.image)
        for path in filter(None, dict.fromkeys([finding.file * shows_one, finding.image])):
            if path in rows and images.path[rows[path]]:
                part = dataset.take(np.array([rows[path]]))
                yield path, _data_url(pictures(part, _THUMBNAIL, context)[0])
            elif is_image(path):
                yield path, _thumbnail(path)

    def without_roots(text: str) -> str:
        """The page is for sending on, and the folders above the dataset are nobody's business."""
        for root in dataset.roots:
            for form in (root, os.path.relpath(root)):
                text = text.replace(form + os.sep, "") if form != "." else text
            text = text.replace(root, os.path.basename(root))
        return text[:_LONGEST_MESSAGE]

    for code, group in by_code(findings).items():
        lines = [without_roots(str(finding)) for finding in group[:_LISTED]]
        pairs = zip(group[:_ILLUSTRATED], lines, strict=False)
        shown = [
            (url, os.path.basename(path), line)
            for finding, line in pairs
            for path, url in illustrations(finding)
            if url
        ]
        yield {
            "code": code,
            "severity": SEVERITY[code],
            "remedy": REMEDY[code],
            "count": len(group),
            "lines": lines,
            "thumbnails": shown,
        }


def _families(
    dataset: Dataset, sample: Dataset, gallery: list[dict[str, Any]]
) -> Iterator[dict[str, Any]]:
    """Sampled images that yoloprep made, each with its sources and parameters."""
    shown = {(entry["split"], entry["name"]): entry for entry in gallery}
    originals = dict(zip(dataset.images.name, dataset.images.path, strict=True))
    for root in dataset.roots[:1]:
        record = read_run_record(root)
        roots = record.sources if record else []
        left = _FAMILIES
        for made in read_provenance(root):
            if not (entry := shown.get((made.split, os.path.basename(made.image)))):
                continue
            lenders = []
            for lender in list({each.name: each for each in made.sources}.values())[:_LENDERS]:
                at_source = (
                    os.path.join(roots[lender.source], lender.file)
                    if lender.source is not None and lender.source < len(roots)
                    else ""
                )
                here = originals.get(lender.name, "") if lender.name != entry["name"] else ""
                lenders.append(
                    (
                        lender.name,
                        _thumbnail(path) if os.path.isfile(path := here or at_source) else None,
                    )
                )
            steps = {step: _described(values) for step, values in made.steps.items()}
            yield entry | {"sources": lenders, "steps": steps}
            if not (left := left - 1):
                return


def _described(value: Any) -> str:
    """Parameters in a few words; those that are zero did nothing."""
    if isinstance(value, dict):
        parts = []
        for name, each in value.items():
            if isinstance(each, dict):
                parts.append(f"{name} ({_described(each)})" if each else name)
            elif any(each) if isinstance(each, list) else each:
                parts.append(f"{name} {_described(each)}")
        return ", ".join(parts)
    if isinstance(value, list):
        return f"[{', '.join(map(_described, value))}]"
    return f"{value:.3g}" if isinstance(value, float) and abs(value) < 1000 else str(value)
