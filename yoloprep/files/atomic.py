"""Small JSON files that are either whole or absent, whenever the process is killed."""

import json
import os
from typing import Any


def write_json(path: str, value: object) -> None:
    """Write the file under another name, and then rename it."""
    partial = f"{path}.part"
    with open(partial, "w", encoding="ascii") as file:
        file.write(json.dumps(value))
    os.replace(partial, path)


def read_json(path: str) -> Any:
    """Return the value that `write_json` saved."""
    with open(path, "rb") as file:
        return json.load(file)
