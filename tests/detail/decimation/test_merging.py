import numpy as np
import pytest

from convertkit.detail import decimate
from tests.support.clouds import assert_identical, random_cloud
from tests.support.surfaces import dots, joined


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
