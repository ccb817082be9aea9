"""Say that a file is of a kind that was not read, where it would be called absent or broken."""

import msgspec

from yoloprep.core.arrays import where
from yoloprep.core.errors import BadFileError, UsageError
from yoloprep.core.findings import Finding
from yoloprep.files.images import CAMERA_RAW_SUFFIXES, SUFFIXES
from yoloprep.files.json_files import read_json
from yoloprep.files.paths import split_name, stem_of
from yoloprep.formats.reader import Reader
from yoloprep.formats.unread.candidates import may_hold_labels
from yoloprep.formats.unread.label_kinds import kind_of_file
from yoloprep.model.dataset import Dataset
from yoloprep.sources.source import Source

_DESCRIPTION_SUFFIXES = (".yaml", ".yml", ".data")


def refuse_known_kinds(source: Source) -> None:
    """Raise UsageError if a source without readable labels holds some of another kind."""
    for suffix in sorted(source.chosen.keys() - SUFFIXES):
        for path in source.samples(suffix):
            if not may_hold_labels(source, path):
                continue
            kind = kind_of_file(path, source.options.encoding)
            if kind and not kind.has_reader:
                raise UsageError(f"{path} holds {kind.refusal}")


def explain_faults(source: Source, reader: Reader, first: int) -> None:
    """Replace the findings, from index `first`, that fault a file for being of another kind."""
    findings = source.ledger.findings
    faulted = (each.file for each in findings[first:] if each.code in ("broken-file", "bad-row"))
    foreign = {}
    for file in dict.fromkeys(faulted):
        if file.lower().endswith(_DESCRIPTION_SUFFIXES):
            continue
        kind = kind_of_file(file, source.options.encoding)
        if kind and kind.format != reader.name and not _is_malformed_json(source, file):
            foreign[file] = kind
    findings[first:] = [each for each in findings[first:] if each.file not in foreign]
    for file, kind in foreign.items():
        findings.append(Finding("unread-labels", file, f"holds {kind.refusal}"))


def _is_malformed_json(source: Source, file: str) -> bool:
    """Tell whether a file would be broken for every reader."""
    if not file.lower().endswith(".json"):
        return False
    try:
        read_json(file, source.options.encoding, msgspec.Raw)
    except BadFileError:
        return True
    return False


def refuse_camera_raw(source: Source, dataset: Dataset) -> Dataset:
    """Report the labels whose image is there only as a camera's raw file, such as DNG."""
    raw_files = {
        stem_of(path): path
        for suffix in CAMERA_RAW_SUFFIXES
        for path in source.files.get(suffix, ())
    }
    if not raw_files:
        return dataset
    images = dataset.images
    usable = images.usable.copy()
    for row in where(images.path == ""):
        _, name, _ = split_name(images.stated_name[row])
        if path := raw_files.get(name) or raw_files.get(stem_of(name)):
            source.ledger.report("unsupported-image", path, "is a camera's raw image")
            usable[row] = False
    return dataset.with_images(usable=usable)
