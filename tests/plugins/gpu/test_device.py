import numpy as np
import pytest

from convertkit_plugins.gpu.device import OutOfMemoryError
from convertkit_plugins.gpu.link import PIECE


def test_an_array_of_several_pieces_goes_there_and_back(device):
    values = np.arange(5 * PIECE // 8 + 3, dtype=np.uint32)
    assert np.array_equal(device.read(device.holding(values), np.empty_like(values)), values)


def test_the_device_outlives_an_allocation_that_it_refuses(device, monkeypatch):
    monkeypatch.setattr(device, "largest", 1 << 60)
    with pytest.raises(OutOfMemoryError, match="no room"):
        device.buffer(1 << 50)
    assert device.read(device.holding(np.array([7], "u4")), np.empty(1, "u4")) == 7
