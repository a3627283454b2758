import json

import numpy as np
import pytest
from PIL import Image

import convertkit
from convertkit import LossError
from convertkit_plugins.trainers.catalogue import TRAINERS
from tests.storage.folders import contents
from tests.support.clouds import notes
from tests.support.photos import (
    RADIUS,
    load_image,
    photograph,
    psnr,
    save_capture,
    small_camera,
    small_capture,
)

TARGETS = [each.target for each in TRAINERS if each.is_default and each.takes_photos]


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("model", ["FULL_OPENCV", "OPENCV_FISHEYE"])
def test_a_capture_becomes_a_folder_that_trains(target, model, tmp_path):
    cameras = small_capture(small_camera(model), points=0)
    source, output = save_capture(cameras, tmp_path / "in", masks=1, depths=1), tmp_path / "out"
    assert convertkit.check(source, preset=target)
    convertkit.convert(source, output, preset=target, verify=True)
    assert convertkit.check(output, preset=target) == []
    found = convertkit.read(output)
    assert psnr(load_image(output / "images/b.png"), photograph(found, 1)[0]) > 40
    assert (len(found.points) > 10_000) == (target != "instant-ngp")
    np.testing.assert_allclose(np.linalg.norm(found.points.positions, axis=1), RADIUS, atol=0.01)


@pytest.mark.parametrize(
    ("target", "folders", "lost"),
    [
        ("3dgs", "images sparse", {"masks"}),
        ("gsplat", "images images_2 images_4 sparse", {"masks"}),
        ("brush", "images masks sparse", set()),
        ("instant-ngp", "images transforms.json", {"masks", "points"}),
    ],
)
def test_what_the_trainer_would_ignore_is_a_loss(target, folders, lost, tmp_path):
    source = save_capture(small_capture(), tmp_path / "in", masks=True)
    report = convertkit.convert(source, tmp_path / "out", preset=target)
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == folders.split()
    assert notes(report, "dropped").keys() == lost
    copied = contents(tmp_path / "out/images") == contents(source / "images")
    assert copied == (target in ("gsplat", "instant-ngp")) != bool(notes(report, "changed"))


def test_inria_reports_the_principal_point_or_recentres_the_photos(tmp_path):
    source = save_capture(small_capture(small_camera("PINHOLE", cx=332, cy=256)), tmp_path / "in")
    with pytest.raises(LossError, match=r"principal point.* up to 5 px"):
        convertkit.convert(source, tmp_path / "a", preset="inria", strict=True)
    convertkit.convert(source, tmp_path / "a", preset="inria")
    assert contents(tmp_path / "a/sparse") == contents(source / "sparse")
    assert not (tmp_path / "a/images").exists()
    convertkit.convert(source, tmp_path / "b", preset="inria", photos="copy")
    assert convertkit.read(tmp_path / "b").camera_of(0).lens.is_centred


@pytest.mark.parametrize("target", ["brush", "instant-ngp"])
def test_k3_is_undistorted_for_those_who_ignore_it(target, tmp_path):
    camera = small_camera("FULL_OPENCV", d1=0, d2=0, d3=0, k3=0.2)
    source = save_capture(small_capture(camera), tmp_path / "in")
    report = convertkit.convert(source, tmp_path / "plain/transforms.json", photos="copy")
    assert "Brush and instant-ngp ignore" in " ".join(map(str, report.notes))
    assert "misreads" in convertkit.check(tmp_path / "plain", preset=target)[0].message
    convertkit.convert(source, path := tmp_path / "out/transforms.json", preset=target)
    assert "k3" not in json.loads(path.read_text())
    assert (
        psnr(load_image(path.parent / "images/a.png"), photograph(convertkit.read(path), 0)[0]) > 40
    )


def test_without_photos_the_lens_is_fitted_and_the_warnings_say_what_is_missing(tmp_path):
    convertkit.write(
        small_capture(small_camera("FULL_OPENCV"), points=0), tmp_path / "in", "colmap"
    )
    report = convertkit.convert(tmp_path / "in", tmp_path / "out", preset="gsplat")
    assert convertkit.info(tmp_path / "out")["lens_models"] == ["OPENCV"]
    assert notes(report, "dropped").keys() == {"intrinsics"}
    assert [note.subject for note in report.notes if note.kind == "warning"] == ["photos", "points"]
    assert "gsplat stops with an error" in " ".join(map(str, report.notes))


def test_grey_tiffs_become_colour_pngs(tmp_path):
    convertkit.write(small_capture(images=1, suffix=".tif"), tmp_path / "in", "colmap")
    Image.fromarray(np.full((120, 160), 0x8000, np.uint16)).save(tmp_path / "in/a.tif")
    convertkit.convert(tmp_path / "in", tmp_path / "out", preset="gsplat")
    assert convertkit.read(tmp_path / "out").images.names == ("a.png",)
    assert load_image(tmp_path / "out/images/a.png")[0, 0].tolist() == [128] * 3


def test_a_capture_far_from_the_origin_is_moved_there_and_the_report_gives_the_way_back(tmp_path):
    source = save_capture(cameras := small_capture(), tmp_path / "in")
    far = [("translate", (4e6, -5e5, 49e5))]
    report = convertkit.convert(source, tmp_path / "out", preset="gsplat", edits=far)
    assert convertkit.check(tmp_path / "out", preset="gsplat") == []
    [loss] = report.losses
    back = np.array(loss.message.partition("=")[2].split()[0].split(","), float)
    found = convertkit.read(tmp_path / "out").images.centers + back
    np.testing.assert_allclose(found, cameras.images.centers + far[0][1], rtol=0, atol=1e-6)
