"""From splats to a surface, on scenes whose true surface is known."""

import sys
from functools import cache

import numpy as np
import pytest

import convertkit
from convertkit import LimitError, Limits, MissingExtraError, Report, UnsupportedError, UsageError
from tests.meshing import shapes
from tests.support.surfaces import dots, joined, on_sphere, wall

trimesh = pytest.importorskip("trimesh")
pytest.importorskip("skimage")

BALL = shapes.sphere().cloud
COARSE = {"mesh_voxel": 0.15}


def surface_of(cloud, **options):
    return convertkit.read(cloud, kind="surface", **options)


def as_trimesh(surface):
    return trimesh.Trimesh(surface.vertices, surface.triangles, process=False)


@cache
def made(name):
    shape = getattr(shapes, name)()
    return shape, surface_of(shape.cloud, mesh_triangles=6000, threads=1)


@pytest.mark.parametrize("name", ["sphere", "torus", "room", "thin_wall"])
def test_the_mesh_is_within_half_a_splat_of_the_true_surface_and_has_its_colours(name):
    shape, surface = made(name)
    points, _ = trimesh.sample.sample_surface(as_trimesh(surface), 5000, seed=0)
    assert np.percentile(shape.distance(points), 95) < shapes.SIGMA
    assert 5000 < len(surface) <= 6000
    assert np.percentile(abs(surface.colors / 255 - shapes.color_at(surface.vertices)), 95) < 0.03


@pytest.mark.parametrize(
    ("name", "euler", "volume"),
    [("sphere", 2, 4 / 3 * np.pi), ("torus", 0, 2 * np.pi**2 * 0.35**2)],
)
def test_closed_shapes_are_watertight_and_face_outward(name, euler, volume):
    mesh = as_trimesh(made(name)[1])
    assert mesh.is_watertight and mesh.is_winding_consistent and mesh.euler_number == euler
    assert mesh.volume == pytest.approx(volume, rel=0.03)


def test_splats_with_gaps_between_them_still_make_a_closed_surface():
    surface = surface_of(BALL.replace(scales=[0.027, 0.027, 0.003]), mesh_voxel=0.06)
    assert as_trimesh(surface).is_watertight
    np.testing.assert_allclose(np.linalg.norm(surface.vertices, axis=1), 1, atol=0.027)


def test_a_thin_wall_has_both_sides_and_no_hole():
    mesh = as_trimesh(made("thin_wall")[1])
    assert mesh.is_watertight and mesh.euler_number == 2
    assert mesh.area == pytest.approx(2 * 2.4 * 1.6, rel=0.1)


def test_a_room_has_its_inside_and_its_doorway_is_open():
    mesh = as_trimesh(made("room")[1])
    walls = 2 * (3 * 2.4 + 3 * 1.6 + 2.4 * 1.6) - 0.8 * 1.2
    inward = np.einsum("ni,ni->n", mesh.face_normals, mesh.triangles_center) < 0
    assert mesh.area_faces[inward].sum() == pytest.approx(walls, rel=0.1)
    x, y, z = trimesh.sample.sample_surface(mesh, 5000, seed=0)[0].T
    assert not ((abs(x) < 0.3) & (y > -0.3) & (y < 0.7) & (z > 0.5)).any()


def test_islands_and_strays_go_and_a_second_object_stays():
    crumb = dots(on_sphere(60, 0.06) + np.array([0, 1.35, 0]), 0.04)
    moon = dots(on_sphere(600, 0.4) + np.array([1.8, 0, 0]), 0.05)
    surface = surface_of(joined(BALL, crumb, moon, dots([[1e6, 0, 0]], 0.05)))
    assert as_trimesh(surface).body_count == 2
    assert surface.vertices.max(0) == pytest.approx([2.2, 1, 1], abs=0.05)


def test_a_floor_of_large_splats_stays_and_a_cloud_of_them_goes():
    floor = wall(1, 1, half=(1.5, 1, 1.5), step=0.3)
    haze = dots(np.random.default_rng(0).normal([0, -2.2, 0], 0.3, (7, 3)), 0.3)
    mesh = as_trimesh(surface_of(joined(BALL, floor, haze), mesh_voxel=0.07))
    x, y, z = mesh.triangles_center.T
    on_top = (abs(y - 1) < 0.25) & (np.hypot(x, z) > 1) & (mesh.face_normals[:, 1] < 0)
    assert mesh.area_faces[on_top].sum() > 0.8 * (9 - np.pi) and y.min() > -1.1


def test_the_size_and_the_origin_of_a_scene_do_not_matter_nor_do_threads():
    far = convertkit.edit(BALL, ("scale", 0.001)).with_space(origin=(5e5, 5e6, 9), credit="Ä")
    one, two = (surface_of(far, mesh_voxel=1e-4, threads=threads) for threads in (1, 2))
    assert one.space == far.space and as_trimesh(one).is_watertight
    np.testing.assert_allclose(np.linalg.norm(one.vertices, axis=1), 0.001, rtol=0.03)
    np.testing.assert_allclose(one.colors / 255, shapes.color_at(1000 * one.vertices), atol=0.08)
    for name in ("vertices", "triangles", "colors"):
        np.testing.assert_array_equal(getattr(one, name), getattr(two, name))


@pytest.mark.parametrize(
    "cloud",
    [BALL[:0], BALL.replace(alphas=0.01), dots(on_sphere(300), 0.02, 0.1), dots([[0, 0, 0]], 0.1)],
    ids=["empty", "faint", "mist", "one splat"],
)
def test_a_scene_with_no_surface_is_refused(cloud, tmp_path):
    with pytest.raises(UnsupportedError, match="has no surface"):
        convertkit.write(cloud, tmp_path / "a.stl")
    assert not list(tmp_path.iterdir())


def test_a_voxel_past_the_limits_is_refused_before_the_depth_is_drawn(monkeypatch):
    monkeypatch.delattr("convertkit.meshing.bridge.take_pictures")
    with pytest.raises(LimitError, match="--mesh-voxel 1e-05 would pass the limit"):
        surface_of(BALL, mesh_voxel=1e-5)
    with pytest.raises(LimitError, match="limit of 1,000 voxels"):
        surface_of(BALL, limits=Limits(voxels=1000), **COARSE)
    for size, why in ((50, "larger than the scene"), (0, "above 0"), ("nan", "above 0")):
        with pytest.raises(UsageError, match=why):
            surface_of(BALL, mesh_voxel=size)


def test_several_outputs_share_one_surface_which_follows_the_edits(monkeypatch, tmp_path):
    from convertkit.meshing import bridge

    calls, original = [], bridge.cloud_to_surface
    monkeypatch.setattr(
        bridge, "cloud_to_surface", lambda *given: calls.append(1) or original(*given)
    )
    also = [tmp_path / name for name in ("a.mesh.ply", "a.points.ply", "a.las")]
    edits = [("translate", (3, 0, 0))]
    options = {"crs": "EPSG:32633", "also": also, "edits": edits, **COARSE}
    report = convertkit.convert(BALL, tmp_path / "a.ply", **options)
    assert len(calls) == 1 and not report.losses
    for each in report.also:
        assert "splats" in [note.subject for note in each.losses]
        assert each.output["crs"] == "EPSG:32633"
    points = convertkit.read(also[1], "point-ply").points.positions
    np.testing.assert_allclose(np.linalg.norm(points - [3, 0, 0], axis=1), 1, atol=0.03)


def test_a_batch(cli, tmp_path):
    convertkit.write(BALL, source := tmp_path / "in/a.ply")
    flags = "--mesh-voxel", "0.15", "--mesh-triangles", "500", "--threads", "1"
    assert cli("batch", source.parent, "--to", "mesh-ply", "--out", tmp_path, *flags).status == 0
    assert len(trimesh.load(tmp_path / "a.mesh.ply").faces) == 500


def test_a_missing_library_names_the_extra(monkeypatch):
    for name in ("bridge", "extraction"):
        monkeypatch.delitem(sys.modules, f"convertkit.meshing.{name}", raising=False)
        monkeypatch.delattr(f"convertkit.meshing.{name}", raising=False)
    monkeypatch.setitem(sys.modules, "skimage.measure", None)
    with pytest.raises(MissingExtraError, match="'mesh' extra"):
        surface_of(BALL, report=Report())
