import operator

import numpy as np

import convertkit
from convertkit import CloudSequence, Report
from convertkit.model.sequence.tracking import with_tracked_splats
from tests.support.clouds import notes, random_cloud

COUNT = 1500


def swaying(frames=6):
    """Half of the splats move by more than the distance to their neighbours."""
    still = random_cloud(COUNT, 0).replace(extras={"id": np.arange(COUNT)})
    reach = np.maximum(still.positions[:, :1], 0)
    return [
        still.replace(positions=still.positions + reach * np.sin(0.4 * time + np.arange(3)))
        for time in range(frames)
    ]


def shuffled(clouds):
    random = np.random.default_rng(0)
    return CloudSequence.of([cloud[random.permutation(len(cloud))] for cloud in clouds])


def test_shuffled_frames_get_one_order():
    tracked = with_tracked_splats(shuffled(swaying()), report := Report())
    for frame in tracked:
        np.testing.assert_array_equal(frame.extras["id"], tracked[0].extras["id"])
    assert notes(report, "warning") == {"tracking": None}


def test_frames_that_are_tracked_already_are_left_alone():
    frames = CloudSequence.of(swaying())
    assert all(map(operator.is_, with_tracked_splats(frames, Report()), frames))


def test_frames_of_unlike_size_keep_every_splat():
    counts = [1400, 1500, 1450, 0, 900]
    clouds = [cloud[:count] for cloud, count in zip(swaying(5), counts, strict=True)]
    ids = [frame.extras["id"] for frame in with_tracked_splats(shuffled(clouds), Report())]
    assert [sorted(each) for each in ids] == [list(range(count)) for count in counts]
    assert (ids[0] == ids[1][:1400]).mean() > 0.98


def test_a_shuffled_clip_is_hardly_larger_than_an_ordered_one(tmp_path):
    ordered = convertkit.write(CloudSequence.of(swaying()), tmp_path / "a.splat4d")
    matched = convertkit.write(shuffled(swaying()), tmp_path / "b.splat4d", verify=True)
    assert matched.output["bytes"] < 1.02 * ordered.output["bytes"]
    assert matched.errors["position"].worst <= 0.002 * 3**0.5
