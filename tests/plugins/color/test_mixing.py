import numpy as np
import pytest

import convertkit
from convertkit import GaussianCloud, UsageError
from convertkit.testing import random_cloud
from tests.storage.folders import clip
from tests.support.motion import ply_of, trained_columns

# What becomes of (0.5, 0.4, 0.2). A stop is 2^(1/2.2) = 1.370351, and the luma is 0.40682.
# A temperature of 100 lights it by (2, 1, ½) / 1.1765, and a tint of 100 by (1, ½, 1) / 0.6424.
BY_HAND = {
    ("exposure", 1): (0.68518, 0.54814, 0.27407),
    ("exposure", -2.2): (0.25, 0.2, 0.1),
    ("saturation", 0): (0.40682, 0.40682, 0.40682),
    ("saturation", 2): (0.59318, 0.39318, -0.00682),
    ("temperature", 100): (0.63638, 0.37151, 0.13555),
    ("tint", 100): (0.61141, 0.35693, 0.24456),
}
GRADE = [("exposure", 0.7), ("temperature", -30), ("saturation", 1.6), ("tint", 20)]
DIRECTIONS = np.random.default_rng(0).normal(size=(40, 3))
DIRECTIONS /= np.linalg.norm(DIRECTIONS, axis=1, keepdims=True)


def plain(colors):
    cloud = random_cloud(len(colors))
    return cloud.replace(colors=colors, sh_rest=None)


def seen(cloud):
    return np.vstack([cloud.colors_along(each) for each in DIRECTIONS])


def assert_graded(found, source):
    """From each side, `found` shows what the edits make of the colour that `source` shows there."""
    expected = convertkit.edit(plain(seen(source)), GRADE).colors
    np.testing.assert_allclose(seen(found), expected, atol=2e-5)
    assert np.abs(expected - seen(source)).max() > 0.05


@pytest.mark.parametrize("edit", BY_HAND)
def test_values_worked_out_by_hand(edit):
    edited = convertkit.edit(plain([(0.5, 0.4, 0.2), (0, 0, 0)]), edit)
    np.testing.assert_allclose(edited.colors, [BY_HAND[edit], (0, 0, 0)], atol=2e-5)


def test_every_band_follows_and_nothing_else_changes():
    cloud = random_cloud(20, sh_degree=4).with_space(up="z", credit="Zoë")
    assert_graded(edited := convertkit.edit(cloud, GRADE), cloud)
    assert edited.space == cloud.space
    for name in ("positions", "log_scales", "rotations", "opacity_logits"):
        assert np.array_equal(getattr(edited, name), getattr(cloud, name))


def test_neutral_values_keep_every_bit():
    cloud = random_cloud(20)
    neutral = [("exposure", 0), ("saturation", 1), ("temperature", 0), ("tint", 0)]
    assert np.array_equal(convertkit.edit(cloud, neutral).sh_dc, cloud.sh_dc)


def test_each_frame_of_a_clip():
    frames = clip(3)
    assert_graded(convertkit.edit(frames, GRADE).load(2), frames.load(2))


def test_each_level_of_a_tree(tmp_path):
    convertkit.write(random_cloud(64), path := tmp_path / "tileset.json", levels=2)
    tree = convertkit.read(path, kind="tiles")
    edited = convertkit.edit(tree, GRADE)
    for level in range(2):
        assert_graded(edited.contents(level)[0].load(), tree.contents(level)[0].load())


@pytest.mark.parametrize("layout", ["spacetime", "rotor-waves"])
def test_colours_that_change_with_time(layout, tmp_path):
    (source := tmp_path / "a.ply").write_bytes(ply_of(trained_columns(layout, 10)))
    convertkit.convert(source, target := tmp_path / "b.ply", edits=GRADE)
    before = convertkit.read(source, kind="temporal")
    for after in (convertkit.edit(before, GRADE), convertkit.read(target, kind="temporal")):
        time = 0.4 * before.duration
        assert_graded(after.at(time), before.at(time))


def test_an_empty_cloud_and_an_invalid_splat():
    cloud = plain([(np.nan, 0, 0), (0.5, 0.4, 0.2)])
    assert convertkit.edit(cloud, GRADE).valid().tolist() == [False, True]
    assert isinstance(convertkit.edit(cloud[:0], GRADE), GaussianCloud)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (("temperature", 6500), "not a temperature in kelvins"),
        (("saturation", -1), "from 0 to 100"),
        (("exposure", "nan"), "from -10 to 10"),
        (("tint", "1,5"), "from -100 to 100"),
    ],
)
def test_a_bad_value_is_refused(edit, message):
    with pytest.raises(UsageError, match=message):
        convertkit.edit(random_cloud(1), edit)
