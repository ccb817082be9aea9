"""The roles that a table's columns can have, and the option that assigns them."""

from yoloprep.core.errors import UsageError, suggestion

ROLES = (
    *("image", "class", "width", "height", "split"),
    *("xmin", "ymin", "xmax", "ymax", "cx", "cy", "w", "h", "xywh", "xyxy", "cxcywh"),
    *("score", "difficult", "truncated", "crowd"),
)


def parse_columns(option: str | None) -> dict[str, str | int]:
    """Return the heading, or the position from 0, that --columns gives each role.

    An item is `role=Heading`, or a bare role for the column at its own position, or `-` for none.
    """
    columns: dict[str, str | int] = {}
    for position, item in enumerate((option or "").split(",")):
        role, equals, heading = item.partition("=")
        role = role.strip().lower()
        if role in ("", "-"):
            continue
        if role not in ROLES:
            raise UsageError(f"--columns has no role {role!r}; {suggestion(role, ROLES)}")
        if role in columns:
            raise UsageError(f"--columns gives {role} twice")
        columns[role] = heading.strip() if equals else position
    return columns
