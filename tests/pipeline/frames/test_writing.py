import numpy as np
import pytest

import convertkit
from convertkit import CloudSequence
from tests.storage.folders import clip, contents
from tests.support.clouds import notes, random_cloud, with_value


def frame(number):
    return random_cloud(4, positions=np.full((4, 3), number))


def test_a_pattern_writes_every_frame_and_leaves_none_of_a_longer_clip(tmp_path):
    pattern = tmp_path / "out" / "frame_%04d.ply"
    convertkit.write(CloudSequence.of([frame(n) for n in range(5)]), pattern)
    report = convertkit.write(CloudSequence.of([frame(7), frame(8)], 24), pattern, force=True)
    names = ["frame_0000.ply", "frame_0001.ply", "frames.json"]
    assert sorted(path.name for path in pattern.parent.iterdir()) == names
    assert report.output["frames"] == 2
    assert convertkit.read(pattern.parent).fps == 24


def test_the_losses_of_frames_add_up_once_each(tmp_path):
    clip = CloudSequence.of([with_value(frame(n), "rotations", 0, 0) for n in range(3)])
    report = convertkit.write(clip, tmp_path / "f%d.splat", verify=True)
    assert notes(report, "dropped") == {"sh": None, "invalid_splats": 3}
    assert 0 < report.errors["color"].worst < 0.002


@pytest.mark.parametrize("name", ["a.splat4d", "out/%d.spz"])
def test_frames_with_origins_of_their_own_keep_their_motion(name, tmp_path):
    clouds = [random_cloud(5, 0, origin=(500_000 + step, 0, 0)) for step in range(3)]
    report = convertkit.write(convertkit.CloudSequence.of(clouds), tmp_path / name)
    middles = [
        each.positions[:, 0].mean() for each in convertkit.read(tmp_path / name.split("/")[0])
    ]
    assert np.diff(middles) == pytest.approx([1, 1], abs=0.004)
    assert [note.subject for note in report.losses] == ["origin"]


def test_one_frame_by_a_pattern_leaves_the_others(tmp_path):
    convertkit.write(clip(3), tmp_path / "f%02d.splat")
    convertkit.write(clip(3, seed=1), tmp_path / "new" / "f%02d.splat")
    expected = contents(tmp_path) | {"f01.splat": (tmp_path / "new/f01.splat").read_bytes()}
    convertkit.convert(tmp_path / "new", tmp_path / "f%02d.splat", frame=1, force=True)
    assert contents(tmp_path) == expected


@pytest.mark.parametrize("index", [None, "not JSON", '{"frames": ["f_0.ply", "f_3.ply"]}'])
def test_files_that_no_index_lists_are_never_deleted(tmp_path, index):
    for number in range(5):
        convertkit.write(frame(number), tmp_path / f"f_{number}.ply")
    if index:
        (tmp_path / "frames.json").write_text(index)
    before = contents(tmp_path)
    with pytest.raises(convertkit.OutputError, match=r"f_4\.ply would seem to continue"):
        convertkit.convert(f"{tmp_path}/f_[012].ply", tmp_path / "f_%d.ply", force=True)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("other", ["b_%d.ply", "a_%d.splat"])
def test_the_index_of_another_clip_is_not_replaced(tmp_path, other):
    convertkit.write(clip(2), tmp_path / "a_%d.ply")
    before = contents(tmp_path)
    with pytest.raises(convertkit.OutputError, match="that of another clip"):
        convertkit.write(clip(3), tmp_path / other, force=True)
    assert contents(tmp_path) == before
