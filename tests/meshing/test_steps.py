"""The steps that work on a mesh alone."""

import io

import numpy as np
import pytest
from PIL import Image

from convertkit import Limits, Report
from convertkit.maths import Similarity
from convertkit.model import transform
from convertkit.model.surface import Surface
from tests.meshing.shapes import color_at

pytest.importorskip("skimage")

from convertkit.meshing import bake_texture, sample_points
from convertkit.meshing.mesh import Mesh, simplified, without_fringe


def sheet(vertices):
    """A mesh from a grid of points (rows, columns, 3)."""
    numbers = np.arange(vertices.size // 3).reshape(vertices.shape[:2])
    a, b, c, d = (numbers[i:, j:][: -1 + i or None, : -1 + j or None] for i, j in np.ndindex(2, 2))
    return Mesh(vertices.reshape(-1, 3), np.stack([a, c, d, a, d, b], -1).reshape(-1, 3))


def painted(mesh, grain=0.01):
    def paint(points, normals):
        return np.rint(255 * color_at(points)).astype(np.uint8)

    return Surface(**mesh._asdict(), paint=paint, grain=grain)


def test_a_chart_that_would_cover_itself_is_cut():
    radii, angles = np.meshgrid([0.5, 0.75, 1], np.linspace(0, 6 * np.pi, 90))
    ramp = sheet(np.dstack([radii * np.cos(angles) + 2, radii * np.sin(angles) + 2, angles / 10]))
    # A far vertex widens the grid along which charts are cut, so that the ramp lies in one cell.
    surface = painted(ramp._replace(vertices=np.vstack([ramp.vertices, [99, 0, 0]])))
    texture = bake_texture(surface)
    np.testing.assert_array_equal(texture.sources[texture.triangles], surface.triangles)
    picture = np.asarray(Image.open(io.BytesIO(texture.jpeg))) / 255
    columns, rows = (texture.uvs[texture.triangles].mean(1) * len(picture)).astype(int).T
    wanted = color_at(surface.vertices[surface.triangles].mean(1))
    np.testing.assert_allclose(picture[rows, columns], wanted, atol=0.06)


def test_points_are_spread_by_area_and_coloured_where_they_are():
    x, y = np.meshgrid(np.linspace(0, 1, 9) ** 3, np.linspace(0, 1, 5))
    surface = painted(sheet(np.dstack([x, y, 0 * x]))).with_space(origin=(5e6, 0, 0))
    points = sample_points(surface, Limits())
    local = points.positions - [5e6, 0, 0]
    counts = np.histogram2d(*local.T[:2], 5, [(0, 1)] * 2)[0]
    np.testing.assert_allclose(counts, 100 * 100 / 25, rtol=0.05)
    np.testing.assert_allclose(points.colors / 255, color_at(local), atol=0.003)


def test_doubtful_parts_go_from_an_open_edge_but_leave_no_hole():
    x, y = np.meshgrid(np.arange(9.0), np.arange(9.0))
    mesh = sheet(np.dstack([x, y, 0 * x]))
    trimmed = without_fringe(mesh, ((x > 6) | ((x == 3) & (y == 3))).ravel())
    assert trimmed.vertices.max(0).tolist() == [6, 8, 0] and len(trimmed.triangles) == 2 * 6 * 8


def test_the_count_is_met_even_where_no_edge_can_collapse(monkeypatch):
    monkeypatch.setattr("fast_simplification.simplify", lambda *mesh, **_: mesh)
    x, y = np.meshgrid(np.arange(60.0), np.arange(60.0))
    mesh = simplified(sheet(np.dstack([x, y, 0 * x])), 100)
    assert 50 < len(mesh.triangles) <= 100
    assert np.ptp(mesh.vertices[:, :2], axis=0).min() > 45


def test_a_mirrored_surface_keeps_its_outside_and_its_paint():
    x, y = np.meshgrid(np.arange(3.0), np.arange(3.0))
    before = painted(sheet(np.dstack([x, y, x])))
    move = Similarity(np.diag([1.0, 1, -1]), 2, np.array([5e6, 0, 0]))
    after = transform(before, move, Report())
    np.testing.assert_allclose(after.vertices + after.space.origin, move.apply(before.vertices))
    np.testing.assert_allclose(after.normals(), before.normals() * [1, 1, -1], atol=1e-6)
    np.testing.assert_array_equal(after.paint(after.vertices, after.normals()), before.colors)
    assert after.grain == 2 * before.grain
