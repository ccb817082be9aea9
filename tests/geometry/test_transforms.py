"""Matrices and windows, against NumPy, shapely and Pillow."""

import numpy as np
import pytest
import shapely
from hypothesis import given
from PIL import Image, ImageOps
from random_shapes import generators, random_boxes

from yoloprep.geometry import transforms


def random_matrix(rng):
    spread = [[0.2, 0.2, 10], [0.2, 0.2, 10], [5e-4, 5e-4, 0]]
    return tuple(rng.normal(np.eye(3), spread).ravel().tolist())


@given(generators)
def test_chains_and_inverses_equal_numpy(rng):
    first, second = random_matrix(rng), random_matrix(rng)
    a, b = np.reshape([first, second], (2, 3, 3))
    assert transforms.chain(first, second) == pytest.approx((b @ a).ravel())
    assert transforms.inverse(first) == pytest.approx(np.linalg.inv(a).ravel())


@given(generators)
def test_a_clipped_window_lands_on_the_intersection(rng):
    matrix = random_matrix(rng)
    rect, source = random_boxes(rng, 2).tolist()
    window = transforms.window_of(source)
    landed = shapely.Polygon(transforms.move_points(np.array(window), matrix))
    kept = shapely.Polygon(transforms.moved(transforms.clip_polygon(rect, window, matrix), matrix))
    expected = landed & shapely.box(*rect)
    assert kept.area == pytest.approx(expected.area, abs=1e-6)
    assert (kept & expected.buffer(1e-9)).area == pytest.approx(expected.area, abs=1e-6)


@given(generators)
def test_the_area_scale_is_that_of_a_small_square(rng):
    matrix = random_matrix(rng)
    square = transforms.window_of((30, 40, 30.001, 40.001))
    area = shapely.Polygon(transforms.moved(square, matrix)).area
    assert abs(transforms.area_scale(matrix, (30, 40))) == pytest.approx(area / 1e-6, rel=1e-4)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientations_equal_those_of_pillow(orientation):
    picture = Image.new("L", (7, 5))
    picture.putpixel((2, 1), 255)
    picture.getexif()[0x0112] = orientation
    [(y, x)] = np.argwhere(np.array(ImageOps.exif_transpose(picture)))
    matrix = transforms.upright(orientation, 7, 5)
    assert transforms.moved(((2.5, 1.5),), matrix) == ((x + 0.5, y + 0.5),)
