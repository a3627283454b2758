import numpy as np

from convertkit.codecs.palette import fit_palette

RNG = np.random.default_rng(0)


def test_each_point_finds_the_nearest_of_its_choices(renderer, device, monkeypatch):
    monkeypatch.setattr(device, "largest", 100 * 4 * 32)  # A dispatch then ends inside a run.
    points, centers = (RNG.normal(size=(count, 32)).astype(np.float32) for count in (230, 90))
    centers[7] = centers[3]
    runs = [(1, np.array([5])), (150, np.arange(90)), (79, RNG.permutation(90)[:65])]
    found, costs = renderer.nearest(points, centers, runs)
    start = 0
    for count, choices in runs:
        rows, start = slice(start, start + count), start + count
        distances = ((points[rows, None] - centers[choices]) ** 2).sum(2)
        assert np.array_equal(found[rows], choices[distances.argmin(1)])
        np.testing.assert_allclose(costs[rows], distances.min(1), rtol=1e-5)


def test_a_palette_is_as_good_as_the_cpus(renderer):
    points = RNG.normal(size=(600, 3, 3)).astype(np.float32)
    weights = RNG.uniform(0.1, 1, 600).astype(np.float32)

    def error(search):
        palette = fit_palette(points, weights, 100, fast=True, search=search)
        assert len(palette.entries) <= 100
        return weights @ ((palette.entries[palette.labels] - points.reshape(600, 9)) ** 2).sum(1)

    assert error(renderer.nearest) < 1.03 * error(None)
