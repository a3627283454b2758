import numpy as np
import pytest

import convertkit
from convertkit import UnsupportedError, UsageError
from convertkit.rendering import Viewpoints, render
from tests.detail.shrinking.scenes import painted_wall, seen_from
from tests.storage.folders import contents
from tests.support.clouds import random_cloud

CLOUD, WALL = random_cloud(2000, 3), painted_wall(1500)


def test_a_target_psnr_is_met_within_a_decibel(tmp_path):
    for name in "a.sog", "a.ply":
        report = convertkit.write(WALL, tmp_path / name, target_psnr=36)
        reached = convertkit.compare(WALL, tmp_path / name).psnr
        assert 36 <= reached <= 37
        assert report.details["target"]["psnr"] == pytest.approx(reached)
        assert report.output["count"] < len(WALL)


@pytest.mark.parametrize(("name", "size"), [("a.sog", 11_700), ("a.spz", 36_400)])
def test_a_tight_budget_merges_splats_and_says_so(name, size, tmp_path):
    report = convertkit.write(WALL, tmp_path / name, target_size=size, verify=True)
    coarse = convertkit.write(WALL, tmp_path / f"b{name}", target_size=size, strict=True)
    assert coarse.output["count"] == len(WALL) >= report.output["count"]
    assert report.details["target"]["psnr"] > coarse.details["target"]["psnr"] + 1
    [note] = [note for note in report.losses if note.subject == "splats"]
    assert note.count == (len(WALL) - report.output["count"] or len(WALL))


def test_gltf_leaves_its_precision_to_the_spz_in_it_unless_that_is_given(tmp_path):
    options = {"gltf_compression": "spz", "target_size": 40_000, "target_effort": "quick"}
    rounded = convertkit.write(WALL, tmp_path / "a.glb", **options).details["target"]
    plain = convertkit.write(WALL, tmp_path / "b.glb", spz_sh_bits=4, **options).details["target"]
    assert (rounded["option"], plain["option"]) == ("spz_sh_bits", None)
    assert rounded["psnr"] > plain["psnr"] + 1


def test_a_scene_that_fits_as_it_is_stays_as_it_is(tmp_path):
    size = convertkit.write(WALL, saved := tmp_path / "saved.sog").output["bytes"]
    report = convertkit.convert(saved, tmp_path / "a.sog", target_size=2 * size)
    assert report.details["target"]["psnr"] > 100
    assert not report.losses


def test_strict_accepts_a_search_that_changes_nothing(tmp_path):
    report = convertkit.write(WALL, tmp_path / "a.ply", target_size="1MB", strict=True)
    assert not report.losses


def test_the_psnr_is_that_seen_from_the_cameras(tmp_path):
    close = seen_from(WALL, [(x, y, -0.8) for x in (-0.4, 0, 0.4) for y in (-0.2, 0.2)])
    report = convertkit.write(close, tmp_path / "a.sog", target_psnr=34)
    between = [(0.2, 0, -0.8), (-0.2, 0.1, -0.8), (0.1, -0.1, -0.75)]
    views = Viewpoints.of(seen_from(WALL, between)).views
    found = convertkit.read(tmp_path / "a.sog")
    error = np.mean([np.square(render(found, view) - render(WALL, view)) for view in views])
    assert -1.5 < -10 * np.log10(error) - report.details["target"]["psnr"] < 3


def test_the_bytes_do_not_depend_on_the_number_of_threads(tmp_path):
    for threads in 1, 3:
        options = {"target_size": 9000, "target_effort": "quick", "threads": threads}
        convertkit.write(WALL, tmp_path / f"{threads}.sog", **options)
    assert (tmp_path / "1.sog").read_bytes() == (tmp_path / "3.sog").read_bytes()


def test_progress_is_one_step_that_only_goes_forward(tmp_path):
    calls = []
    convertkit.write(
        WALL, tmp_path / "a.sog", target_size=9000, progress=lambda *c: calls.append(c)
    )
    shares = [done / total for label, done, total in calls if label == "shrinking"]
    assert shares == sorted(shares)
    assert shares[-1] == 1
    assert len({round(share, 1) for share in shares}) > 5


@pytest.mark.parametrize(
    ("name", "size", "least"),
    [
        ("a.sog", 20_000, 0.97),
        ("a.spz", 20_000, 0.97),
        ("a.splat", 32_000, 0.9),
    ],
)
def test_a_target_size_is_filled_and_not_passed(name, size, least, tmp_path):
    report = convertkit.write(CLOUD, tmp_path / name, target_size=size)
    assert least * size <= (tmp_path / name).stat().st_size == report.output["bytes"] <= size


@pytest.mark.parametrize("name", ["a.splat4d", "frame_%d.splat"])
def test_a_clip_fits(name, tmp_path):
    still = random_cloud(400, 0)
    clip = convertkit.CloudSequence.of(
        [still.replace(positions=still.positions + t) for t in (0, 0.1)]
    )
    size = convertkit.write(clip, tmp_path / "whole" / name).output["bytes"] * 2 // 3
    report = convertkit.write(clip, tmp_path / name, target_size=size)
    assert 0.9 * size <= report.output["bytes"] <= size


def test_a_poor_picture_gets_a_warning(tmp_path):
    report = convertkit.write(CLOUD, tmp_path / "a.splat", target_size=640)
    [warning] = [note.message for note in report.notes if note.kind == "warning"]
    assert f"at {convertkit.compare(CLOUD, tmp_path / 'a.splat').psnr:.1f} dB" in warning


def test_a_target_overrules_a_preset(tmp_path):
    report = convertkit.write(CLOUD, tmp_path / "a.spz", target_size="60kB", preset="radiancekit")
    assert report.output["bytes"] <= 60_000


def test_a_target_out_of_reach_fails_with_the_best_figure(tmp_path):
    best = convertkit.write(CLOUD, tmp_path / "best" / "a.sog", sog_quality=0).output["bytes"]
    with pytest.raises(UnsupportedError, match=f"is {best:,} bytes, with .* --sog-quality 0;"):
        convertkit.write(CLOUD, tmp_path / "a.sog", target_size=1000, strict=True)
    with pytest.raises(UnsupportedError, match=r"is 32 bytes, with 1 splat of SH degree 0$"):
        convertkit.write(CLOUD[:50], tmp_path / "a.splat", target_size=10)
    with pytest.raises(UnsupportedError, match=r"the best is \d\d\.\d\d dB, .* at --spz-sh-bits 8"):
        convertkit.write(CLOUD[:50], tmp_path / "a.spz", target_psnr=99)
    with pytest.raises(UsageError, match="needs an output that holds splats"):
        convertkit.write(CLOUD, tmp_path / "a.png", target_psnr=40)
    assert list(contents(tmp_path)) == ["best/a.sog"]


def test_a_generous_size_is_not_spent_on_a_refit_that_a_plain_output_beats(shared_data, tmp_path):
    scene, output = shared_data / "ply/brush-yashica-t4-8192.ply", tmp_path / "a.sog"
    report = convertkit.convert(scene, output, target_size=135_000, target_effort="quick")
    assert report.details["target"]["psnr"] > 43.5  # The rounder alone reaches 42.
