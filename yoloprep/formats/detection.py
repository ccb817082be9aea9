"""Choose the reader for a source."""

from yoloprep.core.errors import NoLabelsError, UsageError
from yoloprep.formats import AUTO, READABLE, mixed, reader_for
from yoloprep.formats.reader import Precedence, Reader
from yoloprep.formats.unread.explain import refuse_known_kinds
from yoloprep.formats.unread.inventory import what_was_seen
from yoloprep.sources.source import Source


def reader_of(source: Source) -> Reader:
    """Return the reader of the format that the user stated, or else of the one that is detected.

    Raises UsageError, with what was seen, if the source fits no format or several.
    """
    if source.options.source_format == AUTO:
        return _detected_reader(source)
    reader = _stated_reader(source)
    return mixed.reader_for_mix(source, _matching_labelimg_readers(source, reader)) or reader


def _matching_labelimg_readers(source: Source, stated: Reader) -> list[Reader]:
    """Return the readers of labelImg's formats that fit the source, if `stated` is among them."""
    if stated.name not in mixed.LABELIMG_FORMATS or not mixed.has_mixed_folder(source):
        return []
    readers = map(reader_for, mixed.LABELIMG_FORMATS)
    return [reader for reader in readers if reader.detect(source)]


def _all_readers() -> list[Reader]:
    """Return each reader once, though several formats may share it."""
    return list(dict.fromkeys(map(reader_for, READABLE)))


def _matching_readers(source: Source) -> list[Reader]:
    """Return the readers of the greatest precedence that fit the source."""
    readers = _all_readers()
    for precedence in reversed(Precedence):
        peers = (reader for reader in readers if reader.precedence == precedence)
        if matching := [reader for reader in peers if reader.detect(source)]:
            return matching
    return []


def _stated_reader(source: Source) -> Reader:
    reader = reader_for(source.options.source_format)
    if reader.detect(source):
        return reader
    message = f"{source.name} holds no {reader.name} labels (looked for {reader.looks_for})"
    if others := _matching_readers(source):
        names = " or ".join(other.name for other in others)
        raise UsageError(f"{message}; it looks like {names}, so use --from {others[0].name}")
    if source.chosen[reader.suffix] or source.description:
        return reader  # its files may be too broken to recognise, and reading will say how
    refuse_known_kinds(source)
    raise UsageError(f"{message}. {what_was_seen(source)}")


def _detected_reader(source: Source) -> Reader:
    matching = _matching_readers(source)
    if matching and all(reader.name in mixed.LABELIMG_FORMATS for reader in matching):
        labelimg = _matching_labelimg_readers(source, matching[0])
        if reader := mixed.reader_for_mix(source, labelimg):
            return reader
    if len(matching) == 1:
        return matching[0]
    if matching:
        names = ", ".join(reader.name for reader in matching)
        raise UsageError(
            f"{source.name} holds labels in several formats ({names});"
            f" name one folder as SRC, or add --from {matching[0].name} to choose a format"
        )
    refuse_known_kinds(source)
    raise NoLabelsError(f"no labels were recognised in {source.name}. {what_was_seen(source)}")
