"""The seeded shuffle."""

from yoloprep.core.seeds import shuffled

NAMES = [f"{number}.jpg" for number in range(20)]


def test_the_seed_decides_the_order():
    order = shuffled(range(20), 0, NAMES)
    assert sorted(order) == list(range(20))
    assert order == shuffled(reversed(range(20)), 0, NAMES)
    assert order != shuffled(range(20), 1, NAMES)


def test_removing_rows_leaves_the_others_in_order():
    later = [NAMES[row] for row in shuffled(range(20), 0, NAMES) if row >= 5]
    assert [NAMES[5:][row] for row in shuffled(range(15), 0, NAMES[5:])] == later
