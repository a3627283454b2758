import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import convertkit
from convertkit import CloudSequence, Report, edit
from tests.support.cameras import random_cameras
from tests.support.clouds import assert_identical, notes, random_cloud


def random_orthogonal(rng, mirror):
    matrix = np.linalg.qr(rng.normal(size=(3, 3)))[0]
    return matrix * np.sign(np.linalg.det(matrix)) * (-1 if mirror else 1)


def assert_moved(moved, cloud, matrix, scale=1, shift=0):
    directions = np.random.default_rng(0).normal(size=(len(cloud), 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    np.testing.assert_allclose(
        moved.positions, scale * cloud.positions @ matrix.T + shift, atol=1e-5
    )
    expected = scale**2 * matrix @ cloud.covariances @ matrix.T
    sizes = np.linalg.norm(expected, axis=(1, 2), keepdims=True)
    np.testing.assert_allclose(moved.covariances / sizes, expected / sizes, atol=1e-5)
    np.testing.assert_allclose(
        moved.colors_along(directions @ matrix.T), cloud.colors_along(directions), atol=1e-5
    )


@given(st.integers(0, 2**32), st.booleans(), st.floats(0.1, 10), st.integers(0, 4))
def test_any_similarity_keeps_shape_and_colour(seed, mirror, scale, degree):
    rng = np.random.default_rng(seed)
    matrix, shift = random_orthogonal(rng, mirror), rng.normal(size=3)
    cloud = random_cloud(50, degree, seed)
    moved = edit(cloud, ("transform", np.column_stack([scale * matrix, shift])))
    assert_moved(moved, cloud, matrix, scale, shift)


@pytest.mark.parametrize(
    ("step", "matrix"),
    [
        (("rotate", (0, 0, 90)), [[0, -1, 0], [1, 0, 0], [0, 0, 1]]),
        (("rotate", "90,0,90"), [[0, 0, 1], [1, 0, 0], [0, 1, 0]]),
        (("mirror", "Y"), np.diag([1, -1, 1])),
        (("axes", "rdf:rub"), np.diag([1, -1, -1])),
        (("axes", "RFU:rdf"), [[1, 0, 0], [0, 0, -1], [0, 1, 0]]),
    ],
)
def test_named_transforms(step, matrix):
    cloud = random_cloud(sh_degree=4)
    assert_moved(edit(cloud, step), cloud, np.array(matrix))


@pytest.mark.parametrize("axis", "xyz")
def test_mirroring_twice_is_exactly_nothing(axis):
    cloud = random_cloud(sh_degree=4)
    assert_identical(edit(cloud, ("mirror", axis), ("mirror", axis)), cloud)


def test_translation_moves_the_stored_values_and_nothing_else():
    cloud = random_cloud()
    expected = cloud.replace(positions=cloud.positions + np.float32([1, 2, 3]))
    assert_identical(edit(cloud, ("translate", (1, 2, 3))), expected)


def test_flags_apply_in_the_order_given(cli, tmp_path):
    convertkit.write(random_cloud(1, positions=[[1, 1, 1]]), source := tmp_path / "in.ply")
    edits = "--translate -1,2,3 --scale 2 --translate -.5,0,0 --mirror z"
    assert cli(source, "--verify", tmp_path / "out.ply", *edits.split()).status == 0
    assert convertkit.read(tmp_path / "out.ply").positions.tolist() == [[-0.5, 6, -8]]


def test_a_georeferenced_scene_moves_in_float64():
    cloud = random_cloud(origin=(609424.34, 5678598.16, 264.02))
    world = cloud.positions + np.array(cloud.origin)
    turned = edit(cloud, ("rotate", (0, 0, 90)), pivot=(0, 0, 0))
    np.testing.assert_allclose(
        turned.positions + np.array(turned.origin),
        world[:, [1, 0, 2]] * [-1, 1, 1],
        rtol=0,
        atol=1e-6,
    )
    centred = edit(cloud, "recenter")
    assert centred.origin == (0, 0, 0)
    np.testing.assert_allclose(centred.positions, world - np.median(world, 0), atol=1e-6)


def test_recentring_says_how_to_repeat_it():
    cloud, report = random_cloud(), Report()
    centred = edit(cloud, "recenter", report=report)
    assert_identical(edit(cloud, ("translate", report.notes[0].message.split()[-1])), centred)


def test_a_sequence_is_transformed_lazily():
    loaded = []
    clip = CloudSequence(
        frame_count=1000, load=lambda i: loaded.append(i) or random_cloud(5, seed=i)
    )
    moved = edit(clip, ("mirror", "x"), ("scale", 2))
    assert_moved(moved[700], random_cloud(5, seed=700), np.diag([-1, 1, 1]), 2)
    assert set(loaded) <= {0, 700}


def test_cameras_move_with_their_points():
    cameras, report = random_cameras(), Report()
    moved = edit(cameras, ("rotate", (10, 20, 30)), ("scale", 3), "recenter")
    pixels = [each.project(2, each.points.positions) for each in (moved, cameras)]
    np.testing.assert_allclose(*pixels, atol=1e-8)
    np.testing.assert_allclose(np.median(moved.points.positions, 0), 0, atol=1e-12)
    edit(cameras, ("mirror", "x"), report=report)
    assert "images" in notes(report, "warning")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--scale 0", "use --mirror"),
        ("--scale -1", "use --mirror"),
        ("--scale nan", "finite"),
        ("--translate 1,2", "3 numbers"),
        ("--mirror w", "x, y or z"),
        ("--axes rdf:rrb", "not a frame"),
        ("--transform 1,1,0,0,0,1,0,0,0,0,1,0", "shears"),
        ("--transform 1,0,0,0,0,1,0,0,0,0,1,0,5,0,0,1", "last row"),
        ("--crop-box 0,1,0,1,0,1", "inverted: y"),
        ("--crop-sphere 0,0,0,0", "radius"),
        ("--min-opacity 50", "0 to 1"),
        ("--max-size -3", "logarithm"),
        ("--max-splats 0", "above 0"),
        ("--filter x", "expected a column"),
        ("--filter lable==3", "no column 'lable'; there are label"),
    ],
)
def test_a_malformed_edit_is_refused_before_the_data_is_read(
    words, cause, cli, tmp_path, monkeypatch
):
    convertkit.write(random_cloud(extras={"label": np.zeros(300)}), source := tmp_path / "in.ply")
    monkeypatch.delattr("convertkit_plugins.ply.reader.read")
    result = cli(source, tmp_path / "out.ply", *words.split())
    assert (result.status, cause in result.err) == (2, True), result.err


def test_a_move_past_the_precision_of_float32_is_a_loss():
    for shift, subjects in [((2000, 0, 0), []), ((500_000, 5_678_598, 0), ["positions"])]:
        edit(random_cloud(), ("translate", shift), report=(report := Report()))
        assert [note.subject for note in report.losses] == subjects
