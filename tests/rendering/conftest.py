import pytest

from tests.support.trained import trained


@pytest.fixture
def fox(shared_data):
    return trained("fox")
