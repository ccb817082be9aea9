"""Tables of plain text."""

from yoloprep.cli.tables import format_table


def test_columns_line_up_on_a_terminal():
    accented = "cafe\N{COMBINING ACUTE ACCENT}"
    table = format_table([("horses", 1000), ("猫", 2), (accented, 30)])
    assert table.splitlines() == ["horses  1,000", "猫          2", f"{accented}       30"]
