"""Matching boxes, against a slow plain reference."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask

from yoloprep.geometry import matching


def scattered(rng, count):
    """Whole-pixel boxes on three images, so that overlaps and ties are common."""
    xywh = np.hstack([rng.integers(-5, 12, (count, 2)), rng.integers(1, 15, (count, 2))])
    box = np.hstack([xywh[:, :2], xywh[:, :2] + xywh[:, 2:]])
    return rng.integers(0, 3, count), box.astype(float), xywh.astype(float)


@given(
    seed=st.integers(0, 999),
    counts=st.tuples(st.integers(1, 80), st.integers(1, 80)),
    least=st.sampled_from([0.05, 0.25, 0.5, 1]),
    at_once=st.sampled_from([1, 7, 10_000]),
)
def test_matching_agrees_with_a_greedy_loop_over_all_pairs(seed, counts, least, at_once):
    rng = np.random.default_rng(seed)
    first_image, first_box, first_xywh = scattered(rng, counts[0])
    second_image, second_box, second_xywh = scattered(rng, counts[1])
    second_image -= 1
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(matching, "_PAIRS_AT_ONCE", at_once)
        pairs = matching.overlapping(first_image, first_box, second_image, second_box, least)

    iou = mask.iou(first_xywh, second_xywh, [0] * counts[1])
    expected = np.argwhere((iou >= least) & (first_image[:, None] == second_image))
    assert sorted(map(list, zip(pairs.first, pairs.second, strict=True))) == expected.tolist()
    assert pairs.iou == pytest.approx(iou[pairs.first, pairs.second])

    kept = []
    for row in sorted(range(len(pairs.iou)), key=lambda row: -pairs.iou[row]):
        if (
            pairs.first[row] not in pairs.first[kept]
            and pairs.second[row] not in pairs.second[kept]
        ):
            kept.append(row)
    assert matching.one_to_one(pairs, pairs.iou).tolist() == sorted(kept)


@pytest.mark.parametrize("counts", [(0, 0), (0, 3), (3, 0)])
def test_a_side_without_boxes_gives_no_pair(counts):
    first, second = (scattered(np.random.default_rng(0), count)[:2] for count in counts)
    pairs = matching.overlapping(*first, *second, 0.5)
    assert len(pairs.iou) == len(matching.one_to_one(pairs, pairs.iou)) == 0
