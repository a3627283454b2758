"""A scene stays where it is on the Earth, and upright, whatever is done with it.

Where splats lie is taken from the bytes of a tileset, and where they should lie from pyproj.
"""

import json
from itertools import product

import numpy as np
import pytest

import convertkit
from convertkit import GaussianCloud, LossError
from convertkit.maths import Similarity
from convertkit.plugin.registry import installed
from tests.plugins.tiles3d import oracle
from tests.support.clouds import notes

pyproj = pytest.importorskip("pyproj")

SITE, UTM, OFFSET = (-122.4783, 37.8199, 75), "EPSG:32633", (500_000.25, 5_678_000.5, 260)
TO_ENU = {
    "z": np.eye(3),
    "y": np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]]),
    "-y": np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]]),
}
HOLDERS = {
    "3d-tiles": "t/tileset.json",
    "gltf": "a.glb",
    "ply": "a.ply",
    "compressed-ply": "a.compressed.ply",
    "usd": "a.usdc",
    "rad": "a.rad",
}


def site_points(rng):
    """East, north and up: level ground of 10 × 10 m, and a mast of 2 m off its middle."""
    ground = np.array([(x, y, 0) for x, y in product(np.linspace(-4, 6, 9), repeat=2)])
    ground[:, :2] += rng.uniform(-0.2, 0.2, (len(ground), 2))
    return np.vstack([ground, np.linspace((3, 1, 0.5), (3, 1, 2), 6)])


def cloud_of(points, **others):
    """Each splat twice, so that merging down to half moves none."""
    count = 2 * len(points)
    return GaussianCloud.from_physical(
        positions=np.repeat(points, 2, 0),
        scales=np.full((count, 3), 0.2),
        rotations=np.tile([1, 0, 0, 0], (count, 1)),
        alphas=np.full(count, 0.4),
        colors=np.full((count, 3), 0.5),
        **others,
    )


def from_site(points, site=SITE, heading=0):
    turned = Similarity.from_degrees(0, 0, -heading).apply(points)
    steps = "+proj=topocentric +ellps=WGS84 +lon_0={} +lat_0={} +h_0={}".format(*site)
    transformer = pyproj.Transformer.from_pipeline(steps)
    return np.column_stack(transformer.transform(*turned.T, direction="INVERSE"))


def from_utm(points, offset=OFFSET):
    transformer = pyproj.Transformer.from_crs(pyproj.CRS(UTM).to_3d(), 4978)
    return np.column_stack(transformer.transform(*(points + np.array(offset)).T))


def on_earth(path):
    if not path.name.endswith("tileset.json"):
        convertkit.convert(path, path := path.parent / "seen/tileset.json", levels=1)
    return oracle.finest_centres(path)


def assert_among(found, expected):
    """Each found splat is within a centimetre of an expected one, and a good part is found."""
    distances = np.linalg.norm(found[:, None] - expected, axis=2)
    assert distances.min(1).max() < 0.01
    assert len(set(distances.argmin(1))) > len(expected) / 4


def edits_for(up):
    """Each edit's value, and what it does to points east, north and up if it moves them."""
    vertical = TO_ENU[up].T @ [0, 0, 1]
    shift = np.eye(4)[:3]
    shift[0, 3] = 2
    far = 1e8
    return {
        "translate": (tuple(vertical * 3), lambda points: points + np.array([0, 0, 3])),
        "rotate": (tuple(vertical * 40), Similarity.from_degrees(0, 0, 40).apply),
        "scale": (0.5, lambda points: points / 2),
        "mirror": ("x", lambda points: points * [-1, 1, 1]),
        "transform": (tuple(shift.flat), lambda points: points + np.array([2, 0, 0])),
        "axes": ("rdf:ruf", None),
        "recenter": (None, None),
        "level-ground": (None, None),
        "crop-box": ((-far,) * 3 + (far,) * 3, None),
        "crop-sphere": ((0, 0, 0, far), None),
        "min-opacity": (0.1, None),
        "min-size": (0.01, None),
        "max-size": (1, None),
        "filter": ("opacity>0.1", None),
        "remove-invalid": (None, None),
        "remove-floaters": (0.1, None),
        "max-splats": (170, None),
        "show-removed": (None, None),
        "decimate": ("50%:merge", None),
        "sort": (None, None),
        "exposure": (1, None),
        "saturation": (0, None),
        "temperature": (20, None),
        "tint": (20, None),
        "scale-to": ("0,0,0:0,4,0=2", lambda points: points / 2),
    }


def test_the_cases_below_cover_every_edit_and_every_format_that_holds_a_place():
    registry = installed()
    edits = [each for each in registry.operations.values() if "cloud" in each.kinds]
    plugins = tuple(f"convertkit_plugins.{name}." for name in ("edits", "color", "alignment"))
    built_in = {each.name for each in edits if each.apply.startswith(plugins)}
    # These two give a scene another place, which tests/plugins/alignment checks.
    assert built_in - {"align-to", "align-points"} == set(edits_for("z"))
    for name, each in registry.formats.items():
        holds = each.capabilities({option.name: option.default for option in each.options})
        if each.reader and each.writer and each.kind != "cameras" and holds.place:
            assert name in HOLDERS


@pytest.mark.parametrize(("row", "up"), list(enumerate(["z", "y"])))
@pytest.mark.parametrize(("column", "edit"), list(enumerate(edits_for("z"))))
def test_through_every_edit_and_format(row, up, column, edit, tmp_path):
    """Over all the cases, each pair of formats occurs, and each edit with both kinds of place."""
    rng, files = np.random.default_rng([row, column]), list(HOLDERS.values())
    first, second = (
        files[each] for each in divmod((20 * row + column) % len(files) ** 2, len(files))
    )
    source, target = tmp_path / "in" / first, tmp_path / "out" / second
    points = site_points(rng)
    if (row + column) % 2:
        site, heading = rng.uniform([-180, -85, -50], [180, 85, 3000]), rng.uniform(0, 360)
        options, to_earth = {"place": (*site, heading)}, lambda p: from_site(p, site, heading)
    else:
        options, to_earth = {"crs": UTM, "crs_offset": OFFSET}, from_utm
    convertkit.write(cloud_of(points @ TO_ENU[up]), source, up=up, **options)
    value, moved = edits_for(up)[edit]
    if moved and "crs" in options and first == HOLDERS["3d-tiles"]:
        # A tileset has a level frame of its own, so it is first read back into the system.
        convertkit.convert(source, source := tmp_path / "utm.ply", up=up, **options)
    convertkit.convert(source, target, edits=[(edit, value)])
    assert_among(on_earth(target), to_earth(moved(points) if moved else points))


@pytest.fixture
def points():
    return site_points(np.random.default_rng(0))


def tileset(points, folder, up="z", **options):
    convertkit.write(cloud_of(points @ TO_ENU[up]), folder / "tileset.json", up=up, **options)
    return folder / "tileset.json"


@pytest.mark.parametrize("up", ["z", "y"])
def test_in_place_under_a_budget_and_as_one_glb(up, points, tmp_path):
    path, expected = (
        tileset(points, tmp_path / "t", up, place=(*SITE, 30)),
        from_site(points, SITE, 30),
    )
    convertkit.convert(path, path, edits=["sort"], force=True)
    assert_among(on_earth(path), expected)
    convertkit.convert(path, tmp_path / "b/tileset.json", target_size="1MB")
    assert_among(on_earth(tmp_path / "b/tileset.json"), expected)
    report = convertkit.convert(path, tmp_path / "one.glb", preset="cesium", verify=True)
    assert_among(on_earth(tmp_path / "one.tileset.json"), expected)
    assert not report.losses
    facts = convertkit.info(tmp_path / "one.tileset.json")
    assert (facts["place"], facts["up"]) == ([*SITE, 30], up)


def test_a_budget_that_merges_splats_keeps_a_projected_place(points, tmp_path):
    source = tmp_path / "a.ply"
    convertkit.write(cloud_of(points), source, crs=UTM, crs_offset=OFFSET)
    report = convertkit.convert(source, tmp_path / "t/tileset.json", target_psnr=35, verify=True)
    assert (
        np.abs(on_earth(tmp_path / "t/tileset.json").mean(0) - from_utm(points).mean(0)).max() < 1
    )
    assert report.errors["position"].worst < 0.01


@pytest.mark.parametrize("tilt", [0, 3])
@pytest.mark.parametrize("has_origin", [False, True])
def test_a_surveyed_site_is_levelled_about_itself_with_z_up(tilt, has_origin, points, tmp_path):
    tilted = Similarity.from_degrees(tilt, 0, 0).apply(points)
    cloud = cloud_of(tilted, origin=OFFSET) if has_origin else cloud_of(tilted)
    offset = {} if has_origin else {"crs_offset": OFFSET}
    convertkit.convert(cloud, tmp_path / "tileset.json", edits=["level-ground"], crs=UTM, **offset)
    assert_among(on_earth(tmp_path / "tileset.json"), from_utm(points))


@pytest.mark.parametrize("up", ["z", "y"])
@pytest.mark.parametrize("first_place", [None, (8, 47, 400)])
def test_a_recorded_up_serves_a_new_place_levelling_and_pictures(up, first_place, points, tmp_path):
    path = tileset(points, tmp_path / "t", up, place=first_place)
    convertkit.convert(path, tmp_path / "u/tileset.json", edits=["level-ground"], place=SITE)
    assert_among(on_earth(tmp_path / "u/tileset.json"), from_site(points))
    bare = convertkit.read(path).with_space(up=None, place=None)
    pictures = [convertkit.render(each, size=(32, 32), **options) for each, options in
                [(convertkit.read(path), {}), (bare, {"up": up}), (bare, {})]]  # fmt: skip
    assert np.array_equal(pictures[0], pictures[1])
    assert not np.array_equal(pictures[0], pictures[2])


def test_a_wrong_up_is_corrected_where_the_scene_stands(points, tmp_path):
    convertkit.write(cloud_of(points), tmp_path / "t/tileset.json", place=(*SITE, 30))
    convertkit.convert(tmp_path / "t", tmp_path / "u/tileset.json", up="z")
    assert_among(on_earth(tmp_path / "u/tileset.json"), from_site(points, SITE, 30))


def own_coordinates(cloud):
    return cloud.positions[::2] + np.array(cloud.origin)


def test_map_coordinates_are_scaled_about_their_origin_or_a_pivot(points):
    cloud = cloud_of(points, origin=OFFSET)
    scaled = convertkit.edit(cloud, ("scale", 0.99))
    np.testing.assert_allclose(own_coordinates(scaled), points * 0.99 + OFFSET, rtol=0, atol=1e-5)
    pivot = np.add(OFFSET, (1, 2, 0))
    turned = convertkit.edit(cloud, ("rotate", (0, 0, 180)), pivot=tuple(pivot))
    expected = pivot + (points - (1, 2, 0)) * [-1, -1, 1]
    np.testing.assert_allclose(own_coordinates(turned), expected, rtol=0, atol=1e-5)
    in_floats = convertkit.edit(cloud_of(points + OFFSET), ("scale", 0.99))
    assert np.abs(own_coordinates(in_floats) - points - OFFSET).max() < 1


@pytest.mark.parametrize(("up", "others"), [("z", "z"), ("-y", "z")])
def test_tilesets_merge_where_they_stand(up, others, points, tmp_path):
    north = (SITE[0], SITE[1] + 0.001, 80)
    inputs = [
        tileset(points, tmp_path / "a", up, place=SITE),
        tileset(points, tmp_path / "b", others, place=(*north, 90)),
    ]
    convertkit.convert(inputs, tmp_path / "m/tileset.json")
    expected = np.vstack([from_site(points), from_site(points, north, 90)])
    assert oracle.worst_miss(on_earth(tmp_path / "m/tileset.json"), expected.repeat(2, 0)) < 0.01
    report = convertkit.convert(inputs, tmp_path / "m.sog")
    assert "placement" in notes(report, "dropped")
    assert 111 < np.ptp(convertkit.read(tmp_path / "m.sog").positions, axis=0).max() < 125


def test_a_tileset_merges_with_a_scan_in_a_projected_system(points, tmp_path):
    site = (15.001, 51.25, 260)
    scan = tmp_path / "scan.ply"
    convertkit.write(cloud_of(points, origin=OFFSET), scan, crs=UTM)
    inputs = [scan, tileset(points, tmp_path / "a", place=site)]
    expected = np.vstack([from_utm(points), from_site(points, site)]).repeat(2, 0)
    for name, order in (("m", inputs), ("n", inputs[::-1])):
        convertkit.convert(order, tmp_path / name / "tileset.json")
        assert oracle.worst_miss(on_earth(tmp_path / name / "tileset.json"), expected) < 0.01


def test_xgrids_scans_merge_by_their_offsets(points, tmp_path):
    offsets = [OFFSET, np.add(OFFSET, (100, 40, 3))]
    for index, offset in enumerate(offsets):
        convertkit.write(cloud_of(points), path := tmp_path / f"{index}.ply")
        lines = [f"offset{axis} {value}" for axis, value in zip("xyz", offset, strict=True)]
        comments = "".join(f"comment {line}\n" for line in [*lines, "epsg 32633"])
        path.write_bytes(path.read_bytes().replace(b"element", f"{comments}element".encode(), 1))
    convertkit.convert([tmp_path / "0.ply", tmp_path / "1.ply"], tmp_path / "m.ply")
    expected = np.vstack([from_utm(points, offset) for offset in offsets]).repeat(2, 0)
    assert oracle.worst_miss(on_earth(tmp_path / "m.ply"), expected) < 0.01
    # Naming the system and the offset again must not add the offset twice.
    convertkit.convert(tmp_path / "0.ply", tmp_path / "t/tileset.json", crs=UTM, crs_offset=OFFSET)
    assert_among(on_earth(tmp_path / "t/tileset.json"), from_utm(points))


def test_strict_refuses_to_lose_a_place_but_not_an_up(points, tmp_path):
    with pytest.raises(LossError, match="place on the Earth"):
        convertkit.write(cloud_of(points), tmp_path / "a.splat", place=SITE, strict=True)
    convertkit.write(cloud_of(points).with_space(up="z"), tmp_path / "a.splat", strict=True)


def test_a_quarter_turn_to_another_convention_takes_up_along(points):
    def up_after(edit, up, **options):
        return convertkit.edit(cloud_of(points).with_space(up=up), edit, **options).space.up

    assert up_after(("rotate", (90, 0, 0)), "z") == up_after(("axes", "rfu:rdf"), "z") == "-y"
    assert up_after(("rotate", (3, 0, 0)), "z") == "z"
    assert up_after(("rotate", (180, 0, 0)), "-y") == "-y"
    assert convertkit.edit(cloud_of(points), ("rotate", (90, 0, 0)), up="z").space.up == "z"


def test_the_unit_and_a_credit_reach_the_globe(points, tmp_path):
    credit = "Zoë <b>&</b> co"
    cloud = cloud_of(points * 100).with_space(up="z", meters_per_unit=0.01, credit=credit)
    convertkit.write(cloud, path := tmp_path / "tileset.json", place=SITE)
    assert_among(on_earth(path), from_site(points))
    [line] = json.loads(path.read_text())["asset"]["extras"]["cesium"]["credits"]
    assert line == {"html": "Zoë &lt;b&gt;&amp;&lt;/b&gt; co"}
    assert convertkit.info(path)["credit"] == convertkit.read(path).space.credit == credit


@pytest.mark.parametrize("up", ["z", "y"])
def test_a_capture_is_pictured_with_the_up_of_its_cameras(up, tmp_path):
    level = [Similarity.from_degrees(0, 0, a).orthogonal @ TO_ENU["y"] for a in (0, 120, 240)]
    poses = [Similarity(TO_ENU[up].T @ each, 1, TO_ENU[up].T @ each[:, 2]).matrix for each in level]
    frames = [
        {"file_path": f"{n}.png", "transform_matrix": p.tolist()} for n, p in enumerate(poses)
    ]
    lens = {"w": 8, "h": 8, "fl_x": 8, "fl_y": 8, "cx": 4, "cy": 4}
    (path := tmp_path / "transforms.json").write_text(json.dumps(lens | {"frames": frames}))
    pictures = []
    for options in ({}, {"up": up}, {"up": "-y"}):
        convertkit.convert(path, tmp_path / "a.png", image_size="48x48", force=True, **options)
        pictures.append((tmp_path / "a.png").read_bytes())
    assert pictures[0] == pictures[1] != pictures[2]
