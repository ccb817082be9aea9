"""Opens pages in a browser."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import files
import pytest


def in_browser(page, script, width=1200):
    """The value of a script, run once the page has loaded in headless Chromium."""
    if not (browser := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("there is no Chromium")
    answer = f"document.documentElement.innerText = JSON.stringify((() => {{ {script} }})())"
    probe = f"<script>addEventListener('load', () => {{ {answer} }})</script>"
    copy = files.write("probed.html", Path(page).read_text() + probe)
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync dump-dom user-data-dir=profile"
    flags += f" window-size={width},900" + " no-sandbox" * (os.geteuid() == 0)
    words = [browser, *(f"--{flag}" for flag in flags.split()), copy.absolute().as_uri()]
    printed = subprocess.run(words, capture_output=True, text=True, timeout=60).stdout
    return json.loads(re.search(r"<html[^>]*>(.*)</html>", printed, re.S)[1])
