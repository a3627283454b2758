import json

import numpy as np
import pytest

import convertkit
from convertkit import InputError, UnsupportedError
from tests.storage.folders import clip
from tests.support.clouds import notes, random_cloud


def frame(number):
    return random_cloud(4, positions=np.full((4, 3), number))


def numbers(sequence):
    return [int(cloud.positions[0, 0]) for cloud in sequence]


@pytest.fixture
def folder(tmp_path):
    for number in (10, 2, 1):
        convertkit.write(frame(number), tmp_path / "clip" / f"f{number}.PLY")
    for litter in ("notes.txt", "._f1.ply"):
        (tmp_path / "clip" / litter).write_text("not a frame")
    return tmp_path / "clip"


def test_a_folder_or_glob_is_read_in_numeric_order(folder):
    assert numbers(convertkit.read(folder)) == [1, 2, 10]
    assert numbers(convertkit.read(folder, "ply")) == [1, 2, 10]
    assert numbers(convertkit.read(f"{folder}/f1*")) == [1, 10]
    assert convertkit.info(folder)["frames"] == 3


def test_an_index_gives_the_order_and_rate(folder):
    index = {"fps": 12, "frames": [{"file": "f10.PLY"}, {"file": ".\\f1.PLY"}]}
    (folder / "frames.json").write_text(json.dumps(index), "utf-8-sig")
    for path in (folder, folder / "frames.json"):
        clip = convertkit.read(path)
        assert (numbers(clip), clip.fps) == ([10, 1], 12)


@pytest.mark.parametrize(
    ("index", "cause"),
    [
        ({"frames": []}, "at least one"),
        ({"frames": [{}]}, r"frames\[0\] has no 'file'"),
        ({"frames": ["f1.PLY"], "fps": 0}, "'fps' must be"),
        ({"frames": ["f1.PLY"], "fps": 1e-45}, "'fps' must be"),
        ({"frames": ["../f1.PLY"]}, "outside its own folder"),
        ({"frames": ["\ud800.ply"]}, "cannot be the name of a file"),
        ({"frames": ["f1.PLY", "gone.ply"]}, "gone.ply: cannot be read"),
        ({"frames": ["frames.json"]}, "not one scene"),
        ({"frames": ["."]}, "not one scene"),
    ],
)
def test_a_bad_index(folder, index, cause):
    (folder / "frames.json").write_text(json.dumps(index))
    with pytest.raises(InputError, match=cause):
        list(convertkit.read(folder))


def test_a_folder_of_mixed_files_is_ambiguous(folder):
    convertkit.write(frame(3), folder / "f3.splat")
    with pytest.raises(InputError, match=r"several kinds.*quoted glob"):
        convertkit.read(folder)


def test_one_frame_or_a_clear_refusal(folder, tmp_path):
    convertkit.convert(folder, tmp_path / "one.ply", frame=1)
    assert numbers([convertkit.read(tmp_path / "one.ply")]) == [2]
    with pytest.raises(UnsupportedError, match="--frame N"):
        convertkit.convert(folder, tmp_path / "all.ply")
    with pytest.raises(UnsupportedError, match="0 to 2"):
        convertkit.convert(folder, tmp_path / "all.ply", frame=3)


def test_real_clips(shared_data):
    for name, shape in (
        ("fireworks-synthetic-ply-frames", (6, 4000)),
        ("wave-sog-frames", (59, 4225)),
    ):
        clip = convertkit.read(shared_data / "dynamic" / name)
        assert (len(clip), len(clip[-1])) == shape


def test_frames_that_the_index_omits_get_a_warning(tmp_path):
    convertkit.write(clip(3), tmp_path / "f%d.splat")
    for name in ("f3.splat", "100%done.splat"):
        convertkit.write(random_cloud(), tmp_path / name)
    assert len(convertkit.read(tmp_path, report=(report := convertkit.Report()))) == 3
    assert notes(report, "warning") == {"frames": 1}


def test_a_slice_of_a_sequence():
    frames = clip(6)
    assert (list(frames[1::2]), frames[1::2].fps) == ([frames[1], frames[3], frames[5]], 15)


def test_a_frame_of_another_size_is_detected_by_itself(tmp_path):
    cloud = random_cloud(20, 0)
    for name, format in (("0.ply", "ply"), ("1.ply", "compressed-ply"), ("2.ply", "ply")):
        convertkit.write(cloud, tmp_path / name, format)
    assert [len(frame) for frame in convertkit.read(tmp_path)] == [20] * 3
