import dataclasses
import pickle

import numpy as np
import pytest

from convertkit import GaussianCloud
from convertkit.model.cloud.deferred import Block, decoded_on_demand, fill_block
from tests.support.clouds import random_cloud

COUNT = 20_000
SOURCE = random_cloud(COUNT, 2)


@pytest.fixture
def decoded():
    """The number of rows in each call of the decoder."""
    return []


@pytest.fixture
def cloud(decoded):
    def decode(rows, block):
        decoded.append(rows.stop - rows.start)
        source = SOURCE[rows].replace(sh_rest=SOURCE.sh_rest[rows, :, : block.sh_rest.shape[2]])
        for name, array in block._asdict().items():
            array[...] = getattr(source, name)

    return decoded_on_demand(COUNT, 2, decode, all_valid=True, extras={"id": np.arange(COUNT)})


def same(left, right):
    return all(np.array_equal(getattr(left, name), getattr(right, name)) for name in Block._fields)


def test_what_a_writer_does_decodes_only_its_own_rows(cloud, decoded):
    fitted = cloud.limited_to_sh_degree(1).replace(comments=("a",))
    assert fitted.valid().all()
    assert fitted.describe()["sh_degree"] == 1
    block = fitted[-30:-10]
    assert decoded == [20]
    assert same(block, SOURCE.limited_to_sh_degree(1)[-30:-10])
    assert (block.comments, block.extras["id"][0]) == (("a",), COUNT - 30)


@pytest.mark.parametrize(
    "use",
    [
        lambda cloud: cloud,
        lambda cloud: cloud[::-1][::-1],
        lambda cloud: cloud[np.ones(COUNT, bool)],
        lambda cloud: cloud.replace(positions=SOURCE.positions),
        lambda cloud: dataclasses.replace(cloud, comments=("a",)),
        lambda cloud: pickle.loads(pickle.dumps(cloud)),
    ],
)
def test_any_other_use_decodes_everything_once(use, cloud, decoded):
    result = use(cloud)
    assert isinstance(result, GaussianCloud)
    assert same(result, SOURCE)
    assert same(cloud.replace(comments=())[5:9], SOURCE[5:9])
    assert sum(decoded) == COUNT
    assert not result.positions.flags.writeable


@pytest.mark.parametrize("strided", [False, True])
def test_only_a_decoder_that_takes_views_is_given_a_writers_table(strided):
    orders = []

    def decode(rows, block):
        orders.append(block.positions.flags.c_contiguous)
        fill_block(SOURCE, rows, block)

    wide = [getattr(SOURCE, name)[:20].copy() for name in Block._fields]
    block = Block(*(array[::2] for array in wide))
    cloud = decoded_on_demand(COUNT, 2, decode, strided=strided).replace(comments=("a",))
    fill_block(cloud, slice(100, 110), block)
    assert same(block, SOURCE[100:110])
    assert orders == [not strided]
    with pytest.raises(ValueError, match="does not fit"):
        fill_block(cloud, slice(100, 111), block)
