import shlex

import numpy as np
import pytest

import convertkit
from convertkit import InputError
from convertkit.cli import main
from convertkit.maths import Similarity, earth
from tests.support.cameras import random_cameras
from tests.support.clouds import random_cloud

POINTS = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)], float)
# A quarter turn about z, twice the size, and a shift of (10, 20, 30).
TARGETS = np.array([(10, 20, 30), (10, 22, 30), (8, 20, 30), (10, 20, 32)], float)
CLEAN = (
    "name,x,y,z,to_x,to_y,to_z\n"
    "a,0,0,0,10.5,20,30\nb,1,0,0,10.5,22,30\nc,0,1,0,8.5,20,30\nd,0,0,1,10.5,20,32\n"
)
UTM = np.array([500_000.25, 5_678_000.5, 260])
SCENE = random_cloud(4).replace(positions=POINTS)


@pytest.fixture
def table(tmp_path):
    def save(targets, titles="to_x,to_y,to_z", points=POINTS):
        rows = [",".join(map(repr, row)) for row in np.hstack([points, targets]).tolist()]
        (path := tmp_path / "points.csv").write_text("\n".join([f"x,y,z,{titles}", *rows]))
        return ("align-points", path)

    return save


def coordinates(cloud):
    return cloud.positions + np.array(cloud.origin)


def test_the_fit_is_that_of_the_flags_worked_out_by_hand(table):
    found = convertkit.edit(SCENE, table(TARGETS))
    edits = [("scale", 2), ("rotate", (0, 0, 90)), ("translate", (10, 20, 30))]
    expected = convertkit.edit(SCENE, edits)
    for name in ("positions", "covariances", "sh_rest"):
        np.testing.assert_allclose(getattr(found, name), getattr(expected, name), atol=1e-5)


def test_each_points_residual_is_reported(table, tmp_path):
    # No similarity can follow corners that rise and fall by turns, so each is left 0.02 off.
    square = np.array([(1, 1, 0), (-1, 1, 0), (-1, -1, 0), (1, -1, 0), (0, 0, 0)], float)
    rises = np.outer([0.02, -0.02, 0.02, -0.02, 0], [0, 0, 1])
    edit = table(square + rises, points=square)
    report = convertkit.convert(SCENE, tmp_path / "a.ply", edits=[edit])
    [fit] = report.details["alignments"]
    assert [each["residual"] for each in fit["points"]] == pytest.approx([0.02] * 4 + [0])
    assert fit["residual"] == pytest.approx(0.02 * 0.8**0.5)
    assert "control point 'line 3' is off by 0.02" in [note.message for note in report.notes]


@pytest.mark.parametrize("origin", [(0, 0, 0), UTM])
def test_the_printed_flags_do_the_same(origin, table, tmp_path):
    convertkit.write(SCENE.replace(origin=tuple(origin)), source := tmp_path / "a.ply")
    targets = Similarity.from_degrees(20, -50, 130).apply(POINTS) * 1.7 + 3 + origin
    edit = table(targets, points=POINTS + origin)
    report = convertkit.convert(source, tmp_path / "b.ply", edits=[edit])
    [message] = [note.message for note in report.notes if note.subject == "align-points"]
    flags = shlex.split(message.split("as by ")[1].split(";")[0])
    assert main([str(source), str(tmp_path / "c.ply"), *flags]) == 0
    for name in ("b.ply", "c.ply"):
        found = coordinates(convertkit.read(tmp_path / name))
        np.testing.assert_allclose(found, targets, rtol=0, atol=1e-4)


@pytest.mark.parametrize("options", [{}, {"crs_offset": (500_000, 5_678_000, 0)}, {"up": "y"}])
def test_points_in_a_projected_system(options, table):
    pytest.importorskip("pyproj")
    edit = table(TARGETS + UTM, "easting,northing,height")
    found = convertkit.edit(SCENE, edit, crs="EPSG:32633", **options)
    space = found.space
    assert (space.place.crs, space.meters_per_unit) == ("EPSG:32633", 1)
    assert space.up == options.get("up", "z")
    on_map = space.place.to_frame.apply(coordinates(found))
    np.testing.assert_allclose(on_map, TARGETS + UTM, rtol=0, atol=1e-4)


def test_longitudes_and_latitudes_give_a_place(table):
    pyproj = pytest.importorskip("pyproj")
    steps = "+proj=topocentric +ellps=WGS84 +lon_0=15 +lat_0=51.25 +h_0=260"
    ecef = pyproj.Transformer.from_pipeline(steps).transform(*TARGETS.T, direction="INVERSE")
    degrees = pyproj.Transformer.from_crs(4978, 4979, always_xy=True).transform(*ecef)
    edit = table(np.column_stack(degrees), "lon,lat,height")
    found = convertkit.edit(SCENE, edit)
    assert (found.space.up, found.space.meters_per_unit) == ("-y", 1)
    on_earth = found.space.place.to_earth.apply(coordinates(found))
    np.testing.assert_allclose(on_earth, np.column_stack(ecef), rtol=0, atol=1e-4)
    on_map = pyproj.Transformer.from_crs(4979, pyproj.CRS(32633).to_3d(), always_xy=True)
    found = coordinates(convertkit.edit(SCENE, edit, crs="EPSG:32633"))
    np.testing.assert_allclose(found.T, on_map.transform(*degrees), rtol=0, atol=1e-4)


def test_what_the_table_does_not_say_follows_the_scene(table):
    known = SCENE.with_space(up="x", meters_per_unit=1.0)
    space = convertkit.edit(known, table(TARGETS)).space
    assert (space.up, space.meters_per_unit) == ("y", pytest.approx(0.5))
    leaning = Similarity.from_degrees(0, 0, 40).apply(POINTS)
    assert convertkit.edit(known, table(leaning)).space.up is None
    space = convertkit.edit(known, table(TARGETS, "easting,northing,height")).space
    assert (space.up, space.place) == ("z", None)
    placed = convertkit.edit(SCENE, [], place=(15, 51, 260))
    moved = convertkit.edit(placed, table(TARGETS))
    ends = [each.space.place.to_earth.apply(coordinates(each)) for each in (placed, moved)]
    np.testing.assert_allclose(*ends, rtol=0, atol=1e-4)
    assert np.linalg.norm(ends[0][0] - earth.east_north_up(15, 51, 260)[:3, 3]) < 1e-4


def test_a_capture_is_fitted_too(table):
    capture = random_cameras(2, 5)
    edits = [("scale", 2), ("rotate", (0, 0, 90)), ("translate", (10, 20, 30))]
    found, expected = (convertkit.edit(capture, each) for each in (table(TARGETS), edits))
    np.testing.assert_allclose(found.points.positions, expected.points.positions, atol=1e-5)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Survey of May\n\n" + CLEAN.upper().replace("\n", "\n,,,,,,\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").replace("to_", "To "),
        "#" + CLEAN.replace(",", ", ") + "# measured twice\n",
        "\n".join(",".join(line.split(",")[::-1]) for line in CLEAN.splitlines()),
    ],
)
def test_a_table_as_people_save_it(text, tmp_path):
    (path := tmp_path / "points.csv").write_bytes(text.encode())
    found = convertkit.edit(SCENE, ("align-points", path))
    np.testing.assert_allclose(found.positions, np.add(TARGETS, (0.5, 0, 0)), atol=1e-5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "needs a header line"),
        (CLEAN.replace("to_z", "depth"), "needs a header line"),
        (CLEAN.replace("name", "X"), "two columns for x"),
        (CLEAN.split("c,")[0], "at least 3 control points, and has 2"),
        (CLEAN.replace("8.5", "nan"), "line 4 has 'nan'"),
        (CLEAN.replace("8.5", ""), "line 4 has an empty cell"),
        (CLEAN.replace("8.5", "8,5"), "line 4 has more cells"),
        (CLEAN.replace("to_x,to_y", "to_y,to_x"), "mirror image"),
        (CLEAN.replace("8.5", "85000"), "no turn, shift and scale fits its points"),
        (CLEAN + "Total,1,1,1,40,82,122\n", "no turn, shift and scale fits its points"),
        ("x,y,z,to_x,to_y,to_z\n0,0,0,1,1,1\n1,0,0,1,1,1\n0,1,0,1,1,1", "on one line"),
        (CLEAN.replace(",32", ",35"), "no turn, shift and scale fits"),
        (CLEAN.replace("c,0,1", "c,2,0").replace("d,0,0,1", "d,3,0,0"), "on one line"),
        (CLEAN.replace("to_x,to_y,to_z", "lon,lat,h").replace("22", "122"), "a latitude lies"),
    ],
)
def test_a_bad_table_is_refused(text, message, tmp_path):
    (path := tmp_path / "points.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        convertkit.edit(SCENE, ("align-points", path))


def test_points_that_are_not_in_the_scene_are_refused(table):
    with pytest.raises(InputError, match="far from the scene"):
        convertkit.edit(SCENE, table(POINTS, points=TARGETS))
