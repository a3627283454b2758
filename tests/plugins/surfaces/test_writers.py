"""Each file as other programs read it: trimesh, laspy and the Khronos validator."""

import json
import struct
import subprocess

import numpy as np
import pytest

import convertkit
from convertkit import OutputError
from convertkit.model import Place
from convertkit.model.surface import Surface
from tests.support.cameras import random_cameras
from tests.support.outside import ROOT

trimesh, laspy, pyproj = map(pytest.importorskip, ("trimesh", "laspy", "pyproj"))
pytest.importorskip("skimage")

CORNERS = np.array([[0, 0, 0], [1, 0, 0], [0, 2, 0], [0, 0, 3]])
TETRAHEDRON = Surface(
    vertices=CORNERS,
    triangles=[[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]],
    colors=30 + 60 * CORNERS,
    grain=0.05,
)
IN_FEET = {"up": "z", "meters_per_unit": 0.3048}


@pytest.mark.parametrize(
    ("name", "space", "matrix"),
    [
        ("a.mesh.glb", {}, [[-1, 0, 0], [0, -1, 0], [0, 0, 1]]),
        ("a.mesh.glb", IN_FEET, 0.3048 * np.array([[-1, 0, 0], [0, 0, 1], [0, 1, 0]])),
        ("my #1.obj", {}, [[-1, 0, 0], [0, -1, 0], [0, 0, 1]]),
        ("a.obj", IN_FEET, 0.3048 * np.array([[-1, 0, 0], [0, 0, 1], [0, 1, 0]])),
        ("a.stl", {}, [[1, 0, 0], [0, 0, 1], [0, -1, 0]]),
        ("a.stl", IN_FEET, 304.8 * np.eye(3)),
        ("a.mesh.ply", IN_FEET, np.eye(3)),
    ],
)
def test_a_mesh_has_its_formats_axes_and_units_and_its_colours(name, space, matrix, tmp_path):
    report = convertkit.write(TETRAHEDRON.with_space(**space), tmp_path / name)
    mesh = trimesh.load(tmp_path / name, force="mesh", process=False)
    back = np.linalg.inv(matrix).T
    np.testing.assert_allclose(mesh.triangles @ back, CORNERS[TETRAHEDRON.triangles], atol=1e-6)
    assert [note.subject for note in report.losses] == (["colors"] if "stl" in name else [])
    if "ply" in name:
        np.testing.assert_array_equal(mesh.visual.vertex_colors[:, :3], TETRAHEDRON.colors)
    elif "stl" not in name:
        colors = mesh.visual.material.to_color(mesh.visual.uv[mesh.faces].mean(1))[:, :3]
        np.testing.assert_allclose(colors, 30 + 60 * mesh.triangles_center @ back, atol=6)


def test_an_stl_has_the_bytes_of_the_format(tmp_path):
    convertkit.write(TETRAHEDRON.with_space(up="z"), tmp_path / "a.stl")
    data = (tmp_path / "a.stl").read_bytes()
    assert len(data) == 84 + 4 * 50 and not data.startswith(b"solid")
    assert struct.unpack_from("<I12fH", data, 80) == (4, 0, 0, -1, 0, 0, 0, 0, 2, 0, 1, 0, 0, 0)


def test_the_khronos_validator_has_no_complaint(node_modules, tmp_path):
    placed = TETRAHEDRON.with_space(origin=(5e5, 0, 0), place=Place.at(1, 2), credit='Ä "b"')
    path = tmp_path / "a.mesh.glb"
    assert not convertkit.write(placed, path).losses
    command = ["node", ROOT / "tests/peers/validate.mjs", path]
    assert json.loads(subprocess.run(command, capture_output=True, check=True).stdout) == []
    data = path.read_bytes()
    asset = json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")])["asset"]
    space = convertkit.Space.from_json(asset["extras"]["space"] | {"credit": asset["copyright"]})
    assert space == placed.space


def test_an_obj_replaces_only_its_own_files_and_keeps_a_credit_as_text(tmp_path):
    credited = TETRAHEDRON.with_space(credit="a\nv 9 9 9\\")
    for force in (False, True):
        convertkit.write(credited, tmp_path / "a.obj", force=force)
    assert (tmp_path / "a.obj").read_text().count("\nv ") == 4
    (tmp_path / "b.mtl").write_text("mine")
    with pytest.raises(OutputError, match=r"b\.mtl"):
        convertkit.write(credited, tmp_path / "b.obj", force=True)
    assert (tmp_path / "b.mtl").read_text() == "mine"


@pytest.mark.parametrize("name", ["a.las", "a.laz"])
def test_las_has_the_scenes_system_and_colours(name, tmp_path):
    scene = TETRAHEDRON.with_space(origin=(100, 200, 0), credit="Ä")
    options = {"crs": "EPSG:32633", "crs_offset": (4e5, 58e5, 30), "up": "z"}
    assert not convertkit.write(scene, tmp_path / name, **options).losses
    las = laspy.read(tmp_path / name)
    assert las.header.are_points_compressed == name.endswith("z")
    assert las.header.parse_crs().to_epsg() == 32633 and las.header.creation_date is None
    assert las.header.vlrs[1].record_data.decode() == "Ä"
    local = las.xyz - [400_100, 5_800_200, 30]
    assert len(local) == round(9 / TETRAHEDRON.grain**2)
    to_faces = np.column_stack([local, 1 - local @ [1, 1 / 2, 1 / 3]])
    np.testing.assert_allclose(to_faces.min(1), 0, atol=1e-5)
    colors = np.column_stack([las.red, las.green, las.blue]) / 257
    np.testing.assert_allclose(colors, 30 + 60 * local, atol=0.51)


def test_las_puts_a_longitude_and_latitude_in_its_utm_zone(tmp_path):
    convertkit.write(TETRAHEDRON, tmp_path / "a.las", place=(151.2, -33.9, 40), up="z")
    las = laspy.read(tmp_path / "a.las")
    assert las.header.parse_crs().to_epsg() == 32756
    corner = pyproj.Transformer.from_crs(4326, 32756).transform(-33.9, 151.2)
    np.testing.assert_allclose(las.header.mins, [*corner, 40], atol=0.1)


def test_las_without_a_place_has_z_up_in_metres(tmp_path):
    convertkit.write(TETRAHEDRON.with_space(up="-y", meters_per_unit=2), tmp_path / "a.las")
    header = laspy.read(tmp_path / "a.las").header
    assert header.parse_crs() is None
    np.testing.assert_allclose([header.mins, header.maxs], [[0, 0, -4], [2, 6, 0]], atol=0.3)


def test_a_capture_gives_its_sparse_points_as_they_are(tmp_path):
    capture = random_cameras(2, 6).with_space(up="z")
    convertkit.convert(capture, tmp_path / "a.points.ply", also=[tmp_path / "a.las"])
    found = convertkit.read(tmp_path / "a.points.ply", "point-ply").points
    np.testing.assert_array_equal(found.positions, capture.points.positions)
    np.testing.assert_allclose(laspy.read(tmp_path / "a.las").xyz, found.positions, atol=1e-5)
