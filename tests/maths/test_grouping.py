import numpy as np
import pytest

from convertkit.maths.grouping import grouped
from convertkit.runtime import NARROW_ROWS


def test_it_is_a_stable_sort_across_blocks():
    groups = np.random.default_rng(0).choice([0, 2, 3], NARROW_ROWS + 99).astype(np.uint16)
    order, bounds = grouped(groups, 5)
    assert np.array_equal(order, np.argsort(groups, kind="stable"))
    assert np.array_equal(np.diff(bounds), np.bincount(groups, minlength=5))


def test_a_number_past_the_count_is_refused():
    with pytest.raises(ValueError, match="below the count"):
        grouped(np.array([0, 5], np.uint16), 5)
