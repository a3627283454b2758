"""The edits on trees of tiles and on temporal clouds, and overflow on every kind."""

import numpy as np
import pytest

from convertkit import CloudSequence, GaussianCloud, TemporalCloud, UnsupportedError, edit
from convertkit.detail.tree.building import build_tree
from tests.plugins.edits.test_ground import YARD
from tests.support.cameras import random_cameras
from tests.support.clouds import assert_identical, random_cloud, with_value

CLOUD = random_cloud()
MOVING = TemporalCloud(
    cloud=CLOUD,
    centers=np.linspace(0, 1, 300),
    lifetimes=np.where(np.arange(300) % 2, 1e-9, 1),
    motion=np.random.default_rng(0).normal(size=(300, 1, 3)),
    duration=1,
)


@pytest.fixture(scope="module")
def tree():
    return build_tree(YARD[::3], levels=2, tile_splats=2000)


def positions(tree, level):
    return np.concatenate([content.load().positions for content in tree.contents(level)])


def test_a_tree_keeps_its_levels_through_levelling_and_a_crop(tree):
    steps = ("rotate", "20,0,30"), "level-ground", "recenter", ("crop-sphere", "0,0,0,1.5")
    result = edit(tree, *steps, "remove-invalid")
    for level in range(2):
        points = positions(result, level)
        assert 0 < len(points) == result.count(level) < tree.count(level)
        assert np.linalg.norm(points, axis=1).max() <= 1.5
        assert np.mean(np.abs(points[:, 1]) < 0.02) > 0.4


def test_a_test_of_size_sees_only_the_finest_level_of_a_tree(tree):
    result = edit(tree, ("max-size", 0.03))
    assert isinstance(result, GaussianCloud)
    assert len(result) == (YARD[::3].scales.max(1) <= 0.03).sum()


@pytest.mark.parametrize(
    "step", [("filter", "opacity>0.5"), ("filter", "green>0.5"), "sort", "recenter"]
)
def test_motion_follows_its_splats(step):
    result = edit(MOVING, step)
    assert_identical(result.cloud, edit(CLOUD, step))
    rows = np.searchsorted(MOVING.centers, result.centers)
    np.testing.assert_array_equal(result.cloud.sh_dc, CLOUD.sh_dc[rows])
    np.testing.assert_array_equal(result.motion, MOVING.motion[rows])


def test_a_budget_drops_the_splats_that_hardly_live():
    assert edit(MOVING, ("max-splats", "40%")).lifetimes.tolist() == [1] * 120


@pytest.mark.parametrize(
    "step",
    [
        ("scale", 1e300),
        ("scale", 1e-300),
        ("translate", "0,-1e39,0"),
        ("transform", "1e40,0,0,0, 0,1e40,0,0, 0,0,1e40,0"),
    ],
)
@pytest.mark.parametrize("kind", ["cloud", "placed", "sequence", "temporal", "tiles", "cameras"])
def test_an_overflow_is_refused(kind, step, tree):
    model = {
        "cloud": CLOUD,
        "placed": CLOUD.replace(origin=(5e6, 0, 0)),
        "sequence": CloudSequence.of([CLOUD]),
        "temporal": MOVING,
        "tiles": tree,
        "cameras": random_cameras(),
    }[kind]
    with pytest.raises(UnsupportedError, match="would take positions to"):
        edit(model, step)


def test_sizes_speeds_and_later_frames_overflow_too():
    with pytest.raises(UnsupportedError, match="would take sizes to"):
        edit(with_value(CLOUD, "log_scales", 0, 80), ("scale", 1e10))
    with pytest.raises(UnsupportedError, match="would take speeds to"):
        edit(MOVING.replace(motion=MOVING.motion * 1e30), ("scale", 1e10))
    clip = CloudSequence.of([CLOUD, with_value(CLOUD, "positions", 0, 1e30)])
    with pytest.raises(UnsupportedError, match="would take positions to"):
        list(edit(clip, ("scale", 1e10)))


def test_what_was_infinite_before_is_no_overflow():
    assert len(edit(with_value(CLOUD, "positions", 0, np.inf), ("scale", 1e20))) == 300
