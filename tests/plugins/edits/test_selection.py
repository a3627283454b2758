import numpy as np
import pytest

import convertkit
from convertkit import CloudSequence, Report, UnsupportedError, edit
from tests.support.clouds import assert_identical, notes, random_cloud, with_value

CLOUD = random_cloud(extras={"label": np.arange(300, dtype="i4")})
X, Y, Z = CLOUD.positions.T


@pytest.mark.parametrize(
    ("step", "kept"),
    [
        (("crop-box", "0,-inf,1,2,0,inf"), (X >= 0) & (X <= 2) & (Y <= 0) & (Z >= 1)),
        (("crop-sphere", (1, 0, 1, 1.2)), (X - 1) ** 2 + Y**2 + (Z - 1) ** 2 <= 1.44),
        (("min-opacity", 0.5), CLOUD.opacity_logits >= 0),
        (("min-size", np.exp(-3)), CLOUD.log_scales.max(1) >= -3),
        (("max_size", np.exp(-3)), CLOUD.log_scales.max(1) <= -3),
        (("filter", "label != 7"), np.arange(300) != 7),
        (("filter", "y<-0.5"), Y < -0.5),
        (("filter", "green>0.5"), CLOUD.sh_dc[:, 1] > 0),
        (("filter", "f_rest_17>0"), CLOUD.sh_rest[:, 1, 2] > 0),
    ],
    ids=lambda value: value[0] if isinstance(value, tuple) else "",
)
def test_a_selection_keeps_whole_splats_and_counts_the_rest(step, kept):
    result = edit(CLOUD, step, report=(report := Report()))
    assert result.extras["label"].tolist() == np.flatnonzero(kept).tolist()
    assert_identical(result, CLOUD[kept])
    assert list(notes(report, "info").values()) == [300 - kept.sum()]


def test_an_edit_that_leaves_nothing_says_so():
    with pytest.raises(UnsupportedError, match="--crop-sphere leaves none of the 300 splats"):
        edit(CLOUD, ("crop-sphere", (99, 0, 0, 1)))


def test_an_edit_that_leaves_nothing_says_where_the_scene_is():
    row = CLOUD[:101].replace(positions=np.arange(101)[:, None] * [1, 0, -2], origin=(5e5, 0, 0))
    with pytest.raises(UnsupportedError, match="x 500005 to 500095, y 0 to 0, z -190 to -10"):
        edit(row, ("crop-sphere", (0, 0, 0, 1)))


def test_invalid_splats():
    damaged = with_value(with_value(CLOUD, "sh_dc", 0, np.nan), "rotations", 1, 0)
    assert_identical(edit(damaged, "remove-invalid"), CLOUD[2:])


def test_floaters_go_but_a_sparse_sky_stays():
    rng = np.random.default_rng(0)
    directions = rng.normal(size=(20_403, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    radii = np.repeat([1, 40, 3, 900], [20_000, 400, 2, 1])[:, None]
    sizes = np.where(radii == 40, 4, 0.01).repeat(3, 1)
    scene = random_cloud(20_403, 0, positions=radii * directions, log_scales=np.log(sizes))
    assert_identical(edit(scene, "remove-floaters"), scene[:20_400])


@pytest.mark.parametrize(
    ("budget", "count"), [(100, 100), ("0.2k", 200), ("50%", 150), ("1m", 300)]
)
def test_a_budget_keeps_that_many_in_their_order(budget, count):
    labels = edit(CLOUD, ("max-splats", budget)).extras["label"]
    assert (len(labels), (np.diff(labels) > 0).all()) == (count, True)


def test_a_budget_drops_the_invisible_and_invalid_first():
    cloud = with_value(with_value(CLOUD, "opacity_logits", 5, -20), "positions", 9, np.nan)
    assert set(range(300)) - set(edit(cloud, ("max-splats", 298)).extras["label"]) == {5, 9}


@pytest.mark.parametrize("name", ["brush-leica-sofort-8192.ply", "brush-yashica-t4-8192.ply"])
def test_half_the_splats_beat_a_random_half(name, shared_data, judge, tmp_path):
    source = shared_data / "ply" / name
    convertkit.convert(source, tmp_path / "half.ply", edits=[("max-splats", "50%")])
    whole = judge.load(source)
    views = list(judge.views(whole))
    truth = judge.pictures(whole, views, 96)
    halves = judge.load(tmp_path / "half.ply"), {key: rows[::2] for key, rows in whole.items()}
    ours, blind = (np.mean((judge.pictures(half, views, 96) - truth) ** 2) for half in halves)
    assert ours < blind / 2


def test_sorting_brings_neighbours_together():
    ordered = edit(CLOUD, "sort")
    assert_identical(ordered, CLOUD[ordered.extras["label"]])
    before, after = (np.abs(np.diff(each.positions, axis=0)).mean() for each in (CLOUD, ordered))
    assert after < before / 2


def test_every_frame_keeps_the_same_splats():
    still = CLOUD[:4].replace(positions=[[0, 0, 0], [0, 0, 0], [5, 0, 0], [5, 0, 0]])
    moved = still.replace(positions=[[0, 0, 0], [5, 0, 0], [0, 0, 0], [5, 0, 0]])
    clip = CloudSequence.of([still, with_value(moved, "rotations", 0, 0)])
    for step, labels in ((("crop-sphere", "0,0,0,1"), [0, 1, 2]), ("remove-invalid", [1, 2, 3])):
        assert [frame.extras["label"].tolist() for frame in edit(clip, step)] == [labels] * 2
    for step in ("sort", ("max-splats", 2)):
        first, second = (frame.extras["label"].tolist() for frame in edit(clip, step))
        assert first == second


def test_frames_of_unlike_size_are_edited_one_by_one():
    clip, report = CloudSequence.of([CLOUD, CLOUD[:100]]), Report()
    cropped = edit(clip, ("filter", "x>1"), report=report)
    assert [len(frame) for frame in cropped] == [(X > 1).sum(), (X[:100] > 1).sum()]
    assert "frames" in notes(report, "warning")


def test_a_crop_of_frames_in_orders_of_their_own_keeps_only_what_is_inside():
    cloud, random = random_cloud(400, 0), np.random.default_rng(0)
    frames = convertkit.CloudSequence.of([cloud[random.permutation(400)] for _ in range(4)])
    for frame in convertkit.edit(frames, ("filter", "x>0")):
        assert len(frame) == np.count_nonzero(cloud.positions[:, 0] > 0)


@pytest.mark.parametrize("step", ["max-splats", "decimate"])
@pytest.mark.parametrize(("share", "count"), [("7%", 7), ("14%", 14), ("55%", 55), ("0.1%", 1)])
def test_a_share_is_exact(step, share, count):
    assert len(edit(CLOUD[:100], (step, share + ":merge" * (step == "decimate")))) == count


def test_a_filter_tells_long_ids_apart():
    cloud = CLOUD[:3].with_columns(id=2**53 + np.arange(3))
    assert edit(cloud, ("filter", f"id=={2**53 + 1}")).extras["id"].tolist() == [2**53 + 1]
