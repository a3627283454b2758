import numpy as np

from convertkit.detail.shrinking import Cones, folded, round_together
from convertkit.maths import harmonics
from tests.support.clouds import random_cloud

RNG = np.random.default_rng(0)
DIRECTIONS = RNG.normal(0, 0.2, (2000, 3)) + np.array([0.6, 0, 0.8])
DIRECTIONS /= np.linalg.norm(DIRECTIONS, axis=1, keepdims=True)
BASIS, BEARINGS = harmonics.basis(DIRECTIONS, 3), np.tile(DIRECTIONS.mean(0), (200, 1))


def test_dropped_bands_leave_their_mean_in_the_base_colour():
    cloud = random_cloud(200, 3)
    plain = folded(cloud, cloud.sh_rest[:, :, :0], BEARINGS.astype(np.float32))
    lost = cloud.sh_rest @ BASIS.mean(0)
    assert np.abs(plain.colors - cloud.colors - lost).max() < 0.03 * np.abs(lost).max()


def test_coefficients_make_up_for_each_others_rounding():
    values, step = RNG.normal(0, 0.2, (200, 3, 15)).astype(np.float32), 1 / 8
    [covariance] = Cones.of(BEARINGS, 3).covariances
    shaped = round_together(values, np.tile(covariance, (200, 1, 1)), step, 1e-9, 0.04)
    assert (shaped / step == np.rint(shaped / step)).all()
    nearest = np.rint(values / step) * step
    errors = [((each - values) @ BASIS.T).var(2).mean() for each in (shaped, nearest)]
    assert errors[0] < errors[1] / 3
