"""Choose the reader for a source."""

from yoloprep.core.errors import UsageError
from yoloprep.formats import AUTO, READABLE, reader_for
from yoloprep.formats.reader import Reader
from yoloprep.formats.unread.explain import refuse_known_kinds
from yoloprep.sources.source import Source

_HOW_TO_STATE = "with --from (for convert, as FROM in FROM2TO)"


def reader_of(source: Source) -> Reader:
    """Return the reader of the format that the user stated, or else of the one that is detected.

    Raises UsageError, with what was looked for, if the source fits no format or several.
    """
    if source.options.source_format == AUTO:
        return _detected_reader(source)
    return _stated_reader(source)


def _all_readers() -> list[Reader]:
    """Return each reader once, though several formats may share it."""
    return list(dict.fromkeys(map(reader_for, READABLE)))


def _matching_readers(source: Source) -> list[Reader]:
    return [reader for reader in _all_readers() if reader.detect(source)]


def _stated_reader(source: Source) -> Reader:
    reader = reader_for(source.options.source_format)
    if reader.detect(source):
        return reader
    message = f"{source.name} holds no {reader.name} labels (looked for {reader.looks_for})"
    if others := _matching_readers(source):
        names = " or ".join(other.name for other in others)
        raise UsageError(f"{message}; it looks like {names}")
    if source.chosen[reader.suffix] or source.description:
        return reader  # its files may be too broken to recognise, and reading will say how
    refuse_known_kinds(source)
    raise UsageError(message)


def _detected_reader(source: Source) -> Reader:
    matching = _matching_readers(source)
    if len(matching) == 1:
        return matching[0]
    if matching:
        names = ", ".join(reader.name for reader in matching)
        raise UsageError(
            f"{source.name} holds labels in several formats ({names});"
            f" name one folder as SRC, or one format {_HOW_TO_STATE}"
        )
    refuse_known_kinds(source)
    signs = "".join(f"\n  {reader.name}: {reader.looks_for}" for reader in _all_readers())
    raise UsageError(
        f"no labels were recognised in {source.name}. Looked for:{signs}\n"
        f"Name the label folder as SRC (and --images-dir), or the format {_HOW_TO_STATE}"
    )
