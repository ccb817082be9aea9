"""The failures that reach a user as a message."""

from collections.abc import Iterable
lazy import difflib

_MOST_CHOICES = 25  # that a suggestion lists


class YoloprepError(Exception):
    """The job could not be done."""

    exit_code = 1


class UsageError(YoloprepError):
    """The request itself is wrong; the message holds the fix."""

    exit_code = 2


class NoLabelsError(UsageError):
    """A source holds labels of no known kind."""


class BadFileError(YoloprepError):
    """One input file cannot be used. Readers turn this into a finding and go on."""

    def __init__(self, code: str, message: str, line: int = 0) -> None:
        super().__init__(code, message, line)
        self.code = code
        self.message = message
        self.line = line

    def __str__(self) -> str:
        return self.message


def suggestion(word: str, known: Iterable[str]) -> str:
    """Return the end of a message about an unknown word: the nearest name, or all of them."""
    by_folded = {name.casefold(): name for name in known}
    if close := difflib.get_close_matches(word.casefold(), by_folded, n=1):
        return f"did you mean {by_folded[close[0]]!r}?"
    return f"choose from: {abridged(by_folded.values(), _MOST_CHOICES)}"


def abridged(names: Iterable[str], most: int = 8) -> str:
    """List the first few names, and count the rest."""
    names = list(names)
    if len(names) <= most + 1:  # counting one more takes as long as naming it
        return ", ".join(names)
    return f"{', '.join(names[:most])} and {len(names) - most:,} more"
