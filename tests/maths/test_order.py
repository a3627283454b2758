import numpy as np
import pytest

from convertkit.maths.order import bounds, morton_order
from convertkit.runtime.parallel import using_threads


def test_morton_order_puts_x_in_the_lowest_bit_and_is_stable():
    corners = np.array([[x, y, z] for x in (0, 1) for y in (0, 1) for z in (0, 1)] * 2, "f4")
    assert morton_order(corners).tolist() == [0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15]


def test_an_outlier_does_not_spoil_the_order():
    points = np.random.default_rng(0).random((2000, 3), "f4")
    points[0] = 1e7
    steps = np.linalg.norm(np.diff(points[morton_order(points)], axis=0), axis=1)
    assert np.median(steps) < 0.12


def test_the_order_is_the_same_when_threads_share_the_sort():
    points = np.random.default_rng(0).standard_cauchy((300_000, 3)).astype("f4")
    with using_threads(1):
        alone = morton_order(points)
    with using_threads(4):
        assert np.array_equal(morton_order(points), alone)
    assert np.array_equal(np.sort(alone), np.arange(len(points)))


@pytest.mark.parametrize("spoilt", [None, np.nan, -np.inf])
def test_bounds_are_those_of_the_finite_values(spoilt):
    points = np.random.default_rng(0).random((1000, 3), "f4")
    points[[3, 999], [0, 2]] = -5, 7
    expected = points.min(0), points.max(0)
    if spoilt is not None:
        points[500] = spoilt
    assert np.array_equal(bounds(points), expected)
