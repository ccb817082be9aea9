"""Tables of plain text."""

from collections.abc import Sequence

lazy import wcwidth


def format_table(rows: Sequence[Sequence[object]]) -> str:
    """Align the first column to the left, and the others to the right."""
    cells = [[_format_cell(value) for value in row] for row in rows]
    widths = [max(map(_display_width, column)) for column in zip(*cells, strict=True)]
    lines = []
    for row in cells:
        padded = []
        for column, cell in enumerate(row):
            padding = " " * (widths[column] - _display_width(cell))
            padded.append(cell + padding if column == 0 else padding + cell)
        lines.append("  ".join(padded).rstrip())
    return "\n".join(lines)


def _format_cell(value: object) -> str:
    return f"{value:,}" if isinstance(value, int) else str(value)


def _display_width(text: str) -> int:
    """Count the columns that text takes on a terminal."""
    if text.isascii():
        return len(text)
    return wcwidth.width(text)
