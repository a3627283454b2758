import numpy as np
import pytest
from PIL import Image, ImageSequence

import convertkit
from convertkit import CloudSequence, UsageError
from tests.plugins.image.test_lenses import balls
from tests.rendering.films.specimens import nerfstudio, saved

av = pytest.importorskip("av")

FOCAL = 32 / np.tan(np.radians(25))


def decoded(file):
    """RGBA frames, and how many seconds they last."""
    if file.suffix in (".gif", ".webp"):
        with Image.open(file) as picture:
            assert picture.info["loop"] == 0
            frames = [
                (np.asarray(each.convert("RGBA")), each.info["duration"] / 1000)
                for each in ImageSequence.Iterator(picture)
            ]
        return np.array([each for each, _ in frames]), sum(each for _, each in frames)
    with av.open(str(file)) as video:
        frames = video.decode(video=0)
        if file.suffix == ".webm":  # FFmpeg's own VP9 decoder leaves the alpha out.
            decoder = av.CodecContext.create("libvpx-vp9", "r")
            frames = (each for packet in video.demux() for each in decoder.decode(packet))
        return np.array([each.to_ndarray(format="rgba") for each in frames]), video.duration / 1e6


def columns(weights):
    return weights.sum(1) @ (np.arange(weights.shape[2]) + 0.5) / weights.sum((1, 2))


def ball(color=(1, 1, 1)):
    return balls([[0, 0, 0]], 0.4).replace(sh_dc=np.float32([color]) * 3.5 - 1.75)


@pytest.mark.parametrize("name", ["a.webm", "a.gif", "a.anim.webp"])
def test_a_transparent_film_follows_the_path_at_its_size_and_rate(name, tmp_path):
    path = saved(nerfstudio(), tmp_path / "path.json")
    convertkit.write(ball(), tmp_path / name, camera_path=path, video_background="transparent")
    frames, seconds = decoded(tmp_path / name)
    assert (frames.shape, seconds) == ((4, 64, 96, 4), pytest.approx(0.4, abs=0.011))
    assert frames[:, 0, 0, 3].max() < 5
    assert frames[0, 32, 48].min() > 225
    assert np.allclose(columns(frames[..., 3] > 127), 48 - FOCAL * np.arange(4) / 24, atol=0.5)


def test_a_clip_keeps_its_pace_while_the_path_is_stretched(tmp_path):
    clip = CloudSequence.of([ball((1, 0, 0)), ball((0, 1, 0)), ball((0, 0, 1))], fps=10)
    path = saved(nerfstudio(), tmp_path / "path.json")
    convertkit.write(clip, tmp_path / "a.mp4", camera_path=path, video_duration=0.8)
    frames = decoded(tmp_path / "a.mp4")[0][..., :3]
    assert frames.sum((1, 2)).argmax(1).tolist() == [0, 1, 2, 0, 1, 2, 0, 1]
    slid = np.minimum(np.arange(8) / 2, 3) / 4
    assert np.allclose(columns(frames.max(3) > 99), 48 - FOCAL * slid / 6, atol=0.6)


def test_nerfstudio_can_choose_the_moments_of_a_clip(tmp_path):
    clip = CloudSequence.of([ball((1, 0, 0)), ball((0, 1, 0)), ball((0, 0, 1))], fps=10)
    document = nerfstudio()
    for frame, time in zip(document["camera_path"], (1, 1, 0.5, 0), strict=True):
        frame["render_time"] = time
    convertkit.write(clip, tmp_path / "a.gif", camera_path=saved(document, tmp_path / "path.json"))
    assert decoded(tmp_path / "a.gif")[0][..., :3].sum((1, 2)).argmax(1).tolist() == [2, 2, 1, 0]


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "h264"), ("a.mov", "hevc")])
@pytest.mark.parametrize("hidden", [b"sv3d", b"uuid"])
def test_ffmpeg_finds_a_panorama_by_either_version(name, codec, hidden, tmp_path):
    short = {"video_size": "128x64", "video_duration": 0.1, "video_codec": codec}
    convertkit.write(ball(), file := tmp_path / name, lens="equirect", **short)
    file.write_bytes(file.read_bytes().replace(hidden, b"free", 1))
    with av.open(str(file)) as video:
        frames = list(video.decode(video=0))
    assert len(frames) == 3
    assert "SPHERICAL" in [each.name for each in frames[0].side_data]


def test_a_webm_panorama_is_tagged_and_its_bytes_repeat(tmp_path):
    short = {"video_size": "128x64", "video_duration": 0.1, "lens": "equirect"}
    for threads in (1, 2):
        convertkit.write(ball(), tmp_path / f"{threads}.webm", threads=threads, **short)
    assert (tmp_path / "1.webm").read_bytes() == (tmp_path / "2.webm").read_bytes()
    with av.open(str(tmp_path / "1.webm")) as video:
        assert "equirectangular" in video.streams.video[0].metadata["SPHERICAL-VIDEO"]


def test_an_ortho_turntable_keeps_the_subject_whole_and_of_one_size(tmp_path):
    pair = balls([[-2, 0, 0], [2, 0, 0]], 0.2).replace(sh_dc=np.full((2, 3), 1.7, np.float32))
    short = {"video_size": "96x64", "video_duration": 0.4, "video_fps": 20}
    convertkit.write(pair, tmp_path / "a.gif", lens="ortho", **short)
    light = decoded(tmp_path / "a.gif")[0][..., 0].astype(float)
    assert light[:, :, [0, -1]].max() < 10
    assert np.ptp(totals := light.sum((1, 2))) < 0.05 * totals.mean()


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("a.mp4", {"video_background": "transparent"}, "MP4 has no transparency"),
        ("a.gif", {"video_fps": 60}, "at most 50"),
    ],
)
def test_what_a_kind_of_file_cannot_hold_is_refused(name, options, cause, tmp_path):
    with pytest.raises(UsageError, match=cause):
        convertkit.write(ball(), tmp_path / name, **options)
