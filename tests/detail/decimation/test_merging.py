import numpy as np
import pytest

import convertkit
from convertkit.detail import decimate
from convertkit.detail.decimation.merging import Merger
from convertkit.detail.decimation.stage import Stage, spacing
from convertkit.detail.decimation.survey import guess
from convertkit.detail.decimation.tints import tint_basis
from tests.support.clouds import assert_identical, random_cloud
from tests.support.surfaces import dots, joined, wall


def opacity_for(cover):
    """Viewers draw nothing under 1/255, so a splat of opacity α covers only α² / (α + 1/255)."""
    return max(np.roots([1, -cover, -cover / 255]))


def test_a_merged_splat_has_the_moments_of_its_parts():
    alphas = [opacity_for(0.01), opacity_for(0.03)]
    pair = dots([[-0.03, 0, 0], [0.01, 0, 0]], 0.1, alpha=alphas, color=[[0.2] * 3, [0.6] * 3])
    sh_rest = np.multiply.outer([0.4, 0], np.ones((3, 3)))
    merged = decimate(pair.replace(sh_rest=sh_rest, extras={"label": [7, 8]}), 1, effort="merge")
    np.testing.assert_allclose(merged.positions, 0, atol=1e-4)
    np.testing.assert_allclose(merged.covariances[0], np.diag([0.0103, 0.01, 0.01]), atol=1e-5)
    np.testing.assert_allclose(merged.colors, 0.5, atol=1e-3)
    np.testing.assert_allclose(merged.sh_rest, 0.1, atol=1e-3)
    assert merged.alphas[0] == pytest.approx(opacity_for(0.04), rel=0.02)
    assert merged.extras["label"].tolist() == [8]


def test_twins_merge_first_and_the_rest_keep_their_bits():
    cloud = random_cloud(opacity_logits=np.zeros(300), log_scales=np.full((300, 3), -2))
    result = decimate(joined(cloud, cloud[-5:]), 300, effort="merge")
    assert_identical(result[:295], cloud[:295])
    assert (result.alphas[295:] > 0.8).all()


def error_of(cloud, count):
    stage = Stage.of(cloud, False)
    bodies = stage.bodies(cloud)
    merger = Merger.on_stage(cloud, bodies, stage, guess(bodies), tint_basis(cloud))
    return merger.to_detail(count, spacing(count)).error


def test_the_error_grows_with_the_cut_and_is_in_scene_units():
    sheet = wall(2, 0)
    errors = [error_of(sheet, n) for n in (1600, 800, 200, 50)]
    # 50 splats share an area of 8, so each stands for a square 0.4 wide.
    assert 0 < errors[0] < errors[1] < errors[2] < 0.2 < errors[3] < 0.5
    larger = convertkit.edit(sheet, ("scale", 1024))
    assert error_of(larger, 50) == pytest.approx(1024 * errors[3], rel=0.2)


def test_a_far_outlier_does_not_spoil_the_search_for_neighbours():
    sheet = wall(2, 0)[np.random.default_rng(0).permutation(3200)]
    assert error_of(joined(sheet, dots([[1e5, 0, 0]], 1e-3)), 801) < 1.2 * error_of(sheet, 800)
