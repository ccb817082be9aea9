"""Previews and reports replace only their own files."""

import files
import pytest
from running import fails


@pytest.mark.parametrize("command", ["preview in -o in/a.jpg", "report in -o mine.html"])
def test_a_users_file_is_not_drawn_over(command):
    files.voc("in", {"a.jpg": []})
    files.write("mine.html", "mine")
    before = files.contents(".")
    fails(command, 2)
    assert files.contents(".") == before
