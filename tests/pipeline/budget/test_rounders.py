"""What a rounder returns must come back from the file as it is."""

from types import SimpleNamespace

import numpy as np
import pytest

import convertkit
from convertkit.comparison.reference import Reference
from convertkit.detail.shrinking import Studio
from convertkit.rendering import CPU, Viewpoints
from convertkit_plugins.sog.fitted import rounding as sog
from convertkit_plugins.spz import fitted as spz
from tests.detail.shrinking.scenes import painted_wall, seen_from

WALL = seen_from(painted_wall(600), [(x, 0, -2) for x in (-0.5, 0, 0.5)])
FINEST = {"sog": {"sog_quality": 100}, "spz": {"spz_sh_bits": 8}}


@pytest.mark.parametrize(("name", "version"), [("sog", 2), ("sog", 3), ("spz", 2), ("spz", 3)])
def test_the_file_keeps_the_rounded_values_and_refits_do_no_harm(name, version, tmp_path):
    studio, reference = Studio(WALL, Viewpoints.of(WALL), CPU, 2), Reference(WALL)
    context = SimpleNamespace(options={"version": version, "palette": None, "fractional-bits": 12})
    round_scene, path = {"sog": sog, "spz": spz}[name].round_scene, tmp_path / f"a.{name}"
    rounded = round_scene(WALL, 1e-8, studio, context)
    convertkit.write(rounded, path, **FINEST[name], **{f"{name}_version": version})
    found = convertkit.read(path)
    for field in "positions", "log_scales", "rotations", "alphas", "sh_dc", "sh_rest":
        np.testing.assert_allclose(getattr(found, field), getattr(rounded, field), atol=1e-5)
    with studio.sketching():
        sketch = round_scene(WALL, 1e-8, studio, context)
    # A few steps on so small a scene gain SOG little, so there they need only do no harm.
    assert reference.psnr(found) - reference.psnr(sketch) > {"sog": -0.2, "spz": 0.3}[name]
