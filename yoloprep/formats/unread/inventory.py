"""Describe a source in which no labels were recognised."""

from yoloprep.core.findings import counted
from yoloprep.files import text
from yoloprep.files.images import SUFFIXES
from yoloprep.formats import READABLE
from yoloprep.sources.source import Source

_MOST_KINDS = 4  # of files that are listed
_TEXT_SUFFIXES = (".txt", ".xml", ".json", ".jsonl", ".csv", ".tsv", ".yaml")
_QUOTED_CHARACTERS = 60


def what_was_seen(source: Source) -> str:
    """Return a few lines on the files that the source holds, and on what to do next."""
    images = sum(len(source.chosen.get(suffix, ())) for suffix in SUFFIXES)
    others = {key: paths for key, paths in source.chosen.items() if paths and key not in SUFFIXES}
    if not others:
        holds = f"It holds {counted(images, 'image')} and nothing else" if images else "It is empty"
        return (
            f"{holds}.\nIf the labels are in another folder, name that as SRC,"
            " and say where the images are with --images-dir"
        )
    # Files that could be labels come first, and then the commonest.
    suffixes = sorted(others, key=lambda key: (key not in _TEXT_SUFFIXES, -len(others[key]), key))
    lines = ["It holds:", f"  {counted(images, 'image')}"]
    lines += [f"  {_described(source, key, others[key])}" for key in suffixes[:_MOST_KINDS]]
    rest = sum(len(others[key]) for key in suffixes[_MOST_KINDS:])
    if rest:
        lines.append(f"  {counted(rest, 'other file')}")
    lines.append(f"Export the labels in a format that yoloprep reads: {', '.join(READABLE)}")
    return "\n".join(lines)


def _described(source: Source, suffix: str, paths: list[str]) -> str:
    """Count the files of one suffix, and quote the start of the first if it is text."""
    example = source.within(paths[0])
    line = example
    if len(paths) > 1:
        line = f"{len(paths):,} {suffix} files, such as {example}"
    if suffix not in _TEXT_SUFFIXES:
        return line
    start = " ".join(text.peek(paths[0], source.options.encoding).split())[:_QUOTED_CHARACTERS]
    return f"{line}, which starts with {start!r}" if start else f"{line}, which is empty"
