"""The .voxel.json and .voxel.bin of a scene."""

import hashlib
import io
import json
import zipfile

import numpy as np
import pytest

import convertkit
from convertkit import OutputError, UnsupportedError, UsageError
from convertkit.maths import Similarity
from convertkit.model import change_coordinates
from convertkit_plugins.collision import tree, voxelizing, voxels
from tests.plugins.collision import oracle
from tests.support import vectors as v
from tests.support.clouds import random_cloud
from tests.support.rooms import panel, two_rooms
from tests.support.surfaces import dots, joined, on_sphere

ROOMS = two_rooms(step=0.2)
COARSE = {"voxel_size": 0.1}


@pytest.fixture
def written(tmp_path):
    def write(cloud, **options):
        report = convertkit.write(cloud, path := tmp_path / "a.voxel.json", force=True, **options)
        return oracle.decode(path), {note.subject: note for note in report.notes}

    return write


def test_the_bytes_worked_out_in_the_spec(tmp_path):
    case = v.case_named("voxels", "the example")
    cloud = joined(*(dots([s["position"]], s["sigma"], s["alpha"]) for s in case["splats"]))
    convertkit.write(cloud, tmp_path / "a.voxel.json", **v.options_of("voxel", case))
    assert (tmp_path / "a.voxel.bin").read_bytes() == bytes.fromhex(case["nodes"] + case["leaves"])
    text = (tmp_path / "a.voxel.json").read_text()
    assert json.loads(text, parse_float=lambda each: round(float(each), 5)) == case["header"]


@pytest.mark.parametrize(
    ("flags", "digest"),
    [
        ("", "d01bf0442dae34d7"),
        ("--voxel-external-fill --seed-pos 2,1,0 --voxel-carve", "a36a42fd5d3394e0"),
        ("--voxel-floor-fill 0.3", "682ebd53ba1f478d"),
    ],
)
def test_the_tree_is_splat_transforms_byte_for_byte(cli, tmp_path, monkeypatch, flags, digest):
    """The digests are of what 3.13.1 wrote with these flags, on Mesa's lavapipe.

    It is not run here, since it takes half a minute and needs a newer Mesa than Debian 12 has.
    """
    monkeypatch.setattr(voxels, "_SLAB_RUNS", 8000)
    convertkit.write(two_rooms(), source := tmp_path / "a.ply")
    assert cli(source, *flags.split(), tmp_path / "a.voxel.json").status == 0
    assert hashlib.sha256((tmp_path / "a.voxel.bin").read_bytes()).hexdigest()[:16] == digest


def test_slanted_needles_and_discs_follow_the_rule_across_tiles_and_slabs(written, monkeypatch):
    monkeypatch.setattr(voxels, "_SLAB_RUNS", 200)
    monkeypatch.setattr(voxelizing, "_TILES_AT_ONCE", 3)
    rng = np.random.default_rng(0)
    cloud = random_cloud(40, 0).replace(
        positions=rng.uniform(-0.4, 0.4, (40, 3)), log_scales=rng.uniform(-5, -2, (40, 3))
    )
    expected = oracle.solid_by_the_rule(cloud, 0.05, 0.2, half=20)
    assert len(expected) > 500
    assert oracle.overlap(written(cloud, voxel_opacity=0.2)[0].cells, expected) > 0.998


def test_a_long_slanted_needle_is_solid_from_end_to_end(written):
    turn = [np.cos(np.pi / 8), 0, np.sin(np.pi / 8), 0]
    found, _ = written(dots([[0, 0, 0]], [40, 0.04, 0.04]).replace(rotations=[turn]))
    assert all(found.is_solid(along, 0, along) for along in np.arange(-50, 50, 1.3))


@pytest.mark.parametrize("fills", [{}, {"voxel_floor_fill": 0.3}, {"voxel_external_fill": True}])
def test_a_sky_haze_and_strays_leave_the_scene_as_it_is(written, fills):
    sky, haze = dots(on_sphere(500, 400), 30), dots([[0, 0, 0]], 50, alpha=0.3)
    strays = dots([[9000, 0, 7000], [1e12, 0, 0]], 0.1)
    alone, _ = written(ROOMS, **COARSE, **fills)
    found, notes = written(joined(ROOMS, sky, haze, strays), **COARSE, **fills)
    assert notes["backdrop"].count == 501
    inside = [
        each.cells[(np.abs(each.cells - [5, 13, 0]) < [36, 14, 21]).all(1)]
        for each in (found, alone)
    ]
    assert oracle.overlap(*inside) == 1
    assert found.is_solid(-9000, 0, 7000) == (not fills)


def test_a_second_building_far_away_is_not_taken_for_a_sky(written):
    shed = panel((300, 302), 0, (0, 2))
    found, notes = written(joined(ROOMS, shed), **COARSE)
    assert found.is_solid(-301, 0.01, 1) and not notes


def test_up_and_the_unit_come_from_the_record(written):
    change = Similarity.from_degrees(-90, 0, 0).then(Similarity(scale=128))
    upright = ROOMS.with_space(up="-y", meters_per_unit=1, credit="A. Maker")
    other = change_coordinates(upright, change, convertkit.Report())
    found, notes = written(other, **COARSE)
    assert other.space.up == "z" and {"axes", "units"} == set(notes)
    assert oracle.overlap(found.cells, written(upright, **COARSE)[0].cells) > 0.99
    assert found.header["asset"]["copyright"] == "A. Maker"


def test_the_floor_fill_bridges_a_hole_and_walls_in_the_edge(written):
    ground = [panel((-2, 0), 1, (-2, 2)), panel((0.5, 2), 1, (-2, 2)), panel(-1, (0, 3), (0, 1))]
    found, _ = written(joined(*ground), voxel_floor_fill=0.3, **COARSE)
    assert found.is_solid(-0.25, 0.9, 0) and found.is_solid(-2.3, 2, 0)
    assert not found.is_solid(-0.25, 1.5, 0)


def test_carving_keeps_the_seeds_room_or_else_the_largest(written):
    def free(**options):
        found, _ = written(ROOMS, **COARSE, **options)
        low, high = found.header["gridBounds"].values()
        return [low[0] < x < high[0] and not found.is_solid(x, 1.5, -1) for x in (2, -1)]

    assert free(voxel_carve=True) == [True, True]
    assert free(voxel_carve=(1.6, 0.6)) == [True, False]  # too wide for the doorway
    assert free(voxel_carve=(1.0, 0.6), seed_pos=(-1, 1.5, 0)) == [False, True]


@pytest.mark.parametrize(
    ("cloud", "options", "subject"),
    [
        (panel((0, 3), 0, (0, 3)), {"voxel_external_fill": 0.3}, "external_fill"),
        (ROOMS, {"voxel_external_fill": 0.3, "seed_pos": (1e30, 0, 0)}, "external_fill"),
        (ROOMS, {"voxel_carve": True, "seed_pos": (0, -50, 0)}, "carve"),
        (ROOMS, {"voxel_carve": (8, 3)}, "carve"),
    ],
)
def test_a_fill_that_cannot_be_done_is_left_out_with_a_warning(written, cloud, options, subject):
    found, notes = written(cloud, **COARSE, **options)
    assert notes[subject].kind == "warning"
    assert oracle.overlap(found.cells, written(cloud, **COARSE)[0].cells) == 1


@pytest.mark.parametrize(
    ("cloud", "options", "error", "message"),
    [
        (dots(on_sphere(50), 0.05, alpha=0.001), {}, UnsupportedError, "no surface"),
        (ROOMS, {"voxel_size": 1e-6}, UnsupportedError, "from its middle; try --voxel-size"),
        (ROOMS, {"voxel_size": 1e-4}, UnsupportedError, "splats cover .* try --voxel-size"),
        (ROOMS, {"voxel_floor_fill": 500}, UnsupportedError, "columns.* try --voxel-size"),
        (ROOMS, {"voxel_floor_fill": 1e30}, UsageError, "too large"),
        (ROOMS, {"voxel_carve": "1.6"}, UsageError, "a height and a radius"),
        (ROOMS, {"seed_pos": (0, 1, 0)}, UsageError, "no effect"),
    ],
)
def test_refusals_leave_no_file(tmp_path, cloud, options, error, message):
    with pytest.raises(error, match=message):
        convertkit.write(cloud, tmp_path / "a.voxel.json", **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("module", [voxelizing, tree], ids=["by a sample", "by the count"])
def test_more_nodes_than_an_index_can_name_are_refused(written, monkeypatch, module):
    monkeypatch.setattr(module, "MOST_NODES", 1000)
    with pytest.raises(UnsupportedError, match="nodes, and the format allows"):
        written(ROOMS)


def test_a_stream_gets_a_zip_of_the_same_two_files_with_any_number_of_threads(tmp_path):
    convertkit.write(ROOMS, stream := io.BytesIO(), "voxel", threads=1)
    convertkit.write(ROOMS, f"{tmp_path}/out/", "voxel", threads=3)
    archive = zipfile.ZipFile(stream)
    files = {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    assert len(files) == 2 and files == {name: archive.read(name) for name in archive.namelist()}


def test_a_file_in_the_way_is_replaced_only_as_part_of_old_voxels(tmp_path):
    (other := tmp_path / "a.voxel.bin").write_bytes(b"mine")
    with pytest.raises(OutputError):
        convertkit.write(ROOMS, tmp_path / "a.voxel.json", force=True)
    assert other.read_bytes() == b"mine"


def test_with_also_an_edit_and_in_a_batch(cli, tmp_path):
    convertkit.write(ROOMS, source := tmp_path / "a.ply")
    outputs = [tmp_path / "a.splat", "--also", tmp_path / "a.voxel.json"]
    assert cli(source, *outputs, "--translate", "0,-10,0", "--collision-mesh").status == 0
    assert oracle.decode(tmp_path / "a.voxel.json").is_solid(2, 10.01, 0)
    assert oracle.read_mesh(tmp_path / "a.collision.glb")[0][:, 1].min() == pytest.approx(
        10, abs=0.2
    )
    assert cli("batch", source, "--out", tmp_path / "out", "--to", "voxel").status == 0
    assert oracle.decode(tmp_path / "out/a.voxel.json").is_solid(2, 0.01, 0)


def test_the_limit_on_voxels_can_be_lowered(cli, tmp_path):
    convertkit.write(ROOMS, source := tmp_path / "a.ply")
    for limit in (100, 50_000):
        outcome = cli(source, tmp_path / "a.voxel.json", "--limit", f"voxels={limit}")
        assert outcome.status and "--limit voxels" in outcome.err
