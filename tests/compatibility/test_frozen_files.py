"""Files that release 0.1 wrote must keep opening, whole. Never write them again.

They hold `example_cloud()`, that cloud moving by 0.1 along x each frame, or `example_cameras()`
with the point (−2.4, −1, −0.4).
"""

from pathlib import Path

import numpy as np
import pytest

import convertkit
from convertkit.testing import Tolerances, assert_same_splats, example_cloud
from tests.support.formats import FORMS

FILES = Path(__file__).with_name("files")
SCENES = {
    "scene.ply": "ply",
    "scene.compressed.ply": "compressed-ply",
    "v2.spz": "spz-2",
    "v3.spz": "spz-3",
    "v4.spz": "spz-4",
    "v2.sog": "sog-2",
    "v3.sog": "sog-3",
    "unbundled-sog": "sog-2",
    "scene.glb": "glb",
    "spz.glb": "glb-spz",
    "gltf/scene.gltf": "gltf",
    "scene.splat": "splat",
}
CLIPS = {"clip.splat4d": "splat4d", "frames": "splat"}
CAPTURES = ["colmap-binary", "colmap-text", "nerfstudio", "cameras.json"]


def assert_is(found, expected, form):
    assert found.sh_degree == (0 if form.startswith("splat") else 1)
    expected = expected.limited_to_sh_degree(found.sh_degree)
    if "spz" in form:
        expected = expected.replace(sh_rest=expected.sh_rest.clip(-1, 1))
    # The example is twice as wide as the cloud that the tolerances are for.
    allowed = FORMS[form].tolerances + FORMS[form].tolerances + Tolerances()
    assert_same_splats(found, expected, allowed)


@pytest.mark.parametrize("name", SCENES)
def test_a_scene(name):
    assert_is(convertkit.read(FILES / name), example_cloud(), SCENES[name])


@pytest.mark.parametrize("name", CLIPS)
def test_a_clip(name):
    clip = convertkit.read(FILES / name)
    assert (len(clip), clip.fps) == (3, 24)
    for index, frame in enumerate(clip):
        moved = convertkit.edit(example_cloud(), ("translate", (index / 10, 0, 0)))
        assert_is(frame, moved, CLIPS[name])


@pytest.mark.parametrize("name", CAPTURES)
def test_a_capture(name):
    if name.startswith("colmap"):
        pytest.importorskip("pycolmap")
    cameras = convertkit.read(FILES / name)
    assert cameras.images.names == ("a.jpg",)
    np.testing.assert_allclose(cameras.project(0, [-2.4, -1, -0.4]), [470, 138])
    assert cameras.points.positions.tolist() == [[-2.4, -1, -0.4]] * (name != "cameras.json")
