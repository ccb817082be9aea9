"""Choose the task, and keep the shapes that it needs: boxes, outlines, masks or keypoints."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from yoloprep.core.arrays import Array
from yoloprep.core.errors import UsageError
from yoloprep.core.findings import Ledger, counted, enforce, failing
from yoloprep.formats import WRITABLE, writer_for
from yoloprep.formats.writer import Writer
from yoloprep.geometry import boxes, masks
from yoloprep.geometry.outlines import Outlines
from yoloprep.model.dataset import Dataset
from yoloprep.sources.collector import RawDataset
from yoloprep.sources.source import ReadContext

# How far an edge of a box may be from that of its outline: these pixels plus this share of a side.
_SLACK_PIXELS = 2
_SLACK_SHARE = 0.25


def task_of(
    raw_datasets: Sequence[RawDataset], context: ReadContext, writer: type[Writer] | None
) -> str | None:
    """Return the task that the labels are written for, or None to keep every shape."""
    options = context.options
    if writer and not writer.HOLDS_SHAPES:
        if options.task not in (None, "detect"):
            *others, last = (name for name in WRITABLE if writer_for(name).HOLDS_SHAPES)
            raise UsageError(
                f"the output format holds only boxes; leave out --task {options.task}, or use"
                f" --to with {', '.join(others)} or {last}"
            )
        return "detect"
    if options.task:
        return options.task
    tasks = {raw.dataset.task for raw in raw_datasets}
    if writer is None or writer.MIXES_SHAPES:
        return "obb" if tasks == {"obb"} else None
    if len(tasks) != 1:
        return "detect"
    task = tasks.pop() or "detect"
    if task == "segment":
        bare = sum(int(_has_only_box(raw.dataset).sum()) for raw in raw_datasets)
        if bare:
            message = (
                f"some labels are polygons, but there is only a box for {counted(bare, 'object')}"
            )
            context.ledger.report("mixed-shapes", "", message)
            return "detect"
    return task


def _has_only_box(dataset: Dataset) -> Array:
    """Return a mask of the objects that have only a box."""
    objects = dataset.objects
    return ~objects.outline.present & ~objects.mask.astype(bool)


def _require_keypoints(dataset: Dataset, context: ReadContext) -> None:
    ledger = context.ledger
    if dataset.objects.keypoints.shape[1]:
        return
    has_errors = failing(ledger.findings, strict=False, skip_bad=context.options.skip_bad)
    if has_errors and not len(dataset.objects):  # the files with errors may hold keypoints
        return
    if ledger.dropped["not-a-region"]:  # the findings say why no point found its object
        enforce(ledger.findings, strict=False, skip_bad=context.options.skip_bad)
        raise UsageError(
            "--task pose needs keypoints, and no object has any; group each point with its box"
        )
    raise UsageError("--task pose needs keypoints, and the source has none; use --task detect")


def for_task(dataset: Dataset, context: ReadContext) -> Dataset:
    """Remove the keypoints, outlines and masks that the task does not use."""
    objects = dataset.objects
    task = dataset.task
    if task == "pose":
        _require_keypoints(dataset, context)
    keeps_keypoints = task in (None, "pose") and objects.keypoints.shape[1] > 0
    if not keeps_keypoints and not context.options.task and objects.keypoints.any():
        context.ledger.report(
            "unused-keypoints", "", "the labels have keypoints, which are left out"
        )
    # This also trims the columns that only the objects of refused files needed.
    dataset = dataset.with_skeletons(dataset.skeletons if keeps_keypoints else {})
    if task in ("detect", "pose") and not context.renders:
        blank = np.full(len(objects), None)
        return dataset.with_objects(outline=Outlines.none(len(objects)), mask=blank)
    return dataset


def completed(dataset: Dataset, context: ReadContext, keeps_masks: bool) -> Dataset:
    """Trace the masks that cannot stay masks, and see that outline tasks have every outline."""
    ledger = context.ledger
    if context.renders or not keeps_masks or dataset.task == "obb":
        dataset = traced(dataset, np.ones(len(dataset.objects), bool), ledger, check_size=True)
        dataset = dataset.without_unusable(ledger)
    dataset = _with_boxes_on_outlines(dataset, context)
    if dataset.task == "obb":
        return dataset.with_objects(outline=dataset.objects.outline.or_else(dataset.objects.box))
    if dataset.task == "segment":
        return _only_outlined(dataset, ledger)
    return dataset


def _only_outlined(dataset: Dataset, ledger: Ledger) -> Dataset:
    """Refuse the images of objects that have only a box, which would be a false mask."""
    bare = _has_only_box(dataset)
    if len(bare) and bare.all():
        cause = "--task segment needs polygons, and the labels hold only boxes"
        for finding in ledger.findings:
            if finding.code == "unread-masks":
                raise UsageError(f"{cause}. To read the masks in {finding.file}, add --from masks")
        raise UsageError(f"{cause}; use --task detect")
    dataset.report_objects(bare, "no-polygon", "has no polygon", ledger)
    dataset = dataset.mark_unusable(bare)
    return dataset.without_unusable(ledger)


def _with_boxes_on_outlines(dataset: Dataset, context: ReadContext) -> Dataset:
    """Report each box that lies apart from its outline.

    Moving an object uses both, so where images are redrawn the task's own shape prevails.
    """
    objects = dataset.objects
    if not len(objects.outline.points):
        return dataset
    extents = objects.outline.extents(objects.box)
    beyond = (extents - objects.box) * (-1, -1, 1, 1)  # by how much the outline sticks out
    sides = np.tile(np.maximum(boxes.sides(extents), boxes.sides(objects.box)), 2)
    apart = (np.abs(beyond) > _SLACK_PIXELS + _SLACK_SHARE * sides).any(axis=1)
    dataset.report_objects(apart, "box-off-outline", "has its polygon elsewhere", context.ledger)
    if not context.renders:
        return dataset
    if dataset.task in ("detect", "pose"):
        return dataset.with_objects(outline=objects.outline.only(~apart))
    unfit = apart | (beyond > _SLACK_PIXELS).any(axis=1)
    return dataset.with_objects(box=np.where(unfit[:, None], extents, objects.box))


def traced(dataset: Dataset, among: Array, ledger: Ledger, *, check_size: bool) -> Dataset:
    """Replace the RLE masks of the objects in `among` by their outlines.

    With `check_size`, a mask of another size than its image is an error.
    """
    objects = dataset.objects
    rows = np.flatnonzero(among & objects.mask.astype(bool))
    if not len(rows):
        return dataset
    rings = []
    unfit = np.zeros(len(objects), bool)
    for row in rows:
        size = dataset.images.size[objects.image[row]].tolist() if check_size else None
        own = _rings_of(objects.mask[row], size)
        unfit[row] = own is None
        rings.append(own or [])
    dataset.report_objects(unfit, "bad-row", "has a mask that does not fit the image", ledger)
    dataset = dataset.with_objects(
        outline=objects.outline.replaced(rows, Outlines.of(rings)),
        mask=np.where(among, np.array(None), objects.mask),
    )
    return dataset.mark_unusable(unfit)


def _rings_of(rle: dict[str, Any], size: list[int] | None) -> list[Array] | None:
    """Return the rings of a mask, or None if it is damaged or not of this width and height."""
    if size and rle["size"][::-1] != size:
        return None
    try:
        return masks.trace(masks.decode(rle))
    except ValueError:
        return None
