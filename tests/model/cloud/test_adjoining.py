import numpy as np
import pytest

from convertkit import Report
from convertkit.model.cloud import decoded_on_demand, merge_clouds
from convertkit.model.cloud.adjoining import adjoined
from tests.support.clouds import assert_identical, random_cloud

CLOUD = random_cloud(extras={"label": np.arange(300)})


@pytest.mark.parametrize("cloud", [CLOUD, CLOUD[::2], CLOUD.limited_to_sh_degree(0)])
def test_neighbouring_slices_are_joined_without_a_copy(cloud):
    whole = merge_clouds([cloud[5:20], cloud[20:21], cloud[21:90]], Report())
    assert_identical(whole, cloud[5:90])
    assert np.shares_memory(whole.positions, cloud.positions)


@pytest.mark.parametrize(
    "second",
    [
        CLOUD[21:40],
        CLOUD[20:40:2],
        CLOUD[20:40].replace(sh_dc=CLOUD.sh_dc[:20]),
        CLOUD[20:40].replace(extras={}),
        CLOUD[20:40].replace(origin=(1, 0, 0)),
        CLOUD[20:40].replace(render_mode="antialiased"),
        CLOUD[20:40].limited_to_sh_degree(1),
    ],
)
def test_any_gap_or_difference_needs_a_copy(second):
    assert adjoined([CLOUD[:20], second]) is None


def test_clouds_that_are_decoded_on_demand_are_all_merged():
    def filled_with(value):
        def decode(rows, block):
            for array in block:
                array[...] = value

        return decoded_on_demand(20_000, 0, decode)

    whole = merge_clouds([filled_with(1), filled_with(2)], Report())
    assert whole.opacity_logits.tolist() == [1] * 20_000 + [2] * 20_000
