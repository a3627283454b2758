import numpy as np

import convertkit
from convertkit.rendering import Viewpoints
from tests.rendering.films.specimens import nerfstudio, saved
from tests.support.clouds import random_cloud


def test_a_path_says_where_a_scene_is_seen_from(tmp_path):
    convertkit.write(random_cloud(50), tmp_path / "a.ply")
    path = saved(nerfstudio(), tmp_path / "path.json")
    seen = Viewpoints.of(convertkit.read(tmp_path / "a.ply", seen_from=path))
    eyes = sorted(each.eye.tolist() for each in seen.cameras)
    assert seen.basis == "given"
    assert np.allclose(eyes, [[x / 4, -6, 0] for x in range(4)])
