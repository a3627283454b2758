import math

import numpy as np
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

import convertkit
from convertkit import CloudSequence, LossError, PluginError
from convertkit_plugins.splat4d.tracks import Track
from tests.plugins.splat4d.reference import (
    assert_within_bounds,
    descriptors_of,
    header_of,
    our_frame,
    random_records,
    reference,
    save_frames,
    sequence_of,
    their_frame,
)
from tests.storage.folders import contents
from tests.support.clouds import notes, random_cloud, with_value


@pytest.fixture
def path(tmp_path):
    return tmp_path / "clip.splat4d"


@given(
    count=st.integers(1, 70),
    frames=st.integers(1, 7),
    gop=st.integers(1, 8),
    mm=st.sampled_from([0.05, 2, 40]),
    percent=st.sampled_from([0.1, 2, 50]),
    levels=st.sampled_from([0, 1, 4, 60]),
    steps=st.sampled_from([0, 1, 5]),
)
def test_every_value_of_every_frame_is_within_its_bound(
    count, frames, gop, mm, percent, levels, steps, path
):
    clip = random_records(count, frames, seed=gop)
    options = {"pos_mm": mm, "scale_pct": percent, "color_levels": levels, "rot_steps": steps}
    options = {f"splat4d_{name}": value for name, value in options.items()}
    convertkit.write(sequence_of(clip), path, force=True, splat4d_gop=gop, **options)
    for index, source in enumerate(clip):
        assert_within_bounds(our_frame(path, index), source, mm, percent, levels, steps)


@pytest.mark.parametrize(("frames", "gop", "effort"), [(7, 3, 1), (6, 3, 2), (1, 30, 3), (3, 1, 1)])
def test_the_reference_decodes_ours_within_the_bounds(frames, gop, effort, path):
    clip = random_records(frames=frames)
    convertkit.write(sequence_of(clip), path, splat4d_gop=gop, splat4d_effort=effort)
    for index, source in enumerate(clip):
        assert_within_bounds(their_frame(path, index), source)


@pytest.mark.parametrize("flags", [[], ["--rot-steps", 2, "--pos-mm", 0.01, "--denoise-colors"]])
def test_we_decode_the_references_to_its_own_bytes(flags, path):
    folder = save_frames(random_records(), path.with_name("frames"))
    reference("encode", "-i", folder, "-o", path, "--gop", 3, *flags)
    for index in (6, 0, 4, 2, 3):
        assert our_frame(path, index).tobytes() == their_frame(path, index).tobytes()


def test_the_stricter_limits_of_the_references_viewer(path):
    convertkit.write(sequence_of(random_records()), path, splat4d_gop=3, splat4d_effort=3)
    header = header_of(data := path.read_bytes())
    assert [(gop["f0"], gop["f1"]) for gop in header["gops"]] == [(0, 2), (3, 5), (6, 6)]
    assert [group["mask"] for group in header["groups"]] == list(range(32))
    for gop in header["gops"]:
        streams = descriptors_of(data, gop)
        assert [kind for _, kind, *_ in streams] == [0] * 5 + [1] * 5
        assert gop["len"] > 4096
        offset = gop["offset"] + 2 + 11 * len(streams)
        for *_, width, symbols, length in streams:
            payload = data[offset : (offset := offset + length)]
            assert zstandard.get_frame_parameters(payload).window_size <= 8 << 20
            frame = zstandard.ZstdDecompressor().decompressobj()
            assert (len(frame.decompress(payload)), frame.unused_data) == (width * symbols, b"")
    assert convertkit.check(path) == []


def test_bounds_hold_after_rounding_far_from_the_origin(path):
    clip = random_records()
    clip["pos"] += 1000
    convertkit.write(sequence_of(clip), path)
    for index, source in enumerate(clip):
        assert_within_bounds(our_frame(path, index), source)


def test_flicker_is_held_still(path):
    clip = np.repeat(random_records(2000, 1), 20, 0)
    flicker = np.random.default_rng(0).integers(-2, 3, (20, 2000, 3))
    jump = np.where(np.arange(20) < 10, 0, 50)[:, None, None]
    clip["rgba"][..., :3] = clip["rgba"][..., :3] // 2 + 10 + flicker + jump
    convertkit.write(sequence_of(clip), path)
    colors = np.array([frame.colors for frame in convertkit.read(path)])
    assert np.count_nonzero(np.diff(colors, axis=0), 0).max() == 1


def test_denoising_takes_the_median_of_five_frames(path):
    clip = random_records(frames=6)
    convertkit.write(sequence_of(clip), path, splat4d_denoise_colors=True)
    colors = np.pad(clip["rgba"][..., :3], [(2, 2), (0, 0), (0, 0)], "edge")
    for index, source in enumerate(clip):
        source["rgba"][:, :3] = np.median(colors[index : index + 5], 0)
        assert_within_bounds(our_frame(path, index), source)


@pytest.mark.parametrize("attribute", ["pos", "rot", "rgb", "alpha", "scale"])
@pytest.mark.parametrize("kind", [0, 1], ids=["key", "delta"])
def test_a_broken_bound_leaves_no_file(attribute, kind, path, monkeypatch):
    sound = Track.quantize

    def one_bin_wrong(track, *arguments):
        planes = sound(track, *arguments)
        planes[kind][0, -1] ^= 64 * (track.attribute.key == attribute)
        return planes

    monkeypatch.setattr(Track, "quantize", one_bin_wrong)
    with pytest.raises(PluginError, match="past its bound"):
        convertkit.write(sequence_of(random_records()), path)
    assert not contents(path.parent)


def test_the_summary_gives_errors_ratio_and_streams(path, cli):
    printed = cli(save_frames(random_records(2000), path.with_name("frames")), path).out
    for words in ("worst errors: position", "× smaller", "colour, 50% dynamic; bytes: mask"):
        assert words in printed


def test_what_it_cannot_hold_is_reported_and_nan_is_not_replaced(path):
    cloud = random_cloud(50, 1)
    clip = CloudSequence.of([cloud, with_value(cloud, "positions", (3, 0), np.nan)])
    with pytest.raises(LossError):
        convertkit.write(clip, path, strict=True)
    report = convertkit.write(clip, path)
    assert notes(report, "dropped") == {"sh": None, "invalid_splats": 1}
    assert "color" in notes(report, "info")
    assert [np.count_nonzero(frame.alphas < 1e-3) for frame in convertkit.read(path)] == [0, 1]


def test_untracked_frames_keep_their_bounds_with_a_warning(path):
    clip = random_records()
    shuffled = [np.random.default_rng(index).permutation(each) for index, each in enumerate(clip)]
    assert "tracking" in notes(convertkit.write(sequence_of(shuffled), path), "warning")
    assert_within_bounds(our_frame(path, 5), clip[5])
    assert not notes(convertkit.write(sequence_of(clip[:, ::32]), path, force=True), "warning")


@pytest.mark.parametrize("name", ["fireworks-synthetic-ply-frames", "wave-sog-frames"])
def test_other_tools_frames(name, shared_data, path):
    report = convertkit.convert(shared_data / "dynamic" / name, path, verify=True)
    assert report.errors["position"].worst <= 0.002 * 3**0.5
    assert report.errors["opacity"].worst <= 4.5 / 255 + 1e-6


def test_invalid_splats_are_not_counted_as_error(path):
    cloud = random_cloud(50, 0)
    clip = CloudSequence.of([cloud, with_value(cloud, "sh_dc", (3, 0), np.nan)])
    errors = convertkit.write(clip, path, verify=True).errors
    assert errors["position"].worst <= 0.002 * 3**0.5
    assert errors["opacity"].worst <= 4.5 / 255 + 1e-6


def test_a_file_is_called_large_only_if_it_is(shared_data, path):
    fireworks = shared_data / "dynamic" / "fireworks-synthetic-ply-frames"
    # Its first frames have one opacity throughout, which could be a logit or an α.
    assert notes(convertkit.convert(fireworks, path), "warning").keys() == {"activated"}
    strangers = [random_cloud(2000, 0, seed=seed) for seed in range(3)]
    report = convertkit.write(CloudSequence.of(strangers), path, force=True, splat4d_order="input")
    assert "bytes a frame" in report.notes[0].message


def test_the_inputs_order_can_be_kept(path):
    clip = random_records(600)
    report = convertkit.write(sequence_of(clip), path, splat4d_order="input")
    assert not notes(report, "reordered")
    assert np.abs(their_frame(path, 4)["pos"] - clip[4]["pos"]).max() <= 0.002


def test_quality_scales_the_bounds_that_are_not_given(path):
    convertkit.write(sequence_of(random_records()), path, splat4d_quality=25, splat4d_pos_mm=1)
    expected = {"pos_m": 0.001, "scale_rel": 0.08, "rgb": 16, "alpha": 16, "rot": 3}
    assert header_of(path.read_bytes())["bounds"] == expected


def swaying(scale, step=0.01):
    """A ball of splats as wide as a person, which moves by `step` of that width a frame."""
    random = np.random.default_rng(0)
    ball = random_cloud(400, 0).replace(positions=random.normal(0, 0.3, (400, 3)), scales=0.01)
    frames = [ball.replace(positions=ball.positions + index * step) for index in range(3)]
    return convertkit.edit(CloudSequence.of(frames), ("scale", scale))


@pytest.mark.parametrize("step", [0.01, 5])
@pytest.mark.parametrize("scale", [1e-4, 0.01, 0.2, 1, 100])
def test_the_default_bound_follows_the_scene_and_is_at_most_the_references(scale, step, path):
    clip = swaying(scale, step)
    convertkit.write(clip, path, splat4d_order="input")
    bound = header_of(path.read_bytes())["bounds"]["pos_m"]
    assert bound == pytest.approx(min(0.002, 0.002 * scale), rel=0.15)
    assert np.abs(their_frame(path, 2)["pos"] - clip[2].positions).max() <= bound <= 0.002


def test_a_small_scene_with_one_far_splat_is_not_refused(path):
    clip = swaying(1e-4).map(lambda frame: with_value(frame, "positions", 0, 5000))
    convertkit.write(clip, path)
    assert header_of(path.read_bytes())["bounds"]["pos_m"] < 0.0002


def test_a_bound_that_is_given_is_not_scaled(path):
    convertkit.write(swaying(0.01), path, splat4d_pos_mm=2)
    assert header_of(path.read_bytes())["bounds"]["pos_m"] == 0.002


def test_up_and_credit_are_kept_where_the_reference_ignores_them(path):
    clip, credit = random_records(), "Zoë " * 3000
    convertkit.write(sequence_of(clip).with_space(up="z", credit=credit), path, strict=True)
    space = convertkit.read(path).space
    assert (space.up, space.credit) == ("z", credit)
    assert_within_bounds(their_frame(path, 3), clip[3])


def test_the_reported_errors_are_those_that_the_reader_finds(path):
    clip = sequence_of(random_records())
    report = convertkit.write(clip, path, splat4d_order="input", splat4d_rot_steps=0)
    pairs = list(zip(clip, convertkit.read(path), strict=True))

    def worst(field):
        errors = (np.subtract(getattr(a, field), getattr(b, field), dtype="f8") for a, b in pairs)
        return max(np.abs(each).max() for each in errors)

    assert report.details["splat4d"]["worst_errors"] == {
        "pos_m": worst("positions"),
        "scale_rel": math.expm1(worst("log_scales")),
        "rgb": round(255 * worst("colors")),
        "alpha": round(255 * worst("alphas")),
        "rot": 128 * worst("rotations"),
    }
