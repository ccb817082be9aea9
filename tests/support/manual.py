"""Runs the commands in the manual."""

import os
import re
import subprocess
import sys
from pathlib import Path

import files

ROOT = Path(__file__).parents[2]


def follow(page, heading="", **variables):
    """Runs the blocks of a page or a section in turn; returns the Python blocks' names."""
    text, names = (ROOT / page).read_text(), {}
    if heading:
        text = text.split(f"## {heading}\n")[1].split("\n## ")[0]
    variables["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    blocks = re.findall(r"```(sh|python)\n(.*?)```", text, re.S)
    assert blocks
    for language, code in blocks:
        if module := re.match(r"# (\w+\.py)\n", code):
            files.write(module[1], code)
        elif language == "python":
            exec(code, names)
        elif "yoloprep" in code:  # without the installing, which is how the tests got here
            script = code.rpartition("pip install . &&")[2]
            subprocess.run(["bash", "-ec", script], env=os.environ | variables, check=True)
    return names
