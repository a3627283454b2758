from pathlib import Path

import numpy as np

import convertkit
from convertkit.testing import CloudConformance, Tolerances, random_cloud


class TestTsv(CloudConformance):
    format = "tsv"
    example = Path(__file__).with_name("example.tsv")


class TestShortTsv(CloudConformance):
    format = "tsv"
    options = {"tsv_digits": 4}
    tolerances = Tolerances(
        position=9e-4, scale=5e-4, rotation=0.06, opacity=2e-4, color=2e-4, sh=5.1e-5
    )


def test_full_sepia_is_brown_from_every_side():
    cloud = random_cloud()
    toned = convertkit.edit(cloud, ("sepia", 1))
    for direction in ([0.6, 0, 0.8], [0, -1, 0]):
        luma = cloud.colors_along(direction) @ [0.2126, 0.7152, 0.0722]
        brown = np.outer(luma, [1.15, 1, 0.75])
        np.testing.assert_allclose(toned.colors_along(direction), brown, atol=1e-6)
