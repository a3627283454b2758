"""The real CesiumJS draws our tilesets. Its camera is placed by its own geodesy, not by ours."""

from dataclasses import replace

import numpy as np
import pytest

import convertkit
from convertkit import GaussianCloud
from convertkit.detail.tree import build_tree
from convertkit.maths import Similarity
from convertkit.model.cloud import transform_cloud
from convertkit.model.tiles import Content
from convertkit.rendering import View, render
from convertkit.rendering.options import BLACK
from tests.plugins.tiles3d.cesium import ENGINE, globe
from tests.support.browser import chromium, decibels

SIZE = (192, 192)
SYDNEY = (151.2153, -33.8568, 25)
MATCH, COARSE_MATCH = 36, 30
"""Decibels. The finest level differs by SPZ's rounding and by CesiumJS's 8-bit blending."""


def hills(side=96):
    """40 m of patterned, shiny ground in east, north and up, with a mast in the north-east."""
    rng, count = np.random.default_rng(0), side * side
    east, north = np.mgrid[-20 : 20 : side * 1j, -20 : 20 : side * 1j].reshape(2, -1)
    positions = np.column_stack([east, north, 2 * np.sin(east / 5) * np.cos(north / 7)])
    positions += rng.normal(0, 0.05, (count, 3))
    positions[:100] = np.linspace((10, 10, 0), (10, 10, 12), 100)
    colors = 0.5 + 0.3 * np.sin(np.column_stack([east / 3, north / 2 + 1, (east + 2 * north) / 4]))
    colors[:100] = 0.95, 0.9, 0.1
    return GaussianCloud.from_physical(
        positions=positions,
        scales=np.tile([0.4, 0.3, 0.2], (count, 1)),
        rotations=rng.normal(size=(count, 4)) * 0.1 + [1, 0, 0, 0],
        alphas=np.full(count, 0.8),
        colors=colors,
        sh_rest=np.tile(rng.integers(-1, 2, (3, 15)) / 8, (count, 1, 1)),
    )


HILLS = hills()


def view_from(*eye):
    return View.looking_at(eye, (0, 0, 2), up=(0, 0, 1), size=SIZE, fov=60)


def score(sight, view, cloud=HILLS):
    return decibels(sight.picture, render(cloud, view, BLACK))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("globe")


@pytest.fixture(scope="module")
def cesium(folder):
    if not ENGINE.is_dir():
        pytest.skip("needs CesiumJS: run `npm install` in tests/peers")
    with chromium() as browser, globe(browser, folder, SIZE) as shown:
        yield shown


def write(cloud, path, **options):
    # All splats have the same SH, so the errors of SPZ's default 4 bits would not average out.
    convertkit.write(cloud, path, spz_sh_bits=8, **options)


def as_trained(heading):
    """The hills with −y up, facing so that this heading turns them back to north."""
    turn = Similarity.from_degrees(0, 0, heading).then(Similarity.from_degrees(90, 0, 0))
    return transform_cloud(HILLS, turn)


def test_it_stands_upright_at_its_place_and_refines_as_the_camera_nears(cesium, folder):
    place = (*SYDNEY, 70)
    write(as_trained(70), folder / "tree/tileset.json", place=place, tile_splats=2400)
    cesium.load("tree/tileset.json")
    views = [view_from(0.5 * far, -0.6 * far, 0.6 * far) for far in (400, 70, 14)]
    far, middle, near = [cesium.look(SYDNEY, view) for view in views]
    assert 0 < far.splats <= len(HILLS) / 16 < middle.splats < near.splats
    assert all(name.startswith("0-") for name in near.tiles)
    assert score(middle, views[1]) > COARSE_MATCH
    assert score(near, views[2]) > MATCH
    # The comparison would notice a scene that was half a metre off, or had lost its SH.
    moved = HILLS.replace(positions=HILLS.positions + np.array([0.5, 0, 0]))
    for wrong in (moved, HILLS.limited_to_sh_degree(0)):
        assert score(near, views[-1], wrong) < MATCH - 3


def test_utm_coordinates_stand_on_true_north(cesium, folder):
    pyproj = pytest.importorskip("pyproj")
    steps = f"+proj=topocentric +ellps=WGS84 +lon_0={SYDNEY[0]} +lat_0={SYDNEY[1]} +h_0={SYDNEY[2]}"
    ecef = pyproj.Transformer.from_pipeline(steps).transform(
        *HILLS.positions.T, direction="INVERSE"
    )
    to_utm = pyproj.Transformer.from_crs(4978, pyproj.CRS(32756).to_3d())
    utm = np.column_stack(to_utm.transform(*ecef))
    surveyed = HILLS.replace(positions=utm - utm[0], origin=utm[0])
    write(surveyed, folder / "utm/tileset.json", crs="EPSG:32756", tile_splats=2400)
    cesium.load("utm/tileset.json")
    view = view_from(-14, 8, 14)
    assert score(cesium.look(SYDNEY, view), view) > MATCH


def test_the_one_tile_for_cesium_shows_where_it_was_put(cesium, folder):
    write(HILLS, folder / "one.glb", preset="cesium", up="z", place=SYDNEY)
    cesium.load("one.tileset.json")
    view = view_from(14, 14, 16)
    assert score(cesium.look(SYDNEY, view), view) > MATCH


def test_an_environment_without_sh_does_not_cost_the_scene_its_own(cesium, folder):
    sky = HILLS[:2].limited_to_sh_degree(0).replace(positions=[[-99] * 3, [99] * 3], alphas=0.02)
    tree = replace(build_tree(HILLS, levels=1), environment=Content(count=2, load=lambda: sky))
    write(tree, folder / "sky/tileset.json", place=SYDNEY, up="z")
    cesium.load("sky/tileset.json")
    for view in (view_from(14, 14, 16), view_from(-14, 8, 14)):
        sight = cesium.look(SYDNEY, view)
        assert "environment.glb" in sight.tiles
        assert score(sight, view) > MATCH
