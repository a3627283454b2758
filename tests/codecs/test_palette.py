import numpy as np
import pytest

from convertkit.codecs import palette as module
from convertkit.codecs.palette import fit_palette


def errors(points, palette):
    return np.square(points - palette.entries[palette.labels]).sum(1)


@pytest.mark.parametrize("uneven", [False, True])
def test_uneven_weights_do_not_overspend_the_error(uneven):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(3000, 9)).astype(np.float32)
    weights = np.exp(rng.normal(0, 4, 3000)).astype(np.float32)
    palette = fit_palette(points, weights, 3000, 0.02, uneven=uneven)
    assert 0.01 < np.average(errors(points, palette), weights=weights) < 0.021


def test_an_entry_must_save_its_price():
    points = np.array([[0], [1], [10], [14]], np.float32)  # The pairs cost 0.5 and 8 to merge.
    sizes = [len(fit_palette(points, np.ones(4), 4, price=each).entries) for each in (0.4, 1, 9)]
    assert sizes == [4, 3, 2]


@pytest.mark.parametrize("most", [40, 1200])
def test_a_sample_of_the_points_finds_the_rare_ones(most, monkeypatch):
    monkeypatch.setattr(module, "_LEAST_SEEDS", 1000)
    rng = np.random.default_rng(0)
    points = rng.normal(0, 0.01, (9000, 24)).astype(np.float32)
    points[::450] += rng.normal(size=(20, 24))
    weights = rng.uniform(0.5, 2, 9000).astype(np.float32)
    palette = fit_palette(points, weights, most, fast=True)
    assert 0.9 * most < len(palette.entries) <= most
    assert errors(points, palette).max() < 0.01
    np.testing.assert_allclose(palette.weights, np.bincount(palette.labels, weights), 1e-4)


@pytest.mark.parametrize("odd", [0, 1e38])
def test_equal_and_wild_points_end_in_a_palette(odd, monkeypatch):
    monkeypatch.setattr(module, "_LEAST_SEEDS", 1000)
    points = np.zeros((5000, 9), np.float32)
    points[:2] = [[odd], [-odd]]
    palette = fit_palette(points, np.ones(5000), 600)
    assert len(palette.entries) <= 600
    assert not palette.entries[palette.labels[2:]].any()
