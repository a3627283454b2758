import io

import numpy as np
import pytest
from plyfile import PlyData

import convertkit
from convertkit import InputError, LossError, Report
from tests.support import vectors as v
from tests.support.clouds import notes
from tests.support.motion import (
    LAYOUTS,
    assert_same_picture,
    assert_samples,
    ply_of,
    trained_columns,
)

EDITS = [("rotate", (20, 30, 40)), ("mirror", "x"), ("scale", 2), ("translate", (1, 2, 3))]


def temporal(data, **options):
    return convertkit.read(data, kind="temporal", **options)


def rewritten(data, *edits):
    report = convertkit.convert(data, file := io.BytesIO(), target_format="ply", edits=edits)
    return file.getvalue(), report


@v.each_case("temporal", needing="columns")
def test_the_vectors(case):
    assert_samples(temporal(ply_of(case["columns"], case["comments"])), case["samples"])


def test_supersplat_4d_has_harmonics_and_records_its_times():
    columns = {"x": 1, "y": 2, "z": 3, "opacity": 0, "trbf_center": 3, "trbf_scale": 0}
    for prefix, values in [("f_dc", (-1, 0, 1)), ("scale", [-2] * 3), ("rot", (1, 0, 0, 0))]:
        columns |= {f"{prefix}_{index}": value for index, value in enumerate(values)}
    columns |= {"motion_0": 10, "motion_1": 0, "motion_2": 0}
    data = ply_of(columns, ["cfg_args: duration=4.0 start=2.0 fps=30.0 sh_degree=0"])
    for each in (data, rewritten(data)[0], rewritten(data, ("duration", 4))[0]):
        first = (scene := temporal(each)).at(0)
        assert scene.duration == pytest.approx(4)
        assert first.sh_dc[0] == pytest.approx([-1, 0, 1], abs=1e-5)
        assert first.positions[0] == pytest.approx([-9, 2, 3])
        assert first.alphas[0] == pytest.approx(0.5 / np.e)


def test_harmonics_that_vary_in_time():
    columns = trained_columns("rotor-waves")
    scene = temporal(ply_of(columns), ply_time_range="0:10")
    found = scene.at(3)
    cosines = np.cos(2 * np.pi * np.arange(3)[:, None] * (3 - columns["t"]) / 10)
    green_dc = [columns[name] for name in ("f_dc_1", "f_rest_62", "f_rest_78")]
    blue_second = [columns[f"f_rest_{index}"] for index in (95, 111, 127)]
    np.testing.assert_allclose(found.sh_dc[:, 1], (cosines * green_dc).sum(0), atol=1e-5)
    np.testing.assert_allclose(found.sh_rest[:, 2, 1], (cosines * blue_second).sum(0), atol=1e-5)


@pytest.mark.parametrize("layout", [*LAYOUTS, "mip"])
def test_ply_to_ply_keeps_the_trainers_own_values(layout):
    columns = trained_columns(layout)
    data, report = rewritten(ply_of(columns | {"label": columns["x"]}), ("filter", "label>0"))
    rows = PlyData.read(io.BytesIO(data))["vertex"].data
    assert set(rows.dtype.names) == {*columns, "label", "nx", "ny", "nz"}
    for name, column in columns.items():
        np.testing.assert_array_equal(rows[name], column[columns["x"] > 0], name)
    assert not report.losses


@pytest.mark.parametrize("layout", LAYOUTS)
def test_transforms_turn_the_motion(layout):
    scene = temporal(data := ply_of(trained_columns(layout)))
    for moved in (convertkit.edit(scene, *EDITS), temporal(rewritten(data, *EDITS)[0])):
        for time in (0.3, 1.2):
            expected = convertkit.edit(scene.at(time), *EDITS)
            shown = expected.alphas > 0.01
            assert shown.any()
            assert_same_picture(moved.at(time)[shown], expected[shown])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_it_is_a_still_scene_until_a_time_is_asked_for(layout, tmp_path, cli):
    (path := tmp_path / "a.ply").write_bytes(ply_of(trained_columns(layout)))
    assert convertkit.read(path).kind == "cloud"
    assert convertkit.info(path)["holds_motion"]
    report = convertkit.convert(path, tmp_path / "still.spz")
    assert notes(report, "dropped") == {"motion": None}
    assert "--time" in report.losses[0].message
    cli(path, tmp_path / "instant.ply", "--time", 0.5)
    cli(path, tmp_path / "frame.ply", "--frame", 15)
    instant, frame = (convertkit.read(tmp_path / name) for name in ("instant.ply", "frame.ply"))
    assert_same_picture(instant, temporal(path).at(0.5))
    assert_same_picture(frame[frame.alphas > 0.01], instant[frame.alphas > 0.01])
    assert not instant.extras


@pytest.mark.parametrize("layout", LAYOUTS[:2])
def test_no_output_shows_the_splats_of_all_times_at_once(layout, tmp_path):
    data = ply_of(trained_columns(layout), ["n_frames 4"])
    convertkit.convert(data, tmp_path / "a.splat")
    convertkit.convert(data, tmp_path / "middle.splat", edits=[("time", 2 / 30)])
    assert (tmp_path / "a.splat").read_bytes() == (tmp_path / "middle.splat").read_bytes()
    assert convertkit.convert(data, tmp_path / "a.html").output["frames"] == 4


@pytest.mark.parametrize("layout", LAYOUTS)
def test_one_command_makes_a_splat4d_within_its_bounds(layout, tmp_path):
    data = ply_of(trained_columns(layout))
    report = convertkit.convert(data, tmp_path / "a.splat4d", verify=True, edits=[("fps", 12)])
    assert (report.output["count"], report.output["fps"]) == (60, 12)
    assert report.output["frames"] == (20 if layout == "spacetime" else 24)
    assert report.errors["position"].worst <= 0.002 * 3**0.5
    assert report.errors["opacity"].worst <= 4.5 / 255 + 1e-6


def test_the_length_of_a_clip():
    columns = trained_columns("freetime")
    stated = temporal(ply_of(columns, ["ftgs_version 1", "time_units normalized", "n_frames 11"]))
    assert len(stated.frames()) == 11
    np.testing.assert_allclose(stated.centers, columns["time"] * 10 / 30, rtol=1e-6)
    ten_seconds = ply_of(columns | {"time": columns["time"] * 10})
    assert temporal(ten_seconds, report=(report := Report())).duration == 10
    assert notes(report, "info").keys() == {"time", "duration"}
    assert temporal(ten_seconds, ply_time_range=(2, 5)).duration == 3
    in_frames = ply_of(columns | {"time": columns["time"] * 300})
    assert temporal(in_frames, ply_time_range="0:300").duration == pytest.approx(10)
    with pytest.raises(InputError, match="comment n_frames"):
        temporal(ply_of(columns, ["n_frames many"]))


def test_the_colours_of_spacetime_gaussians_are_plain_rgb(shared_data, tmp_path):
    convertkit.convert(shared_data.parent / "cases" / "spacetime.ply", tmp_path / "a.splat")
    red = np.fromfile(tmp_path / "a.splat", np.uint8)[24::32]
    assert (red.min(), red.max()) == (0, 254)


@pytest.mark.parametrize("name", ["filter_3D", "scalar_filter_3d"])
def test_the_filter_of_mip_splatting_is_fused_where_it_cannot_go_along(name, tmp_path):
    columns = trained_columns("mip")
    width = columns.pop("filter_3D")
    data = ply_of(columns | {name: width})
    before = np.exp([columns[f"scale_{axis}"] for axis in range(3)])
    after = np.hypot(before, width)
    alphas = (before / after).prod(0) / (1 + np.exp(-columns["opacity"]))
    report = convertkit.convert(data, tmp_path / "a.ply", ply_inria=True)
    assert [note.subject for note in report.losses] == ["filter"]
    for cloud in (convertkit.read(data), convertkit.read(tmp_path / "a.ply")):
        np.testing.assert_allclose(cloud.scales, after.T, rtol=1e-5)
        np.testing.assert_allclose(cloud.alphas, alphas, rtol=1e-4)
    doubled = convertkit.read(rewritten(data, ("scale", 2))[0])
    np.testing.assert_allclose(doubled.extras["filter_3D"], 2 * width)
    np.testing.assert_allclose(doubled.scales, 2 * after.T, rtol=1e-5)


def test_edits_that_the_trainers_layout_cannot_follow_are_kept(tmp_path):
    cloud = convertkit.read(ply_of(trained_columns("mip")))
    faded = cloud.replace(opacity_logits=cloud.opacity_logits - 1)
    assert notes(convertkit.write(faded, tmp_path / "a.ply"), "changed") == {"layout": None}
    assert_same_picture(convertkit.read(tmp_path / "a.ply"), faded)


def test_what_needs_a_network_is_named(tmp_path):
    columns = trained_columns("spacetime")
    full = columns | dict.fromkeys(["f_dc_3", "f_dc_4", "f_dc_5", "f_t_0"], columns["x"])
    for name in ("a.splat4d", "a.spz"):
        with pytest.raises(LossError, match="neural network"):
            convertkit.convert(ply_of(full), tmp_path / name, strict=True)
    with pytest.raises(InputError, match=r"Scaffold-GS.*neural networks"):
        convertkit.read(ply_of(dict.fromkeys(["x", "y", "z", "f_anchor_feat_0"], 0)))
    (tmp_path / "point_cloud.ply").write_bytes(ply_of(trained_columns("mip")))
    (tmp_path / "deformation.pth").touch()
    convertkit.read(tmp_path / "point_cloud.ply", report=(report := Report()))
    assert "neural network" in report.notes[0].message
