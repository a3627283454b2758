from tests.model.cameras.conftest import pycolmap  # noqa: F401
