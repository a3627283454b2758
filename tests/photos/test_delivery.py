"""Photos are copied, linked or left, and the originals are never touched."""

import json
import signal
import subprocess
import sys

import numpy as np
import pytest

import convertkit
from convertkit import InputError, OutputError
from tests.storage.folders import contents
from tests.support.photos import (
    load_image,
    photograph,
    psnr,
    save_capture,
    small_camera,
    small_capture,
)

needs_links = pytest.mark.skipif(sys.platform == "win32", reason="links need privileges there")


@pytest.fixture
def source(tmp_path):
    return save_capture(small_capture(images=3), tmp_path / "in", masks=True, depths=True)


def to_colmap(source, target, **options):
    return convertkit.convert(source, target, target_format="colmap", **options)


def test_without_a_flag_the_photos_stay_behind(source, tmp_path):
    convertkit.convert(source, tmp_path / "out/transforms.json")
    assert contents(tmp_path / "out").keys() == {"transforms.json", "sparse_pc.ply"}


@pytest.mark.parametrize("mode", ["copy", pytest.param("link", marks=needs_links), "none"])
def test_every_path_is_right_from_where_the_output_lies(mode, source, tmp_path):
    convertkit.convert(source, first := tmp_path / "first/transforms.json", photos="copy")
    convertkit.convert(first, output := tmp_path / "deep/er/transforms.json", photos=mode)
    for frame, name in zip(json.loads(output.read_text())["frames"], "abc", strict=True):
        originals = {"file_path": f"images/{name}.png", "mask_path": f"masks/{name}.png.png"}
        for key, original in (originals | {"depth_file_path": f"depths/{name}.png.png"}).items():
            path = output.parent / frame[key]
            assert path.read_bytes() == (source / original).read_bytes()
            assert path.is_symlink() == (mode == "link")
    assert (output.parent / "images").exists() == (mode != "none")


def test_downscaled_photos_match_the_camera_divided(source, tmp_path):
    to_colmap(source, tmp_path / "out", downscale=4)
    for factor in (2, 4):
        colors, depths = photograph(small_capture(small_camera(shrink=4 * factor), 3), 1)
        assert psnr(load_image(tmp_path / f"out/images_{factor}/b.png"), colors) > 38
        assert load_image(tmp_path / f"out/masks_{factor}/b.png").shape == depths.shape
        found = load_image(tmp_path / f"out/depths_{factor}/b.png")
        np.testing.assert_allclose(found / 1000, depths, rtol=0.02)
    assert not (tmp_path / "out/images_8").exists()


def test_into_the_inputs_own_folder_the_photos_are_left_or_the_run_is_refused(source):
    before = contents(source)
    with pytest.raises(OutputError, match="input's own pictures"):
        to_colmap(source, source, edits=["undistort"], force=True)
    assert contents(source) == before
    stamp = (source / "images/a.png").stat()
    convertkit.convert(source, source / "transforms.json", downscale=2)
    assert before.items() < contents(source).items()
    assert (source / "images/a.png").stat().st_ino == stamp.st_ino


@needs_links
def test_nothing_is_written_through_a_link(source, tmp_path):
    other = save_capture(small_capture(images=3), tmp_path / "other", waves=2)
    to_colmap(source, tmp_path / "out", photos="link")
    before = contents(source)
    for capture, options in [
        (source, {"photos": "link"}),
        (source, {"edits": ["undistort"]}),
        (source, {"photos": "link"}),
        (other, {"photos": "copy"}),
    ]:
        to_colmap(capture, tmp_path / "out", force=True, **options)
        assert contents(source) == before
    assert contents(tmp_path / "out/images") == contents(other / "images")


@needs_links
def test_linking_over_a_copy_leaves_the_originals_mode(source, tmp_path):
    to_colmap(source, tmp_path / "out", photos="copy")
    (source / "images/a.png").chmod(0o400)
    to_colmap(source, tmp_path / "out", photos="link", force=True)
    assert (source / "images/a.png").stat().st_mode & 0o777 == 0o400


def test_a_photo_that_breaks_midway_leaves_the_old_output(source, tmp_path):
    to_colmap(source, tmp_path / "out", photos="copy")
    (path := source / "images/c.png").write_bytes(path.read_bytes()[:500])
    before = contents(tmp_path)
    with pytest.raises(InputError, match=r"c\.png: cannot be decoded"):
        to_colmap(source, tmp_path / "out", edits=["undistort"], force=True)
    assert contents(tmp_path) == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
@pytest.mark.parametrize(("target", "edits"), [("out", ["undistort"]), ("in", [])])
def test_a_killed_run_changes_nothing(target, edits, source, tmp_path):
    to_colmap(source, tmp_path / "out", photos="copy")
    before = contents(tmp_path)
    program = f"""
import os, convertkit
def progress(label, done, total):
    if label == "writing photos" and done == 4:
        os.kill(os.getpid(), 9)
convertkit.convert("in", "{target}", target_format="colmap", edits={edits}, downscale=2,
                   force=True, progress=progress)
"""
    assert (
        subprocess.run([sys.executable, "-c", program], cwd=tmp_path).returncode == -signal.SIGKILL
    )
    assert {k: v for k, v in contents(tmp_path).items() if ".partial/" not in k} == before
