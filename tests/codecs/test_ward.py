import numpy as np
import pytest

from convertkit.codecs import neighbors, ward
from convertkit.codecs.neighbors import Space


def plain_ward(points, weights):
    """The cost of each merge, always of the cheapest pair."""
    points, weights, costs = points.astype(float), weights.astype(float), []
    while len(points) > 1:
        added = ((points[:, None] - points) ** 2).sum(2) / (1 / weights[:, None] + 1 / weights)
        np.fill_diagonal(added, np.inf)
        pair = list(np.unravel_index(added.argmin(), added.shape))
        costs.append(added.min())
        points[pair[0]] = np.average(points[pair], 0, weights[pair])
        weights[pair[0]] = weights[pair].sum()
        points, weights = np.delete(points, pair[1], 0), np.delete(weights, pair[1])
    return costs


@pytest.mark.parametrize("count", [2, 45])
def test_merges_in_a_cell_follow_wards_rule(count):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(count, 1, 24)).astype(np.float32)
    weights = np.exp(rng.normal(0, 2, count)).astype(np.float32)
    table, space = neighbors.table_of(values, np.arange(count)), Space.fit(values, 12, rng)
    _, costs = ward.cheapest_merges(table, weights, np.inf, space, 64, rng)
    np.testing.assert_allclose(np.sort(costs), [*plain_ward(values[:, 0], weights), np.inf], 1e-3)
