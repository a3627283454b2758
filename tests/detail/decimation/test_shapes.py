import numpy as np

from convertkit.detail.decimation.shapes import fill_shapes
from convertkit.detail.decimation.stage import Stage
from tests.support.clouds import random_cloud, with_value


def test_a_covariance_gives_back_its_shape():
    cloud = with_value(
        with_value(random_cloud(), "log_scales", 0, -2), "rotations", 1, [1, 0, 0, 0]
    )
    stage, rows = Stage(np.ones(3, "f4"), np.float32(4), False, 1), np.arange(300)
    fill_shapes(stage.bodies(cloud), shapes := np.empty((300, 9), np.float32))
    result = cloud.replace(**stage.reshaped(cloud[::-1], rows, rows, shapes, cloud.alphas))
    sizes = np.linalg.norm(cloud.covariances, axis=(1, 2), keepdims=True)
    np.testing.assert_allclose(result.covariances / sizes, cloud.covariances / sizes, atol=1e-5)
    np.testing.assert_array_equal(result.log_scales[:, 2], result.log_scales.min(1))
    np.testing.assert_allclose(result.positions, cloud.positions, atol=1e-5)
    np.testing.assert_allclose(result.alphas, cloud.alphas, atol=1e-4)
