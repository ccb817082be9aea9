"""What is wrong with a dataset, and the count of what became of its objects."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, SupportsInt

from yoloprep.core.errors import YoloprepError

SEVERITIES = ("error", "warning", "repair", "note")

# Each code is stable: scripts may depend on it. The text is its remedy.
_CODES = {
    "error": {
        "broken-file": "Repair the file, or export it again.",
        "unread-labels": "Export the labels in one format that yoloprep reads, or move the file"
        " away if it holds no labels.",
        "bad-encoding": "Name the encoding with --encoding (such as gbk or cp1252).",
        "bad-row": "Correct or delete the object.",
        "over-limit": "No real dataset needs this; correct the file.",
        "unknown-class": "Correct the label, or give the classes: --names replaces the source's"
        " list, and --classes, --rename and --drop edit it.",
        "ambiguous-image": "Rename or remove one of the images, or name one folder with"
        " --images-dir.",
        "ambiguous-labels": "Name the label file or folder that you mean as SRC, or move a"
        " misplaced label file to its image's label folder.",
        "ambiguous-classes": "Remove the list that the labels were not written for, or give the"
        " right one with --names.",
        "unclear-columns": "Say what the columns hold with --columns.",
        "other-keypoints": "Give the class the same keypoints everywhere, or use --task detect.",
        "ambiguous-keypoint": "Group each object's points with its box, and give the points of one"
        " object different names.",
        "no-polygon": "A box is no outline; draw a polygon, or use --task detect.",
        "bad-image": "Replace the image, or save it again as JPEG or PNG.",
        "unsupported-image": "yoloprep does not read this kind of image. Export it as JPEG or PNG,"
        " with the same name and size.",
        "bad-video": "Use the whole video that was labelled, or export the labels with their"
        " images.",
        "size-mismatch": "Check that the labels belong to this image, and correct the size.",
        "unknown-size": "Say where the images are with --images-dir.",
        "trainer-rejects": "Convert the dataset (yolo2yolo) to mend rows; replace images.",
        "unknown-image": "Name the dataset that the model was run on as SRC.",
        "unknown-predicted-class": "Give the model's class list with --classes, or give the labels"
        " the model's names with --rename.",
        "split-leak": "Train on a converted dataset, which leaves the image out of train.",
    },
    "warning": {
        "missing-image": "Restore the image, or say where it is with --images-dir.",
        "missing-split": "Correct the path in the dataset's description.",
        "not-in-split": "List the image in a split, or use --split, which takes every image.",
        "zero-area": "Redraw or delete the object.",
        "doubled-box": "If both mark the same object, delete one.",
        "two-classes": "If both mark the same object, delete the one with the wrong class.",
        "not-a-region": "Points and lines enclose nothing; draw a box or polygon. Group"
        " keypoints with their object's box.",
        "no-mask": "It was left out, since a box is no outline. To keep it, use --task detect.",
        "shared-label": "Give the images different stems, each with its own label file.",
        "mixed-shapes": "All were written as boxes. For the images that have only polygons, use"
        " --task segment --skip-bad.",
        "unlabelled-split": "Its images were left out. If they show no objects, give them empty"
        " YOLO label files.",
        "box-off-outline": "Redraw one. Box tasks follow the box, and the others the outline.",
        "no-scores": "--min-score dropped nothing; it is for labels that a model wrote.",
        "damaged-image": "It decodes with complaints; look at it, and replace it if it is spoilt.",
        "near-duplicate": "Keep one with --dedupe, or split again with --split, which keeps them"
        " together.",
        "class-missing": "Split again with --split, or label more images of the class.",
        "similar-classes": "Join them with --rename if they are one class.",
        "split-off-ratio": "Related images stay together. Use a --group-by with smaller groups, or"
        " --duplicates identical if the images only look alike.",
        "no-known-image": "Check that --like names an earlier version of this dataset.",
        "no-new-copy": "Name a step that can change this image.",
        "not-predicted": "They were left out. If the model was run on them and found nothing, use"
        " --unpredicted empty.",
        "training-images": "A model repeats the labels that it was trained on, so its scores are"
        " too good there and it shows fewer faults. Predict on images that it has not seen.",
        "predictions-disagree": "Check that the predictions are for these images at this size, and"
        " that --classes gives the model's class order.",
        "not-in-any-tile": "Use a larger --size or a lower --min-visibility.",
    },
    "repair": {
        "zero-size": "The size was taken from the image.",
        "wrong-file-name": "The image with the same stem was used.",
        "rescaled": "The labels were scaled to the image's real size.",
        "turned": "The labels were drawn on the stored pixels, and were turned upright.",
        "over-edge": "The object was clipped to the image.",
        "swapped-corners": "The corners were put in order.",
        "repeated-row": "One of the identical objects was kept.",
        "repeated-image": "The image was kept once.",
        "split-overlap": "The image stays in the held-out split only.",
        "held-out-in-train": "It was left out of train, so that scores stay honest.",
        "keypoint-outside": "The keypoint was marked unlabelled.",
        "unsure-keypoint": "The keypoint was marked unlabelled, and the others visible.",
        "unfinished-image": "The copy was given the end that the file lacks.",
        "repeated-class": "The later class was given a suffix, so that no index moves.",
    },
    "note": {
        "no-label-file": "Label it if it shows objects, and give it a label file without objects"
        " if it shows none.",
        "unlabelled-task": "It was left out. If it shows no objects, submit it without any.",
        "several-annotations": "The ground truth was read, or else the latest.",
        "predictions-read": "They are a model's guesses; --min-score drops the unsure ones.",
        "no-object-left": "It is no background, so it was left out. Draw its objects as boxes.",
        "unread-masks": "--task segment reads VOC's masks with its boxes. To read masks alone, add"
        " --from masks.",
        "unused-images": "To keep them as backgrounds, give them empty labels.",
        "own-class-list": "In a merge, --names is for the sources that have no list.",
        "labels-only": "If the images exist, say where with --images-dir.",
        "exif-assumed": "If the labels were drawn on the stored pixels, use --exif stored.",
        "trailing-bytes": "Harmless. It is copied and never linked, since trainers rewrite it.",
        "loose-yolo": "yoloprep reads it, and writes it in the form that trainers need.",
        "byte-order-mark": "Ultralytics before 8.4 discards the image; yolo2yolo removes the mark.",
        "gif": "Ultralytics does not take GIF. Outputs get a PNG for each file named .gif.",
        "renamed": "The run record maps each new name to its source.",
        "copied-not-linked": "Such images were copied, since they have no file to link to.",
        "skipped-file": "If you want it read, name this file in the command.",
        "other-test-list": "It was taken for a list of other images, as KITTI's is.",
        "no-class-names": "Name the classes with --names or --classes.",
        "parent-class": "It has no objects and is no class, so it was left out.",
        "class-id-conflict": "Classes were joined by name.",
        "class-not-in-source": "If that source's images show them, they count as background.",
        "maybe-obb": "If these are oriented boxes, use --task obb.",
        "keypoints-assumed": "If that is wrong, give kpt_shape in data.yaml, or --task segment.",
        "copy-left-out": "It was left out. To lose no copies, split first and then augment.",
        "duplicate": "It was left out, and the image that it looks like was kept.",
        "kept-splits": "For a new split, write to a new folder without --like.",
        "moved-to-train": "Do not score models on the source's val or test any more.",
        "stand-in-split": "For real held-out splits, use --split 80/10/10.",
        "repeated-copies": "Add a step with a range of strengths, such as --hsv or --scale.",
        "never-mirrored": "Pair classes by --flip-swap, and keypoints by flip_idx in data.yaml.",
        "saved-upright": "Some loaders of this output would ignore the turn, so it was applied.",
        "bit-depth": "If the camera records another number of bits, give it with --bit-depth.",
        "unused-keypoints": "To keep them, use --task pose, with yolo, coco or cvat as the output.",
        "extra-keypoints": "Only `keypoints` is read; join the others to it if they are wanted.",
        "nothing-predicted": "The model is taken to have found nothing in them. If it was not run"
        " on them, use --unpredicted skip.",
        "unused-predictions": "The image seems to be one that was left out of the dataset.",
        "depth-reduced": "To keep depth and alpha, use --image-format png.",
    },
}
SEVERITY = {code: severity for severity, codes in _CODES.items() for code in codes}
REMEDY = {code: remedy for codes in _CODES.values() for code, remedy in codes.items()}


class LabelledBox(NamedTuple):
    """An object that a finding is about."""

    name: str  # of its class
    box: tuple[float, float, float, float]  # x1, y1, x2, y2

    def __str__(self) -> str:
        edges = ", ".join(f"{edge:.6g}" for edge in self.box)
        return f"{self.name!r} at ({edges})"


class Finding(NamedTuple):
    """One thing that is wrong with a file, or worth knowing about it."""

    code: str
    file: str
    message: str
    line: int = 0  # 0 where the file has no lines to speak of
    image: str = ""  # the picture concerned, where that is not `file`
    objects: tuple[LabelledBox, ...] = ()  # for the report to mark in that picture

    @property
    def severity(self) -> str:
        return SEVERITY[self.code]

    def __str__(self) -> str:
        place = short_path(self.file) + (f":{self.line}" if self.line else "")
        return f"{place}: {self.message}" if place else self.message

    def as_json(self) -> dict[str, Any]:
        return {
            "code": self.code,
            "severity": self.severity,
            "file": self.file or None,
            "line": self.line or None,
            "message": self.message,
            "remedy": REMEDY[self.code],
        }


class DatasetError(YoloprepError):
    """The input has faults that stop the job. `findings` names every one."""

    def __init__(self, message: str, findings: list[Finding]) -> None:
        super().__init__(message, findings)
        self.findings = findings

    def __str__(self) -> str:
        return str(self.args[0])


@dataclass
class Ledger:
    """Findings, and object counts such that `read` = objects kept + objects `dropped`."""

    findings: list[Finding] = field(default_factory=list)
    read: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    images_dropped: Counter[str] = field(default_factory=Counter)
    # Images that show an object which no label can carry, and so are never backgrounds. Each is
    # a label file and the image's name in it, or "" where the file describes only one image.
    incomplete: set[tuple[str, str]] = field(default_factory=set)

    def report(self, code: str, file: str, message: str, line: int = 0, image: str = "") -> None:
        self.findings.append(Finding(code, file, message, line, image))

    def drop(self, reason: str, count: SupportsInt) -> None:
        """Count objects that are left out for this reason."""
        if count:
            self.dropped[reason] += int(count)

    def absorb(self, other: Ledger) -> None:
        """Add another ledger's findings and counts to this one."""
        self.findings += other.findings
        self.read += other.read
        self.dropped.update(other.dropped)
        self.images_dropped.update(other.images_dropped)
        self.incomplete |= other.incomplete


def failing(findings: Iterable[Finding], *, strict: bool, skip_bad: bool) -> list[Finding]:
    """Return the findings that stop a job under --strict and --skip-bad."""
    fatal = []
    if not skip_bad:
        fatal.append("error")
    if strict:
        fatal += ["warning", "repair"]
    return [finding for finding in findings if finding.severity in fatal]


def enforce(findings: list[Finding], *, strict: bool, skip_bad: bool) -> None:
    """Raise DatasetError if any of the findings stops the job."""
    fatal = failing(findings, strict=strict, skip_bad=skip_bad)
    if not fatal:
        return
    has_errors = any(finding.severity == "error" for finding in fatal)
    advice = "--skip-bad goes on without the bad files" if has_errors else "--strict is on"
    raise DatasetError(f"{counted(len(fatal), 'fault')} in the input; {advice}", findings)


def by_code(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    """Group findings by their code, the gravest first."""
    groups: dict[str, list[Finding]] = {code: [] for code in SEVERITY}
    for finding in findings:
        groups[finding.code].append(finding)
    return {code: group for code, group in groups.items() if group}


def short_path(path: str) -> str:
    """Return the path relative to the working folder, if it lies within it."""
    return path.removeprefix(os.path.join(os.getcwd(), ""))


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, such as "1 image" or "1,200 images"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
