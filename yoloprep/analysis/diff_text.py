"""Differences in words, for the terminal and the page."""

from typing import Any


def describe_image(kind: str, entry: dict[str, Any]) -> str:
    """Say what happened to an image, in words that follow its name."""
    old = entry.get("old", entry)
    match kind:
        case "added":
            return f"added to {entry['split']}"
        case "removed":
            return f"removed from {entry['split']}"
        case "renamed":
            return f"renamed from {old['image']}"
        case "moved":
            return f"moved from {old['split']} to {entry['split']}"
        case _ if old["size"] != entry["size"]:
            return "resized from {}×{} to {}×{}".format(*old["size"], *entry["size"])
        case _:
            return "the file has other content"


def describe_object(kind: str, entry: dict[str, Any]) -> str:
    """Say what happened to an object, in words that follow the name of its image."""
    name = entry["class"]
    old = entry.get("old", entry)
    match kind:
        case "relabelled":
            return f"{old['class']} at {_box(entry)} is now {name}"
        case "flagged":
            return f"{name} at {_box(entry)} was {_flags(old)}, and is now {_flags(entry)}"
        case "moved" if _box(old) == _box(entry):
            return f"{name} at {_box(entry)} has another outline or other keypoints"
        case "moved":
            return f"{name} moved from {_box(old)} to {_box(entry)}"
        case _:
            return f"{name} {kind} at {_box(entry)}"


def describe_class(kind: str, entry: dict[str, Any]) -> str:
    """Say what happened to a class, in words that follow its name."""
    if kind == "renumbered":
        return f"id {entry['old']['id']} is now {entry['id']}"
    return f"{kind}, with id {entry['id']}"


def describe_not_compared(details: list[str]) -> str:
    """Say which details were left out of the comparison."""
    return f"Not compared, because only one dataset has them: {', '.join(details)}."


def _flags(entry: dict[str, Any]) -> str:
    if not entry["flags"]:
        return "unmarked"
    return "marked " + " and ".join(entry["flags"])


def _box(entry: dict[str, Any]) -> str:
    return "({:.0f}, {:.0f}, {:.0f}, {:.0f})".format(*entry["box"])
