"""Parse the options that name classes, such as --keep a,b and --rename old=new."""

from collections.abc import Collection

from yoloprep.core.errors import UsageError, suggestion
from yoloprep.files.text import clean_name
from yoloprep.settings.options import Names


def listed(given: Names, option: str, known: Collection[str]) -> list[str]:
    """Return the class names that an option lists. Each must be known."""
    names = items(given, known)
    require_known(names, known, option)
    return names


def pairs(given: Names, option: str, known: Collection[str]) -> dict[str, str]:
    """Return the NEW name for each OLD one, from items of the form OLD=NEW."""
    found: dict[str, str] = {}
    for item in items(given, known):
        old, _, new = map(clean_name, item.partition("="))
        if not old or not new or found.get(old, new) != new:
            raise UsageError(
                f"{option} takes OLD=NEW, such as kitten=cat, with each OLD only once, not {item!r}"
            )
        found[old] = new
    return found


def require_known(names: Collection[str], known: Collection[str], option: str) -> None:
    for name in names:
        if name not in known:
            hint = suggestion(name, sorted(known))
            raise UsageError(f"{option} {name!r} matches no class; {hint}")


def items(given: Names, known: Collection[str]) -> list[str]:
    """Split each value of a repeated option at commas, but for those in a class's name."""
    items = []
    for value in [given] if isinstance(given, str) else given:
        names_one_class = value.partition("=")[0] in known and value.count("=") < 2
        items += [value] if names_one_class else value.split(",")
    return [name for name in map(clean_name, items) if name]
