import shutil
from dataclasses import replace

import pytest

import convertkit
from tests.support.photos import save_capture, small_camera, small_capture


def faults(folder, target):
    return {fault.message: fault.severity for fault in convertkit.check(folder, preset=target)}


def test_the_command_says_what_to_run_and_that_works(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_capture(small_capture(), tmp_path / "in")
    result = cli("check", "in", "--for", "3dgs")
    assert result.status == 1
    assert "refuses or misreads these OPENCV cameras" in result.out
    command = result.out.partition("repair: run: convertkit ")[2].splitlines()[0].split()
    assert cli(*command).status == cli("check", "NEW", "--for", "3dgs").status == 0


def test_gsplat_needs_its_photos_paired_and_its_points(tmp_path):
    convertkit.convert(
        save_capture(small_capture(points=0), tmp_path / "in"), tmp_path / "out", preset="gsplat"
    )
    folder = tmp_path / "out"
    assert faults(folder, "gsplat") == {
        "there are no sparse points, so gsplat stops with an error": "error"
    }
    (folder / "images/b.png").unlink()
    found = " ".join(faults(folder, "gsplat"))
    assert "by their order" in found
    assert "not where the cameras say: b.png" in found
    for name in ("images", "images_2", "images_4"):
        shutil.rmtree(folder / name)
    assert faults(folder, "gsplat")["none of the photos is in the folder"] == "error"


def test_each_trainer_is_checked_against_its_own_format(tmp_path):
    source = save_capture(small_capture(), tmp_path)
    assert faults(source, "nerfstudio") == {"nerfstudio is not known to open colmap": "error"}
    convertkit.convert(source, source, preset="nerfstudio")
    assert faults(source, "nerfstudio") == {}
    assert faults(source, "lichtfeld") == {
        "with OPENCV cameras, LichtFeld Studio needs --gut": "warning"
    }


@pytest.mark.parametrize(
    ("names", "depths", "mistaken"),
    [(("a.png", "b.png"), True, "depths/a.png"), (("a.png", "0/a.png"), False, "images/0/a.png")],
)
def test_brush_must_not_find_another_file_under_a_photos_name(names, depths, mistaken, tmp_path):
    cameras = small_capture(small_camera("PINHOLE"))
    cameras = cameras.replace(images=replace(cameras.images, names=names))
    source = save_capture(cameras, tmp_path / "in", depths=depths)
    convertkit.convert(source, tmp_path / "set", preset="lichtfeld")
    [(message, severity)] = faults(tmp_path / "set", "brush").items()
    assert (mistaken in message, severity) == (True, "error")
    convertkit.convert(tmp_path / "set", tmp_path / "repaired", preset="brush")
    assert faults(tmp_path / "repaired", "brush") == {}
