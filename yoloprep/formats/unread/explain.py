"""Say that a file is of a kind that was not read, where it would be called absent or broken."""

from yoloprep.core.errors import UsageError
from yoloprep.core.findings import Finding
from yoloprep.files.images import SUFFIXES
from yoloprep.files.paths import folder_of
from yoloprep.formats.reader import Reader
from yoloprep.formats.unread.candidates import mask_files, may_hold_labels
from yoloprep.formats.unread.label_kinds import MASKS, kind_of_file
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
    if masks := mask_files(source):
        raise UsageError(f"{folder_of(masks[0])} holds {MASKS.refusal}")


def explain_faults(source: Source, reader: Reader, first: int) -> None:
    """Replace the findings, from index `first`, that fault a file for being of another kind."""
    findings = source.ledger.findings
    faulted = (each.file for each in findings[first:] if each.code in ("broken-file", "bad-row"))
    foreign = {}
    for file in dict.fromkeys(faulted):
        if file.lower().endswith(_DESCRIPTION_SUFFIXES):
            continue
        kind = kind_of_file(file, source.options.encoding)
        if kind and kind.format != reader.name:
            foreign[file] = kind
    findings[first:] = [each for each in findings[first:] if each.file not in foreign]
    for file, kind in foreign.items():
        findings.append(Finding("unread-labels", file, f"holds {kind.refusal}"))
