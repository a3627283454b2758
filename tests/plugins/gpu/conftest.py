import pytest

from tests.plugins.gpu.scenes import any_gpu


@pytest.fixture
def renderer():
    return any_gpu()


@pytest.fixture
def device(renderer):
    return renderer.memory.device
