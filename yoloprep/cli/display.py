"""How much the running command prints, and how it shortens paths."""

import os
import re
from collections.abc import Iterable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field

from yoloprep.core.findings import short_path


@dataclass
class Display:
    verbose: bool = False
    folders: list[str] = field(default_factory=list)  # that paths are shown relative to
    arguments: Sequence[str] = ()  # of the command, as they were typed

    def add_sources(self, arguments: Iterable[str]) -> None:
        """Show paths relative to the source. Among several, each path keeps its source's name."""
        paths = [os.path.abspath(argument) for argument in arguments if argument != "-"]
        if len(paths) == 1:
            self.folders += paths
        self.folders += map(os.path.dirname, paths)

    def shortened(self, text: str) -> str:
        """Remove the folders from the start of each path in a text."""
        prefixes = [os.path.join(folder, "") for folder in self.folders if folder != os.sep]
        forms = [form for prefix in prefixes for form in (prefix, short_path(prefix)) if form]
        if not forms:
            return text
        any_form = "|".join(map(re.escape, sorted(forms, key=len, reverse=True)))
        return re.sub(rf"(?<![^\s(])(?:{any_form})", "", text)

    def as_typed(self, text: str) -> str:
        """Write each absolute path in a text as it was typed, or else from the working folder."""
        words = [
            word.partition("=")[2] if word.startswith("-") else word for word in self.arguments
        ]
        typed = {os.path.abspath(word): os.path.normpath(word) for word in words if word}
        paths = [re.escape(path) + r"(?![\w-])" for path in sorted(typed, key=len, reverse=True)]
        any_path = "|".join([*paths, re.escape(os.path.join(os.getcwd(), ""))])
        return re.sub(rf"(?<![^\s(])(?:{any_path})", lambda path: typed.get(path[0], ""), text)


display: ContextVar[Display] = ContextVar("display")
