import numpy as np
import pytest

import convertkit
from convertkit import CloudSequence, UnsupportedError, UsageError
from convertkit.rendering import CPU
from tests.storage.folders import contents
from tests.support.clouds import random_cloud

av = pytest.importorskip("av")

SMALL = {"video_size": "96x64", "video_duration": 1, "video_fps": 12}


def frames_of(path):
    with av.open(path) as file:
        return np.array([frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)], float)


def changes(frames):
    """From each frame to the next, and from the last to the first."""
    return np.abs(np.roll(frames, -1, 0) - frames).mean((1, 2, 3))


@pytest.mark.parametrize(
    ("name", "codec", "tag"), [("a.mp4", "h264", "avc1"), ("a.mov", "hevc", "hvc1")]
)
def test_an_orbit_decodes_moves_and_loops(name, codec, tag, tmp_path):
    path = tmp_path / name
    convertkit.write(random_cloud(), path, video_codec=codec, **SMALL)
    with av.open(path) as file:
        stream = file.streams.video[0]
        found = stream.codec_context.name, stream.codec_tag, stream.pix_fmt, stream.average_rate
        assert found == (codec, tag, "yuv420p", 12)
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")
    frames = frames_of(path)
    assert frames.shape == (12, 64, 96, 3)
    assert changes(frames).min() > max(1, changes(frames).max() / 3)


def test_colours_come_back_and_a_sequence_plays(tmp_path):
    clip = CloudSequence.of([random_cloud(seed=seed) for seed in (1, 2)], fps=6)
    convertkit.write(
        clip, tmp_path / "a.mp4", video_revolutions=0, video_background="#c84", **SMALL
    )
    frames = frames_of(tmp_path / "a.mp4")
    np.testing.assert_allclose(frames[0, 0, 0], [0xCC, 0x88, 0x44], atol=3)
    assert changes(frames)[1::2].min() > 3 * changes(frames)[::2].max()


@pytest.mark.parametrize(
    ("count", "options", "cause"),
    [
        (9, {"video_size": "641x480"}, "even sides; try 642x480"),
        (9, {"video_duration": 0.001}, "less than a frame"),
        (9, {"video_codec": "hevc"}, "cannot write hevc"),
        (0, {}, "no splats"),
    ],
)
def test_bad_settings_fail_before_rendering(count, options, cause, tmp_path, monkeypatch):
    monkeypatch.setattr(av, "codecs_available", {"libx264"})
    monkeypatch.setattr(CPU, "load", None)
    with pytest.raises((UsageError, UnsupportedError), match=cause):
        convertkit.write(random_cloud(count), tmp_path / "a.mp4", **options)
    assert not contents(tmp_path)


def test_an_interrupted_video_leaves_no_file(tmp_path):
    def interrupt(_label, done, _total):
        if done == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        convertkit.write(random_cloud(), tmp_path / "a.mp4", progress=interrupt, **SMALL)
    assert not list(tmp_path.iterdir())
