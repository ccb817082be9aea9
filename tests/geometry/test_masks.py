"""Masks, against pycocotools and shapely."""

import numpy as np
import shapely
from hypothesis import given
from pycocotools import mask
from random_shapes import generators, random_ring

from yoloprep.geometry import masks


def random_mask(rng):
    return (rng.random(rng.integers(3, 30, 2)) < rng.uniform(0.3, 0.9)).astype(np.uint8)


@given(generators)
def test_the_runs_of_pycocotools_decode(rng):
    pixels = random_mask(rng).repeat(rng.integers(1, 60), axis=0)
    rle = mask.encode(np.asfortranarray(pixels))
    assert (masks.decode({**rle, "counts": rle["counts"].decode()}) == pixels).all()


@given(generators)
def test_tracing_loses_no_pixel(rng):
    pixels = random_mask(rng)
    pixels[0, 0] = 1
    height, width = pixels.shape
    assert (masks.fill(masks.trace(pixels, 5, 7), 5, 7, 5 + width, 7 + height) == pixels).all()
    rle = masks.encode(masks.trace(pixels), width, height)
    assert (mask.decode(rle) == pixels).all()


@given(generators)
def test_filling_takes_the_pixels_whose_centres_are_inside(rng):
    ring = random_ring(rng)
    y, x = np.mgrid[30:90, 20:70] + 0.5
    expected = shapely.contains_xy(shapely.Polygon(ring), x, y)
    assert (masks.fill([ring], 20, 30, 70, 90) == expected).all()
