import numpy as np
import pytest
from PIL import Image

import convertkit
from convertkit import UnsupportedError, UsageError
from convertkit.maths import earth
from convertkit.model import Place
from tests.plugins.image.test_writer import centroids, dots
from tests.rendering.films.specimens import nerfstudio, saved
from tests.storage.folders import contents
from tests.support.cameras import random_cameras
from tests.support.clouds import random_cloud

POINTS = np.array([[1.0, 0, 0.5], [-1, 0.5, 0], [0, -1, -0.5]])


def balls(positions, size):
    cloud = random_cloud(len(positions), 0)
    return cloud.replace(
        positions=np.float32(positions),
        log_scales=np.full((len(cloud), 3), np.log(size), np.float32),
        opacity_logits=np.full(len(cloud), 3, np.float32),
    )


def pixels(file):
    with Image.open(file) as picture:
        return np.asarray(picture, float)


def test_a_panorama_agrees_with_six_pinhole_views(tmp_path):
    spots = np.random.default_rng(1).normal(size=(300, 3))
    scene = balls(4 * spots / np.linalg.norm(spots, axis=1, keepdims=True), 0.12)
    # Neighbours that overlap at one distance would be blended in either order.
    scene = scene.replace(sh_dc=np.float32(spots / np.linalg.norm(spots, axis=1, keepdims=True)))
    camera = {"image_eye": (0, 0, 0), "up": "-y"}
    file = tmp_path / "all.png"
    # The panorama is level, although the camera looks down.
    convertkit.write(scene, file, lens="equirect", image_size="384x192", look_at="0,1,1", **camera)
    panorama = pixels(file)
    across, down = np.meshgrid(*[(np.arange(96) + 0.5) / 48 - 1] * 2)
    for forward in np.vstack([np.eye(3), -np.eye(3)]):
        top = np.array([0, 0, 1] if forward[1] else [0, -1, 0])
        aim = {"look_at": tuple(forward), "vertical": tuple(top), "fov": 90}
        convertkit.write(scene, face := tmp_path / "a.png", image_size="96x96", **aim, **camera)
        rays = forward + across[..., None] * np.cross(forward, top) - down[..., None] * top
        x, y, z = np.moveaxis(rays, -1, 0)
        column = (np.arctan2(x, z) / np.pi + 1) * 192
        row = (np.arctan2(y, np.hypot(x, z)) / np.pi + 0.5) * 192
        error = pixels(face) - panorama[row.astype(int), column.astype(int) % 384]
        assert error.std() < 0.25 * pixels(face).std()
        face.unlink()


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp", "a.tif"])
def test_a_panorama_says_what_it_is(name, tmp_path):
    scene = dots(POINTS).with_space(place=Place.at(13, 52, up="z"))
    aim = {"image_eye": "-5,0,0", "look_at": "0,0,0"}
    convertkit.write(scene, tmp_path / name, lens="equirect", image_size="32x16", **aim)
    with Image.open(tmp_path / name) as picture:
        about = picture.getxmp()["xmpmeta"]["RDF"]["Description"]
    assert about["ProjectionType"] == "equirectangular"
    assert (about["FullPanoWidthPixels"], about["PoseHeadingDegrees"]) == ("32", "90.0")


def test_a_fisheye_spans_half_the_sphere(tmp_path):
    scene = dots([[3, 0, 3], [0, -3 * np.sqrt(3), 3], [0, 0, 3]])
    aim = {"image_eye": "0,0,0", "look_at": "0,0,1"}
    convertkit.write(scene, tmp_path / "a.png", lens="fisheye", image_size="120x120", **aim)
    assert np.allclose(centroids(tmp_path / "a.png"), [[90, 60], [60, 20], [60, 60]], atol=0.3)


@pytest.mark.parametrize(
    "place",
    [Place.projected("EPSG:32633", offset=(4e5, 58e5, 30)), Place.at(179.99999, 52, 40, 30)],
)
def test_a_plan_lies_on_the_map_with_north_up(place, tmp_path):
    scene = dots(POINTS).with_space(place=place)
    convertkit.write(scene, tmp_path / "plan.png", lens="ortho", image_size="200x160")
    across, down, first = np.loadtxt(tmp_path / "plan.pgw").reshape(3, 2)
    assert across[0] > 1e5 * abs(across[1])
    assert -down[1] > 1e5 * abs(down[0])
    if place.crs:
        expected = POINTS[:, :2] + (4e5, 58e5)
    else:
        expected = np.array([earth.geodetic(place.to_earth.apply(p))[:2] for p in POINTS])
    offsets = (expected - first + 180) % 360 - 180
    found = centroids(tmp_path / "plan.png") - 0.5
    assert np.allclose(offsets @ np.linalg.inv([across, down]), found, atol=0.2)
    assert (place.crs or "EPSG:4326") in (tmp_path / "plan.png.aux.xml").read_text()
    # A picture from the side takes the plan's place, and must not keep its world file.
    side = {"lens": "ortho", "elevation": 0, "image_size": "8x8"}
    convertkit.write(scene, tmp_path / "plan.png", force=True, **side)
    assert [each.name for each in tmp_path.iterdir()] == ["plan.png"]


def test_a_plan_is_cut_at_its_camera(tmp_path):
    scene = dots([[0, -1.05, 0], [1, -0.95, 0], [0, 0, 1]])
    aim = {"look_at": "0,0,0", "distance": 1, "image_size": "64x64"}
    convertkit.write(scene, tmp_path / "a.png", lens="ortho", **aim)
    assert (pixels(tmp_path / "a.png").max((0, 1)) > 50).tolist() == [False, True, True]


def test_a_capture_is_a_path_and_its_cameras_take_any_lens(tmp_path):
    convertkit.write(random_cameras(2), capture := tmp_path / "capture", "colmap")
    small = {"lens": "equirect", "image_size": "8x4"}
    convertkit.write(dots(POINTS), tmp_path / "each/%d.jpg", image_cameras=capture, **small)
    convertkit.write(dots(POINTS), tmp_path / "along/%d.jpg", camera_path=capture, **small)
    assert len(contents(tmp_path / "each")) == 2
    assert len(contents(tmp_path / "along")) >= 60


@pytest.mark.parametrize(
    ("name", "distance", "unit", "value"),
    [("a.png", 5, 1, 5000), ("a.png", 5, 0.1, 500), ("a.png", 500, 1, 50_000), ("a.tif", 5, 1, 5)],
)
def test_depth(name, distance, unit, value, tmp_path):
    scene = balls([[0, 0, distance]], distance / 10).with_space(meters_per_unit=unit)
    aim = {"image_eye": "0,0,0", "image_size": "33x33"}
    convertkit.write(scene, tmp_path / name, image_depth=True, **aim)
    depth = pixels(tmp_path / name)
    assert (depth[16, 16], depth[0, 0]) == (pytest.approx(value), 0)


@pytest.mark.parametrize("lens", ["perspective", "fisheye"])
def test_stills_follow_a_path_through_its_own_lens(lens, tmp_path):
    path = saved(nerfstudio(camera_type=lens), tmp_path / "path.json")
    convertkit.write(dots(POINTS), tmp_path / "%d.png", camera_path=path)
    for frame in range(4):
        x, ahead, z = (POINTS - [frame / 4, -6, 0]).T
        off_axis = np.hypot(x, z) / ahead
        bend = np.arctan(off_axis) / off_axis if lens == "fisheye" else 1
        expected = np.array([x, -z]) / ahead * bend * 32 / np.tan(np.radians(25))
        assert np.allclose(
            centroids(tmp_path / f"{frame}.png"), np.add(expected.T, (48, 32)), atol=0.15
        )


def test_a_path_that_misses_the_scene_is_reported(tmp_path):
    path = saved(nerfstudio(1), tmp_path / "path.json")
    report = convertkit.write(dots(POINTS - (0, 20, 0)), tmp_path / "a.png", camera_path=path)
    assert any("never looks at" in note.message for note in report.notes)


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("a.png", {"lens": "equirect", "image_size": "100x100"}, "try 100x50"),
        ("a.jpg", {"image_depth": True}, "PNG or TIFF"),
        ("a.png", {"image_plans": True, "lens": "ortho"}, "both set the view"),
        ("a.png", {"camera_path": True}, "4 frames"),
        ("%d.png", {"camera_path": True, "azimuth": 5}, "both set the view"),
    ],
)
def test_what_cannot_be_done_writes_nothing(name, options, cause, tmp_path):
    if "camera_path" in options:
        options = options | {"camera_path": saved(nerfstudio(), tmp_path / "path.json")}
    with pytest.raises((UsageError, UnsupportedError), match=cause):
        convertkit.write(dots(POINTS), tmp_path / "out" / name, **options)
    assert not contents(tmp_path / "out")
