"""The .collision.glb of a scene."""

import json
import subprocess

import numpy as np
import pytest

import convertkit
from convertkit_plugins.collision import meshing
from tests.plugins.collision import oracle
from tests.support.outside import ROOT
from tests.support.rooms import panel
from tests.support.surfaces import dots, joined, on_sphere

SHAPES = ("smooth", "faces")
BALL = dots(on_sphere(3000), 0.02)
CLUTTER = joined(
    panel((-1, 1), 0, (-1, 1)), dots(np.random.default_rng(0).uniform(-0.5, 0.5, (300, 3)), 0.02)
)


def signed_volume(vertices, triangles):
    return np.linalg.det(vertices[triangles].astype(float)).sum() / 6


@pytest.mark.parametrize("shape", SHAPES)
def test_the_mesh_is_closed_and_holds_the_voxels(tmp_path, shape):
    convertkit.write(CLUTTER, tmp_path / "a.voxel.json", collision_mesh=shape, voxel_size=0.1)
    vertices, triangles = oracle.read_mesh(tmp_path / "a.collision.glb")
    edges = np.stack([triangles, np.roll(triangles, 1, 1)], -1).reshape(-1, 2)
    assert sorted(edges.tolist()) == sorted(edges[:, ::-1].tolist())
    volume = len(oracle.decode(tmp_path / "a.voxel.json").cells) * 0.1**3
    tolerance = 1e-5 if shape == "faces" else 0.15
    assert signed_volume(vertices, triangles) == pytest.approx(volume, rel=tolerance)


def test_smoothing_takes_the_steps_out_of_a_ball(tmp_path):
    def facing_outward(shape):
        path = tmp_path / f"{shape}.collision.glb"
        convertkit.write(BALL, path, collision_mesh=shape, voxel_size=0.1)
        vertices, triangles = oracle.read_mesh(path)
        a, b, c = vertices[triangles].transpose(1, 0, 2)
        normals, outward = np.cross(b - a, c - a), (a + b + c)
        outward /= np.linalg.norm(outward, axis=1, keepdims=True)
        return np.abs((normals * outward).sum(1)).sum() / np.linalg.norm(normals, axis=1).sum()

    assert facing_outward("faces") < 0.7 and facing_outward("smooth") > 0.9


@pytest.mark.parametrize("shape", SHAPES)
def test_a_flat_slab_takes_the_same_few_triangles_at_any_size(tmp_path, shape):
    counts = set()
    for side in (1, 4):
        path = tmp_path / f"{side}.collision.glb"
        convertkit.write(panel((0, side), 0, (0, side)), path, collision_mesh=shape)
        counts.add(len(oracle.read_mesh(path)[1]))
    assert len(counts) == 1 and counts.pop() < 300


@pytest.mark.parametrize("limit", ["MOST_FACES", "MOST_RECTANGLES"])
def test_too_large_a_mesh_is_refused(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(meshing, limit, 100)
    with pytest.raises(convertkit.UnsupportedError, match="try --voxel-size"):
        convertkit.write(CLUTTER, tmp_path / "a.collision.glb")


def test_the_khronos_validator_has_no_complaint(node_modules, tmp_path):
    paths = [tmp_path / f"{shape}.collision.glb" for shape in SHAPES]
    for shape, path in zip(SHAPES, paths, strict=True):
        convertkit.write(CLUTTER.with_space(credit="Ä"), path, collision_mesh=shape)
    command = ["node", ROOT / "tests/peers/validate.mjs", *paths]
    lines = subprocess.run(command, capture_output=True, check=True).stdout.splitlines()
    assert list(map(json.loads, lines)) == [[], []]
