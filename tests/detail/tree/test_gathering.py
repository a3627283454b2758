import numpy as np
import pytest

from convertkit.detail.tree.gathering import gathered
from tests.support.clouds import assert_identical, random_cloud

CLOUD = random_cloud(extras={"label": np.arange(300)})


@pytest.mark.parametrize(
    "cloud",
    [
        CLOUD,
        CLOUD[::-2],
        CLOUD.limited_to_sh_degree(0),
        CLOUD.limited_to_sh_degree(1),
        CLOUD.replace(alphas=1.5),
    ],
    ids=["plain", "strided", "no harmonics", "gaps in a row", "above one"],
)
def test_it_takes_what_indexing_does(cloud):
    rows = np.random.default_rng(0).integers(0, len(cloud), 5000, np.uint32)
    assert_identical(gathered(cloud, rows), cloud[rows])
