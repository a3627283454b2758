import numpy as np
import pytest

from convertkit_plugins.gpu.sorting import HIDDEN, Sorter


@pytest.mark.parametrize(("count", "bits"), [(0, 8), (1, 1), (2048, 11), (5000, 32)])
def test_keys_are_sorted_stably_and_hidden_ones_dropped(device, count, bits):
    keys = np.random.default_rng(count).integers(0, 2**bits - 1, 6000).astype(np.uint32)
    keys[1::5], keys[3::7] = 1, HIDDEN
    sorter = Sorter(device, "test", len(keys))
    device.write(sorter.keys, keys)
    device.write(sorter.sizes, np.array([count, 99], np.uint32))
    sorted_keys, order = sorter.sort(bits)
    expected = np.argsort(keys[:count], kind="stable")[: np.sum(keys[:count] != HIDDEN)]
    assert device.read(sorter.sizes, np.empty(2, np.uint32))[1] == len(expected)
    assert np.array_equal(device.read(order, np.empty(len(expected), np.uint32)), expected)
    assert np.array_equal(device.read(sorted_keys, np.empty(len(expected), "u4")), keys[expected])
