import json
import subprocess
import zipfile
from dataclasses import replace

import numpy as np
import pytest

import convertkit
from convertkit import ConvertkitError, Limits
from convertkit.maths import quaternions
from convertkit.rendering import View
from convertkit.rendering.films import read_path
from convertkit.rendering.films.captures import of_capture
from convertkit.storage.local import LocalSource
from tests.rendering.films.specimens import frame_list, nerfstudio, project, saved, settings
from tests.support.cameras import random_cameras
from tests.support.clouds import random_cloud

HALF_TURN, UP = np.array([-1, -1, 1]), (0, -1, 0)
POSES_OF_THE_PEER = """
import { loadCameraTrack } from "@playcanvas/splat-transform";
const tracks = JSON.parse(process.argv[1]).map((each) => loadCameraTrack(each, 60));
console.log(JSON.stringify(tracks.map(({ frameRate, frameCount, poseAt }) => ({
  frameRate, poses: Array.from({ length: 2 * frameCount }, (_, half) => poseAt(half / 2)),
}))));
"""


def read(file):
    return read_path(LocalSource(file), Limits())


@pytest.fixture
def path_of(tmp_path):
    return lambda document: read(saved(document, tmp_path / "path.json"))


def test_playcanvas_paths_match_splat_transform(path_of, node_modules):
    documents = [
        project(),
        project(loop=False, smoothness=0),
        settings(),
        settings(times=(0, 4, 11, 20)),
        settings(interpolation="step"),
        frame_list(),
    ]
    command = ["node", "--input-type=module", "-e", POSES_OF_THE_PEER, json.dumps(documents)]
    output = subprocess.run(command, cwd=node_modules.parent, capture_output=True, check=True)
    for document, theirs in zip(documents, json.loads(output.stdout), strict=True):
        path = path_of(document)
        assert (path.fps, 2 * path.frames) == (theirs["frameRate"], len(theirs["poses"]))
        for half, pose in enumerate(theirs["poses"]):
            eye, target, up = (
                HALF_TURN * [pose[key][axis] for axis in "xyz"]
                for key in ("position", "target", "up")
            )
            expected = View.looking_at(eye, target, up=up, size=(9, 9), fov=pose["fov"])
            view = path.view(half / 2, (9, 9), UP)
            for field in ("eye", "rotation", "focal"):
                assert np.allclose(getattr(view, field), getattr(expected, field), atol=1e-9)


def test_the_viewer_closes_every_curve_and_its_fov_spans_the_longer_side(path_of):
    path = path_of(settings(loopMode="none"))
    # Halfway along a span of 4 frames, a Hermite curve is at (a + b) / 2 + 4 (ȧ − ḃ) / 8. The
    # slope at the first key comes from the last, at frame 16 − 20.
    assert path.at(2).eye[0] == pytest.approx(-(2 + ((4 + 5) / 8 - 1 / 11) / 2))
    for size in ((200, 100), (100, 200)):
        assert path.view(0, size, UP).focal[0] == pytest.approx(100 / np.tan(np.radians(30)))


def test_a_pingpong_track_comes_back(path_of):
    path = path_of(settings(loopMode="pingpong"))
    assert path.frames == 40
    assert np.allclose(path.at(36).eye, [-4, -2, 1])


def test_the_oldest_tracks_count_seconds_and_halt_at_each_key(path_of):
    track = settings(times=(0, 0.5, 1, 1.5))["animTracks"][0]
    track["keyframes"]["values"].pop("fov")
    del track["frameRate"], track["smoothness"]
    path = path_of({"camera": {"fov": 33}, "animTracks": [track]})
    assert (path.frames, path.fps, path.at(0).fov) == (60, 30, 33)
    assert path.at(15 / 4).eye[0] == pytest.approx(-4 * 5 / 32)


def test_a_project_is_read_packed_or_unpacked(tmp_path):
    document = saved(project(), tmp_path / "document.json")
    with zipfile.ZipFile(tmp_path / "a.ssproj", "w") as archive:
        archive.write(document, document.name)
    for location in (tmp_path / "a.ssproj", tmp_path):
        assert np.allclose(read(location).at(2).eye, [-4, -2, 1])


def test_nerfstudio_projects_as_its_own_cameras_do(path_of):
    path = path_of(nerfstudio())
    assert (path.frames, path.fps, path.size) == (4, 10, (96, 64))
    view = path.view(2.5, path.size, UP)
    x, y, z = view.rotation @ ([1.625, 0, 2] - view.eye)
    focal = 32 / np.tan(np.radians(25))
    pixel = np.multiply(view.focal, [x / z, y / z]) + view.principal
    assert np.allclose(pixel, [48 + focal / 6, 32 - focal / 3])


def test_a_shaky_capture_becomes_a_steady_path_in_the_order_of_its_numbers():
    rng, angles = np.random.default_rng(0), np.linspace(0, 1.5 * np.pi, 60)
    ring = 3 * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    eyes = ring + rng.normal(0, 0.04, ring.shape)
    turns = [View.looking_at(e, (0, 0, 0), up=(0, 0, 1), size=(1, 1), fov=9).rotation for e in eyes]
    capture, order = random_cameras(60, points=0), rng.permutation(60)
    images = replace(
        capture.images,
        names=tuple(f"photo_{number}.jpg" for number in order),
        rotations=quaternions.from_matrices(turns)[order],
        translations=-np.einsum("nij,nj->ni", turns, eyes)[order],
    )
    path = of_capture(capture.replace(images=images), "ring")
    photo = capture.camera_of(list(order).index(30))
    assert path.size[0] / path.size[1] == pytest.approx(photo.width / photo.height, rel=0.01)
    stances = [path.at(frame) for frame in range(path.frames)]
    track, ahead = np.array([each.eye for each in stances]), [each.ahead for each in stances]
    assert np.allclose(track[[0, -1]], eyes[[0, -1]])
    assert np.abs(np.linalg.norm(track, axis=1) - 3).max() < 0.15
    assert (np.diff(np.unwrap(np.arctan2(track[:, 1], track[:, 0]))) > 0).all()
    assert track[30:-30, 2].std() < 0.5 * eyes[:, 2].std()
    speeds = np.linalg.norm(np.diff(track, axis=0), axis=1)
    assert speeds.max() < 1.2 * speeds.min()
    assert np.allclose(ahead, -track / 3, atol=0.06)


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({"animTracks": []}, "no camera animation"),
        (settings(times=(0, 4, 4, 9)), "must rise"),
        (settings(times=(0, 4)), "needs keys"),
        (settings(duration=1e8), "over the limit"),
        (project(frames=2), "no camera poses"),
        ({"frames": [{"position": [1, 2, 3], "target": [1, 2, 3]}]}, "stands on its target"),
        ({"frames": [{"position": [1, 2], "target": [1, 2, 3]}]}, r"frames\[0\].position"),
        (nerfstudio(camera_path=[{"camera_to_world": [0] * 16, "fov": 9}]), "no rotation"),
        (nerfstudio(camera_type="vr180"), "stereo"),
    ],
)
def test_a_bad_path_is_refused_by_name(document, cause, tmp_path):
    file = saved(document, tmp_path / "bad.json")
    with pytest.raises(ConvertkitError, match=cause) as caught:
        convertkit.write(random_cloud(9), tmp_path / "%d.png", camera_path=file)
    assert "bad.json" in str(caught.value)
