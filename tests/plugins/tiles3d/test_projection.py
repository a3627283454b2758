import re
from itertools import product

import numpy as np
import pytest

import convertkit
from convertkit import GaussianCloud, UnsupportedError, UsageError
from tests.plugins.tiles3d import oracle
from tests.support.clouds import random_cloud

pyproj = pytest.importorskip("pyproj")

# Each is near the edge of its zone, where grid north and the scale are furthest off.
NORTH = "EPSG:32633", (690_000.25, 5_678_598.5, 264)
SOUTH = "EPSG:32756", (290_000, 6_252_000, 30)


def markers(width):
    """Needles along grid north on hilly ground, which look red from grid south."""
    steps = np.linspace(-width / 2, width / 2, 9)
    positions = np.array([(x, y, 40 * np.sin(x + 2 * y)) for x, y in product(steps, steps)])
    count = len(positions)
    sh_rest = np.zeros((count, 3, 3))
    sh_rest[:, 0, 0] = -0.75
    return GaussianCloud.from_physical(
        positions=positions,
        scales=np.tile([0.2, 2, 0.5], (count, 1)),
        rotations=np.tile([1, 0, 0, 0], (count, 1)),
        alphas=np.full(count, 0.9),
        colors=np.full((count, 3), 0.5),
        sh_rest=sh_rest,
    )


def by_pyproj(crs, points):
    transformer = pyproj.Transformer.from_crs(pyproj.CRS(crs).to_3d(), 4978, always_xy=True)
    return np.column_stack(transformer.transform(*np.transpose(points)))


def written(cloud, folder, **options):
    path = folder / "tileset.json"
    return path, convertkit.write(cloud, path, levels=2, tile_splats=25, **options)


@pytest.mark.parametrize(("crs", "offset"), [NORTH, SOUTH])
@pytest.mark.parametrize(("width", "allowed"), [(2000, 0.001), (40_000, 0.01)])
def test_markers_land_where_pyproj_puts_them(crs, offset, width, allowed, tmp_path):
    cloud = markers(width)
    path, _ = written(cloud, tmp_path, crs=crs, crs_offset=offset)
    expected = by_pyproj(crs, cloud.positions + np.array(offset))
    assert oracle.worst_miss(oracle.finest_centres(path), expected) < allowed


def test_an_origin_serves_as_the_offset_and_up_may_be_another_axis(tmp_path):
    crs, (east, north, height) = NORTH
    cloud = markers(2000)
    y_down = cloud.replace(
        positions=cloud.positions[:, [0, 2, 1]] * [1, -1, 1], origin=(east, -height, north)
    )
    path, report = written(y_down, tmp_path, crs=crs, up="-y")
    expected = by_pyproj(crs, cloud.positions + np.array(NORTH[1]))
    assert oracle.worst_miss(oracle.finest_centres(path), expected) < 0.001
    assert any("its -y axis is taken as up" in note.message for note in report.notes)


def test_heights_are_in_the_systems_own_unit(tmp_path):
    cloud, offset, foot = markers(2000), (988_000, 212_000, 100), 1200 / 3937
    path, _ = written(cloud, tmp_path, crs="EPSG:2263", crs_offset=offset)
    expected = by_pyproj(2263, (cloud.positions + np.array(offset)) * [1, 1, foot])
    assert oracle.worst_miss(oracle.finest_centres(path), expected) < 0.001


@pytest.mark.parametrize(("crs", "offset"), [NORTH, SOUTH, ("EPSG:3857", (1e6, 8e6, 0))])
def test_shapes_and_colours_follow_grid_north_and_the_scale(crs, offset, tmp_path):
    cloud = markers(2000)
    path, _ = written(cloud, tmp_path, crs=crs, crs_offset=offset)
    scene = convertkit.read(path, kind="tiles")
    found = scene.contents(0)[0].load()[:1]
    to_earth = scene.placement[:3, :3]
    points = cloud.positions + np.array(offset)
    centre = found.positions[0] @ to_earth.T + scene.placement[:3, 3]
    point = points[np.linalg.norm(by_pyproj(crs, points) - centre, axis=1).argmin()]
    axes = by_pyproj(crs, point + np.eye(3)) - by_pyproj(crs, [point])
    sizes, directions = np.linalg.eigh(to_earth @ found.covariances[0] @ to_earth.T)
    lengths = np.linalg.norm(axes, axis=1)
    # Grid north is over 1.2° from true north in both UTM zones; SPZ rounds by 0.25° and 3.2%.
    assert np.degrees(np.arccos(abs(directions[:, 2] @ axes[1] / lengths[1]))) < 0.3
    np.testing.assert_allclose(np.sqrt(sizes), np.sort(lengths * [0.2, 2, 0.5]), rtol=0.035)
    red = found.colors_along(axes[1] / lengths[1] @ to_earth)[0, 0]
    assert red == pytest.approx(0.5 + 0.75 * 0.4886, abs=0.02)


def test_a_tileset_is_read_back_into_projected_coordinates(tmp_path):
    crs, offset = SOUTH
    cloud = markers(2000).replace(origin=offset)
    path, report = written(cloud, tmp_path, crs=crs, verify=True)
    assert report.errors["position"].worst < 0.001
    found = convertkit.read(path, crs=crs)
    expected = cloud.positions + np.array(offset)
    assert oracle.worst_miss(found.positions + np.array(found.origin), expected) < 0.001


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"crs": "EPSG:99999999"}, UsageError, "no such coordinate system"),
        ({"crs": "+proj=utm +zone=33 +geoidgrids=../g.tif"}, UsageError, "without a folder"),
        ({"crs": "EPSG:4326"}, UsageError, "not a projected system"),
        ({"crs": "EPSG:32633", "crs_offset": "9e9,0,0"}, UnsupportedError, "outside what it can"),
        ({"crs": "EPSG:32633+3855", "crs_offset": NORTH[1]}, UnsupportedError, "grid .*egm08"),
    ],
)
def test_a_bad_system(options, error, cause, tmp_path):
    with pytest.raises(error, match=cause):
        written(random_cloud(8), tmp_path, **options)


@pytest.mark.parametrize(
    ("shift", "options", "warning"),
    [
        (0, {"crs": "EPSG:32633"}, "outside the area"),
        (NORTH[1], {"crs": "EPSG:32633"}, "steps of 0.5"),
        (0, {"crs": "EPSG:27700", "crs_offset": "530000,180000,0"}, "OSTN15.* about 2 m"),
    ],
)
def test_a_doubtful_place_gets_a_warning(shift, options, warning, tmp_path):
    cloud = random_cloud(8)
    _, report = written(cloud.replace(positions=cloud.positions + shift), tmp_path, **options)
    [found] = [note.message for note in report.notes if note.kind == "warning"]
    assert re.search(warning, found)
