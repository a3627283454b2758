import numpy as np
import pytest

from convertkit.codecs import neighbor_kernels, neighbors
from convertkit.codecs.neighbors import Space

RNG = np.random.default_rng(0)


@pytest.mark.parametrize(("count", "centers", "size"), [(7, 1, 9), (203, 37, 45), (50, 32, 16)])
def test_a_search_in_all_dimensions_is_exact(count, centers, size):
    values = RNG.normal(size=(count, 1, size)).astype(np.float32)
    weights, space = RNG.uniform(1, 2, count).astype(np.float32), Space.fit(values, size, RNG)
    rows, offered = np.arange(count), RNG.permutation(count)[:centers]
    entries = space.centers(neighbors.table_of(values, rows))
    labels, sums = np.zeros(count, np.uint32), np.zeros((centers, len(space.basis)), np.float32)
    neighbor_kernels.assign(
        values, rows, weights, space.basis, size, *entries, offered, labels, sums
    )
    nearest = ((values - values[offered, 0]) ** 2).sum(2).argmin(1)
    assert np.array_equal(labels, offered[nearest])
    shares = (nearest == np.arange(centers)[:, None]) * weights
    np.testing.assert_allclose(sums[:, :size], shares @ values[:, 0], atol=1e-4)
    np.testing.assert_allclose(sums[:, -1], shares.sum(1), 1e-5)


def test_points_with_gaps_are_located_as_those_without():
    spaced = RNG.normal(size=(300, 20, 3)).astype(np.float32).transpose(0, 2, 1)
    values = spaced.reshape(300, 1, 60).copy()
    space = Space.fit(values, 12, RNG)
    pivots = neighbors.fit_pivots(values, 20, space, RNG)
    cells, distances = neighbors.locate(spaced, pivots, space)
    assert np.array_equal(cells, neighbors.locate(values, pivots, space)[0])
    gaps = values[:, 0] - pivots.table[cells, :60]
    np.testing.assert_allclose(distances, (gaps**2).sum(1), 1e-5, 1e-6)
