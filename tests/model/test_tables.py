"""Columns that hold one value for every object behave as ordinary ones do."""

import pickle

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import yoloprep
from yoloprep.model.tables import Objects

TRACKS = st.integers(0, 3) | st.lists(st.integers(0, 9), max_size=3)  # a count states no tracks


def objects_with(tracks):
    if isinstance(tracks, int):
        return Objects.of(tracks)
    return Objects.of(len(tracks), track=np.array(tracks, np.int64))


@given(st.lists(TRACKS, min_size=1, max_size=4), st.data())
def test_joining_taking_and_pickling_keep_every_value(parts, data):
    expected = [track for part in parts for track in (part if type(part) is list else [-1] * part)]
    rows = data.draw(st.lists(st.sampled_from(range(len(expected))))) if expected else []
    joined = Objects.concat([objects_with(part) for part in parts])
    objects = pickle.loads(pickle.dumps(joined.take(np.array(rows, int))))
    assert objects.track.tolist() == [expected[row] for row in rows]
    assert objects.mask.tolist() == [None] * len(rows)
    assert {len(values) for values in objects.columns().values()} == {len(rows)}


def test_a_user_can_change_one_row_of_what_was_read(sample):
    objects = yoloprep.read(f"{sample}/voc")[0].objects
    objects.crowd[1] = True
    assert np.flatnonzero(objects.crowd).tolist() == [1]
