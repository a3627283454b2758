from dataclasses import replace

import numpy as np
import pytest

import convertkit
from convertkit.maths import quaternions
from tests.support.cameras import random_cameras
from tests.support.surfaces import joined, wall


@pytest.mark.parametrize(
    "edit", [("max-splats", "40%"), ("decimate", "40%"), ("decimate", "40%:weigh")]
)
@pytest.mark.parametrize("side", [-1, 1])
def test_the_splats_are_spent_on_what_the_given_cameras_see(side, edit, tmp_path):
    walls = [wall(2, at, (1, 1, 1), step=0.1, alpha=0.99) for at in (-0.3, 0.3)]
    cameras = random_cameras(6, models=("PINHOLE",))
    turn = np.array([1, 0, 0, 0] if side < 0 else [0, 0, 1, 0], float)
    eyes = np.random.default_rng(0).normal([0, 0, 3 * side], 0.1, (6, 3))
    poses = {
        "rotations": np.tile(turn, (6, 1)),
        "translations": -eyes @ quaternions.to_matrices(turn).T,
    }
    convertkit.write(
        replace(cameras, images=replace(cameras.images, **poses)), tmp_path / "capture", "colmap"
    )
    kept = convertkit.edit(joined(*walls), edit, seen_from=tmp_path / "capture")
    assert np.mean(np.sign(kept.positions[:, 2]) == side) > (
        0.9 if edit[0] == "max-splats" else 0.6
    )
