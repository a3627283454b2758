"""torch is gigabytes to install, so a stand-in takes its place unless it is there already."""

import sys
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import pytest

from convertkit import GaussianCloud
from convertkit.testing import example_cloud
from tests.support.clouds import assert_identical


class Tensor(np.ndarray):
    detach = float = cpu = lambda self: self

    def numpy(self):
        return self.view(np.ndarray)


@pytest.fixture(autouse=True)
def _torch(monkeypatch):
    if find_spec("torch") is None:
        stand_in = SimpleNamespace(as_tensor=lambda array, device: array.view(Tensor))
        monkeypatch.setitem(sys.modules, "torch", stand_in)


def test_the_layout_is_gsplats():
    tensors = example_cloud().to_torch()
    assert {name: tuple(tensor.shape) for name, tensor in tensors.items()} == {
        "means": (3, 3),
        "scales": (3, 3),
        "quats": (3, 4),
        "opacities": (3,),
        "sh0": (3, 1, 3),
        "shN": (3, 3, 3),
    }
    # Coefficients come before channels: this is the first coefficient of red, green and blue.
    assert tensors["shN"][1, 0].tolist() == pytest.approx([0.1, -0.1, 0])
    assert tensors["scales"][1].tolist() == [-4, -3, -2]
    assert tensors["opacities"].tolist() == [-2, 1, 3]


def test_a_checkpoint_is_copied():
    cloud = example_cloud()
    back = GaussianCloud.from_torch({"step": 7, "splats": (tensors := cloud.to_torch())})
    tensors["means"][:] = 0
    for field in ("positions", "log_scales", "rotations", "opacity_logits", "sh_dc", "sh_rest"):
        assert np.array_equal(getattr(back, field), getattr(cloud, field))


def test_the_layouts_of_splatfacto_and_the_original_trainer():
    means, scales, quats, opacities, sh0, rest = example_cloud().to_torch().values()
    parameters = {"means": means, "scales": scales, "quats": quats, "features_rest": rest}
    parameters |= {"opacities": opacities[:, None], "features_dc": sh0[:, 0]}
    pipeline = {f"_model.gauss_params.{name}": each for name, each in parameters.items()}
    captured = (1, means, sh0, rest, scales, quats, opacities[:, None], *[None] * 5)
    for state in (parameters, {"pipeline": pipeline}, captured, (captured, 7000)):
        assert_identical(GaussianCloud.from_torch(state), example_cloud())
    assert GaussianCloud.from_torch(captured, render_mode="2dgs").render_mode == "2dgs"


def test_a_missing_tensor_is_named():
    with pytest.raises(ValueError, match="lack quats"):
        GaussianCloud.from_torch(dict.fromkeys(["means", "scales", "opacities", "sh0"]))
