"""How much the running command prints, and how it shortens paths."""

import os
import re
from collections.abc import Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field

from yoloprep.core.findings import short_path


@dataclass
class Display:
    verbose: bool = False
    folders: list[str] = field(default_factory=list)  # that paths are shown relative to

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


display: ContextVar[Display] = ContextVar("display")
