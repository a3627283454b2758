"""Edits of splats that move: in frames, as a temporal cloud, and in a trainer's columns."""

import numpy as np
import pytest

import convertkit
from convertkit import Report, TemporalCloud, UnsupportedError, edit
from tests.support.clouds import notes, random_cloud
from tests.support.motion import LAYOUTS, ply_of, trained_columns

SUBJECT = random_cloud(40, 0).replace(
    positions=np.random.default_rng(0).uniform(-0.5, 0.5, (40, 3)), alphas=0.9
)
WALKER = TemporalCloud(
    cloud=SUBJECT,
    centers=np.full(40, 0.5),
    lifetimes=np.full(40, np.inf),
    motion=np.tile([8, 0, 0], (40, 1, 1)),
    duration=1,
    fps=10,
)
CROPS = [("crop-box", "1,-9,-9,2,9,9"), ("crop-sphere", "1.5,0,0,0.6"), ("filter", "x>1")]


def seen(frame):
    return (frame.positions + np.array(frame.origin))[frame.alphas > 1 / 255]


@pytest.mark.parametrize("step", CROPS)
@pytest.mark.parametrize("clip", [WALKER, WALKER.frames()], ids=["temporal", "frames"])
def test_a_subject_that_walks_through_a_crop_is_seen_only_inside_it(clip, step):
    result = edit(clip, step)
    frames = result.frames() if isinstance(result, TemporalCloud) else result
    assert len({len(frame) for frame in frames}) == 1
    assert sum(len(seen(frame)) for frame in frames) > 20
    for frame, whole in zip(frames, WALKER.frames(), strict=True):
        # A still splat inside each crop keeps the edit from refusing an empty result.
        anchored = whole[[*range(40), 0]].replace(positions=[*whole.positions, (1.5, 0, 0)])
        np.testing.assert_array_equal(seen(frame), edit(anchored, step).positions[:-1])


def test_a_crop_follows_later_edits_exactly():
    steps = ("translate", "3,0,7"), ("scale", 2), ("rotate", "0,0,90"), "recenter", ("speed", 0.1)
    surveyed = WALKER.with_space(origin=(5e6, 0, 0))
    result = edit(surveyed, ("crop-box", "5000001,-9,-9,5000002,9,9"), *steps)
    whole = edit(surveyed, *steps)
    x = WALKER.at(0.63).positions[:, 0]
    inside = (x >= 1) & (x <= 2)
    assert 0 < inside.sum() < 40
    np.testing.assert_array_equal(seen(result.at(6.3)), seen(whole.at(6.3))[inside])


@pytest.mark.parametrize("layout", LAYOUTS[:3])
@pytest.mark.parametrize("options", [{}, {"ply_motion": True}])
def test_a_trainers_file_keeps_only_the_splats_that_stay_inside(layout, options, tmp_path):
    data, steps = ply_of(trained_columns(layout)), [("filter", "x>0")]
    report = convertkit.convert(data, tmp_path / "a.ply", edits=steps, **options)
    assert notes(report, "dropped")["crop"] > 0
    points = np.concatenate([*map(seen, convertkit.read(tmp_path / "a.ply", kind="sequence"))])
    assert points[:, 0].min() > 0


def test_a_crop_may_come_before_the_instant(tmp_path):
    data, steps = ply_of(trained_columns("spacetime")), [("filter", "x>0"), ("time", 0.4)]
    for name, order in (("a.ply", steps), ("b.ply", steps[::-1])):
        convertkit.convert(data, tmp_path / name, edits=order, strict=True)
    np.testing.assert_array_equal(
        *(seen(convertkit.read(tmp_path / n)) for n in ("a.ply", "b.ply"))
    )


@pytest.mark.parametrize("layout", LAYOUTS[:3])
@pytest.mark.parametrize("how", [{"edits": [("decimate", "50%")]}, {"target_size": 5000}])
def test_splats_of_different_times_are_not_merged(layout, how, tmp_path):
    with pytest.raises(UnsupportedError, match="these splats move"):
        convertkit.convert(ply_of(trained_columns(layout)), tmp_path / "a.ply", **how)


def test_they_are_merged_once_they_no_longer_move(tmp_path):
    data, merge = ply_of(trained_columns("spacetime")), ("decimate", "50%:merge")
    report = convertkit.convert(data, tmp_path / "a.spz", edits=[merge])
    assert (report.output["count"], "motion" in notes(report, "dropped")) == (30, True)
    assert len(edit(convertkit.read(data), ("time", 0.5), merge)) == 30
    with pytest.raises(UnsupportedError, match="these splats move"):
        edit(convertkit.read(data), merge, ("time", 0.5))


def test_a_budget_on_a_trainers_file_drops_the_splats_that_hardly_live():
    columns = trained_columns("freetime") | {"log_duration": np.tile([-20, 0], 30)}
    kept = edit(convertkit.read(ply_of(columns)), ("max-splats", "50%"), report=Report())
    assert kept.extras["log_duration"].tolist() == [0] * 30


@pytest.mark.parametrize("name", ["a.splat4d", "f_%d.ply", "a.ply"])
def test_the_bounds_of_a_clip_cover_all_its_frames(name, tmp_path):
    convertkit.write(WALKER.replace(fps=30), tmp_path / name)
    source = tmp_path if "%" in name else tmp_path / name
    stats = convertkit.info(
        source, stats=True, **({"ply_motion": True} if name == "a.ply" else {})
    )["stats"]
    x = SUBJECT.positions[:, 0]
    assert stats["min"][0] == pytest.approx(x.min() - 4, abs=0.003)
    assert stats["max"][0] == pytest.approx(x.max() + 8 * (29 / 30 - 0.5), abs=0.003)
