import json

import pytest

import convertkit
from convertkit import InputError
from tests.storage.folders import clip
from tests.support.clouds import notes


def indexed(folder, times, **others):
    convertkit.write(clip(len(times)), folder / "f%d.splat")
    frames = [{"file": f"f{n}.splat", "timestamp": time} for n, time in enumerate(times)]
    (folder / "frames.json").write_text(json.dumps({"frames": frames, **others}))
    return folder


def test_uneven_times_go_from_frames_to_frames(tmp_path):
    folder = indexed(tmp_path / "in", [0.5, 0.6, 2], fps=30)
    convertkit.convert(folder, tmp_path / "out" / "%d.ply", strict=True)
    index = json.loads((tmp_path / "out" / "frames.json").read_text())
    assert ([each["timestamp"] for each in index["frames"]], index["fps"]) == ([0.5, 0.6, 2], 30)
    assert convertkit.info(tmp_path / "out")["uneven_times"]


@pytest.mark.parametrize(("stated", "warnings"), [({}, {}), ({"fps": 30}, {"times": None})])
def test_even_timestamps_give_the_rate(tmp_path, stated, warnings):
    report = convertkit.Report()
    assert convertkit.read(indexed(tmp_path, [0, 0.2, 0.4], **stated), report=report).fps == 5
    assert notes(report, "warning") == warnings


@pytest.mark.parametrize(
    ("times", "cause"), [([0, 0, 0], "frames[1] is at 0 s"), ([0, None, 1], "only some")]
)
def test_timestamps_that_cannot_be_used_are_a_loss(tmp_path, times, cause):
    report = convertkit.Report()
    assert convertkit.read(indexed(tmp_path, times, fps=2), report=report).times == (0, 0.5, 1)
    assert cause in report.losses[0].message


def test_a_timestamp_that_is_no_number(tmp_path):
    with pytest.raises(InputError, match=r"frames\[1\].timestamp must be a number"):
        convertkit.read(indexed(tmp_path, [0, "soon"]))
