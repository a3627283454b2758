import os

import numpy as np
import pytest

import convertkit
from convertkit import InputError, Report
from convertkit.testing import Tolerances, assert_same_splats
from tests.plugins.usd.specimens import file_of
from tests.support.clouds import example_cloud, notes, vectors
from tests.support.http_server import serving
from tests.support.vectors import save

pytest.importorskip("pxr")

EXAMPLE = example_cloud()
LINES = vectors("usd")["cases"][0]["lines"]
ARRAYS = "\n".join(LINES[8:15])
"""The example's attributes, without a transform."""


def splats(name="Scan", more="", arrays=ARRAYS):
    return f'def ParticleField3DGaussianSplat "{name}" {{\n{arrays}\n{more}\n}}\n'


def stage(*prims, metadata="metersPerUnit = 1"):
    return f"#usda 1.0\n(\n{metadata}\n)\n{''.join(prims)}".encode()


def operations(*lines):
    order = ", ".join(f'"{line.split()[1].removesuffix(".timeSamples")}"' for line in lines)
    return "\n".join([*lines, f"uniform token[] xformOpOrder = [{order}]\n"])


def read(data, **keywords):
    return convertkit.read(data, report=(report := Report()), **keywords), report


@pytest.mark.parametrize("case", vectors("usd")["cases"], ids=lambda case: case["name"])
@pytest.mark.parametrize(
    "saved",
    [
        bytes,
        lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"),
        lambda data: data.replace(b"\n", b"\r"),
    ],
)
def test_the_vectors(case, saved):
    assert_same_splats(convertkit.read(saved(file_of(case))), EXAMPLE, Tolerances(position=1e-6))


def test_another_programs_y_up_stage_is_turned_only_when_asked():
    found, report = read(stage(splats()))
    assert_same_splats(found, EXAMPLE, Tolerances())
    assert "axes" in notes(report, "info")
    upright, _ = read(stage(splats()), usd_axes="upright")
    np.testing.assert_array_equal(upright.positions, EXAMPLE.positions * [1, -1, -1])


@pytest.mark.parametrize("scale", [(2, 2, 2), (1, 2, 3), (-1, 1, 1)])
def test_nested_transforms_move_shapes_and_harmonics(scale):
    child = splats(more=operations("float xformOp:rotateX = 90", f"float3 xformOp:scale = {scale}"))
    parent = f'def Xform "Set" {{\n{operations("double3 xformOp:translate = (5, 6, 7)")}{child}}}'
    found, _ = read(stage(parent))
    linear = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]]) @ np.diag(scale)
    np.testing.assert_allclose(found.positions, EXAMPLE.positions @ linear.T + [5, 6, 7], atol=1e-5)
    covariances = linear @ EXAMPLE.covariances @ linear.T
    np.testing.assert_allclose(found.covariances, covariances, atol=1e-6)
    direction = np.array([2, 3, 6]) / 7
    colors = found.colors_along(np.sign(linear) @ direction)
    np.testing.assert_allclose(colors, EXAMPLE.colors_along(direction), atol=1e-6)


def test_prims_are_joined_and_what_is_left_out_is_reported():
    instance = 'def Xform "Copy" (instanceable = true\nreferences = </Set>) {\n%s}\n'
    found, report = read(
        stage(
            f'def Xform "Set" {{\n{splats()}}}\n',
            instance % operations("double3 xformOp:translate = (10, 0, 0)"),
            splats("Hidden", 'token visibility = "invisible"'),
            splats("Proxy", 'uniform token purpose = "proxy"'),
            'def Mesh "Floor" {}\n',
        )
    )
    assert found.positions[:, 0].tolist() == [-1, 1, 4, 9, 11, 14]
    assert sorted(note.message for note in report.losses) == [
        "Mesh prims",
        "invisible splat prims",
        "splat prims whose purpose is proxy or guide",
    ]


def test_arrays_of_the_wrong_length_follow_the_schema():
    arrays = """point3h[] positionsh = [(1, 2, 3), (4, 5, 6)]
    float[] opacities = [0.5, 0.25, 0.125]
    half[] opacitiesh = [1, 1]
    float3[] scales = [(2, 2, 2)]"""
    found, report = read(stage(splats(arrays=arrays)))
    assert found.positions.tolist() == [[1, 2, 3], [4, 5, 6]]
    assert found.alphas == pytest.approx([0.5, 0.25])
    assert (found.scales == 1).all()
    assert (found.colors == 0.5).all()
    assert found.rotations.tolist() == [[1, 0, 0, 0]] * 2
    assert len(report.losses) == 2
    faults = [fault.message for fault in convertkit.check(stage(splats(arrays=arrays)))]
    assert "/Scan.scales has 1 values, not 2" in faults


def test_an_animated_transform_gives_a_sequence():
    moves = "double3 xformOp:translate.timeSamples = {12: (0, 0, 0), 18: (1, 0, 0), 48: (2, 0, 0)}"
    blinks = 'token visibility.timeSamples = {12: "inherited", 48: "invisible"}'
    data = stage(splats(more=operations(moves) + blinks), metadata="timeCodesPerSecond = 24")
    clip, _ = read(data)
    assert clip.times == (0.5, 0.75, 2)
    assert [frame.positions[:, 0].tolist() for frame in clip] == [[-1, 1, 4], [0, 2, 5], []]
    assert convertkit.info(data)["frames"] == 3


def test_a_frame_that_overflows_loads_without_a_warning_from_numpy():
    moves = "double3 xformOp:translate.timeSamples = {0: (0, 0, 0), 1: (0, 0, 0)}"
    grows = "double3 xformOp:scale = (1e30, 1, 1)"
    order = 'uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:scale"]'
    text = stage(splats(more="\n".join([moves, grows, order])), metadata="metersPerUnit = 1e9")
    clip, _ = read(text)
    assert not np.isfinite(clip[1].positions).all()


@pytest.mark.parametrize(
    ("asset", "cause"),
    [("parts/scan.usda", None), ("lost.usda", "lost.usda"), ("../scan.usda", "outside its own")],
)
def test_references_stay_inside_the_folder(asset, cause, tmp_path):
    root = stage(f'def "Set" (references = @{asset}@</Scan>) {{}}')
    scan = stage(splats())
    save({"in/a.usda": root, "in/parts/scan.usda": scan, "scan.usda": scan}, tmp_path)
    if cause:
        with pytest.raises(InputError, match=cause):
            convertkit.read(tmp_path / "in/a.usda")
    else:
        assert_same_splats(convertkit.read(tmp_path / "in/a.usda"), EXAMPLE, Tolerances())


def test_a_file_that_was_replaced_is_read_anew(tmp_path):
    clips = []
    for count in (2, 3):
        clip = convertkit.CloudSequence.of([EXAMPLE] * count)
        convertkit.write(clip, tmp_path / "a.usdc", force=True)
        os.utime(tmp_path / "a.usdc", (1e9, 1e9))  # as on Windows, when both fall in one second
        clips.append(convertkit.read(tmp_path / "a.usdc"))
    assert list(map(len, clips)) == [2, 3]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (stage('def Mesh "Floor" {}'), "no ParticleField3DGaussianSplat prim; it has only Mesh"),
        (stage(splats())[:-30], "OpenUSD cannot read it"),
        (stage(splats(), metadata="metersPerUnit = 0"), "metersPerUnit is 0"),
        (stage(splats(arrays="int[] positions = [1]")), "not of the type point3f"),
    ],
)
def test_a_bad_stage(data, cause):
    with pytest.raises(InputError, match=cause):
        convertkit.read(data)


def test_references_are_followed_on_a_web_server(tmp_path):
    root = stage('def "Set" (references = @parts/set.usda@</Set>) {}')
    middle = stage('def "Set" (payload = @../scan.usda@</Scan>) {}')
    save({"a.usda": root, "parts/set.usda": middle, "scan.usda": stage(splats())}, tmp_path)
    with serving(tmp_path) as server:
        assert_same_splats(convertkit.read(server.url("a.usda")), EXAMPLE, Tolerances())


def test_openusds_warnings_go_into_the_report(capfd):
    _, report = read(stage(splats(more='uniform token[] xformOpOrder = ["xformOp:scale"]')))
    assert any("xformOp:scale" in note.message for note in report.notes if note.kind == "warning")
    assert not capfd.readouterr().err


@pytest.mark.parametrize("empty", ["positions = []", "positions.timeSamples = {0: [], 1: []}"])
def test_an_empty_float_array_gives_way_to_its_half_twin(empty):
    arrays = f"""point3f[] {empty}
    point3h[] positionsh = [(1, 2, 3)]
    float[] opacities = []
    half[] opacitiesh = [0.25]"""
    found, _ = read(stage(splats(arrays=arrays)))
    assert (found.positions.tolist(), found.alphas.tolist()) == ([[1, 2, 3]], [pytest.approx(0.25)])


def test_logarithms_and_logits_are_recognised():
    arrays = """point3f[] positions = [(1, 2, 3), (4, 5, 6)]
    float3[] scales = [(-3, -4, -5), (-2, 0.5, -1)]
    float[] opacities = [-2, 3]"""
    found, report = read(stage(splats(arrays=arrays)))
    np.testing.assert_allclose(found.log_scales, [[-3, -4, -5], [-2, 0.5, -1]], atol=1e-6)
    np.testing.assert_allclose(found.opacity_logits, [-2, 3], atol=1e-5)
    assert "activated" in notes(report, "repaired")


def in_color_space(name, arrays=ARRAYS):
    declared = f'uniform token colorSpace:name = "{name}"'
    inside = f"{declared}\n{splats(arrays=arrays)}"
    return stage(f'def Xform "Set" (prepend apiSchemas = ["ColorSpaceAPI"]) {{\n{inside}}}')


@pytest.mark.parametrize(
    "name", ["lin_rec709_scene", "lin_ap1_scene", "g22_rec709_scene", "srgb_p3d65_scene"]
)
def test_colours_are_converted_as_openusd_converts_them(name):
    from pxr import Gf

    arrays = """point3f[] positions = [(0, 0, 0)]
    uniform int radiance:sphericalHarmonicsDegree = 1
    float3[] radiance:sphericalHarmonicsCoefficients = [
        (-0.7, -0.3, 0.4), (0.1, 0, -0.1), (0, 0.1, 0), (0, 0, 0)]"""
    stored, _ = read(stage(splats(arrays=arrays)))
    found, report = read(in_color_space(name, arrays))
    for direction in np.array([[0, 1, 0], [0, 0, -1], [1, 0, 0]]):
        color = Gf.Color(Gf.Vec3f(*stored.colors_along(direction)[0].tolist()), Gf.ColorSpace(name))
        expected = Gf.Color(color, Gf.ColorSpace("srgb_rec709_scene")).GetRGB()
        np.testing.assert_allclose(
            found.colors_along(direction)[0], expected, atol=0.02 if "ap1" in name else 0.004
        )
    assert "color" in notes(report, "changed")


@pytest.mark.parametrize(("name", "lost"), [("srgb_rec709_display", False), ("studio", True)])
def test_srgb_and_an_unknown_colour_space_keep_their_values(name, lost):
    found, report = read(in_color_space(name))
    assert_same_splats(found, EXAMPLE, Tolerances())
    assert ("color" in notes(report, "dropped")) == lost == bool(report.losses)


def test_another_programs_stage_gives_its_up_unit_and_credit():
    metadata = 'upAxis = "Z"\nmetersPerUnit = 0.01\ncustomLayerData = { string copyright = "Ann" }'
    space = read(stage(splats(), metadata=metadata))[0].space
    assert (space.up, space.meters_per_unit, space.credit) == ("-y", 1, "Ann")
    assert read(stage(splats(), metadata=metadata), usd_axes="unchanged")[0].space.up == "z"
    assert read(stage(splats()))[0].space.up is None
