import numpy as np
import pytest

import convertkit
from convertkit import InputError, Report
from tests.support.clouds import notes
from tests.support.photos import load_image, save_image, vector


@pytest.fixture
def source(tmp_path):
    return vector("Polycam").save(tmp_path / "in")


def test_a_preset_crops_the_blank_margin_and_seeds_from_trusted_depths(source, tmp_path):
    for module in ("cv2", "pycolmap"):
        pytest.importorskip(module)
    photo = np.pad(np.full((464, 624, 3), 200, np.uint8), ((8, 8), (8, 8), (0, 0)))
    save_image(photo, source / "keyframes/corrected_images/7.jpg")
    depths, trusted = np.full((6, 8), 2000, np.uint16), np.full((6, 8), 127, np.uint8)
    depths[0], trusted[0] = 9000, 0
    save_image(depths, source / "keyframes/depth/7.png")
    save_image(trusted, source / "keyframes/confidence/7.png")
    convertkit.convert(source, tmp_path / "out", preset="gsplat")
    assert load_image(tmp_path / "out/images/7.jpg").min() > 190
    # The camera stands at y = −3 and looks along y.
    np.testing.assert_allclose(
        convertkit.read(tmp_path / "out").points.positions[:, 1], [-1] * 40, atol=1e-6
    )


def test_uncorrected_poses_get_a_warning(source):
    (source / "keyframes/corrected_cameras").rename(source / "keyframes/cameras")
    convertkit.read(source, report=(report := Report()))
    assert "positions" in notes(report, "warning")


def test_faults_name_their_cause(source):
    with pytest.raises(InputError, match="blur score of 101"):
        convertkit.read(source, polycam_min_blur_score=101)
    (path := source / "keyframes/corrected_cameras/7.json").write_text(
        path.read_text().replace("t_12", "t")
    )
    with pytest.raises(InputError, match=r"7\.json: .*missing.*t_12"):
        convertkit.read(source)


@pytest.mark.parametrize("others", [["8"], ["6", "10"]])
def test_keyframes_that_were_not_corrected_are_a_loss(others, source):
    (source / "keyframes/cameras").mkdir()
    for name in ("7", *others):
        pose = (source / "keyframes/corrected_cameras/7.json").read_text()
        (source / f"keyframes/cameras/{name}.json").write_text(pose)
    report = Report()
    assert len(convertkit.read(source, report=report).images) == 1
    [loss] = report.losses
    assert (loss.count, loss.message.endswith(", ".join(others))) == (len(others), True)
