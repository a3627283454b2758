import numpy as np
import pytest

from convertkit import GaussianCloud, MissingExtraError
from convertkit.rendering import DeviceError, View
from convertkit_plugins.gpu.renderer import open_renderer


def any_gpu():
    """One device serves all the tests, because compiling the shaders is most of their time."""
    try:
        return open_renderer(software=True)
    except (MissingExtraError, DeviceError) as error:
        pytest.skip(f"needs wgpu and an adapter, such as Debian's mesa-vulkan-drivers: {error}")


def cloud_of(count, harmonics=3, size=0.2, seed=0):
    rng = np.random.default_rng(seed)
    return GaussianCloud(
        positions=rng.normal(size=(count, 3)).round(1),  # Many depths are then equal.
        log_scales=rng.normal(np.log(size), 0.4, (count, 3)),
        rotations=rng.normal(size=(count, 4)),
        opacity_logits=rng.normal(-1, 1, count),
        sh_dc=rng.normal(size=(count, 3)),
        sh_rest=rng.normal(0, 0.1, (count, 3, harmonics)),
    )


def view_of(size=(40, 36), lens="pinhole", eye=(0, 0, 4)):
    return View.looking_at(eye, (0, 0, 0), up=(0, 1, 0), size=size, fov=50, lens=lens)
