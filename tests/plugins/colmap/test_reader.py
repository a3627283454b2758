import pytest

import convertkit
from convertkit import Report
from tests.support.cameras import random_cameras
from tests.support.photos import save_capture, small_capture


@pytest.mark.parametrize("inner", ["", "colmap", "colmap/sparse/0"])
def test_nerfstudios_colmap_folder_finds_the_photos_beside_it(inner, tmp_path):
    source = save_capture(small_capture(), tmp_path / "in")
    (source / "colmap").mkdir()
    (source / "sparse").rename(source / "colmap/sparse")
    convertkit.convert(source / inner, tmp_path / "out/transforms.json", photos="copy")
    assert sorted(path.name for path in (tmp_path / "out/images").iterdir()) == ["a.png", "b.png"]
    (tmp_path / "out/transforms.json").rename(source / "transforms.json")
    assert convertkit.info(source)["format"] == "nerfstudio"


@pytest.mark.parametrize("text", [False, True])
def test_a_larger_model_beside_the_first_is_named(text, tmp_path):
    for number, images in enumerate([3, 2, 5]):
        convertkit.write(random_cameras(images), tmp_path / "new", "colmap", colmap_text=text)
        (tmp_path / "in/sparse").mkdir(parents=True, exist_ok=True)
        (tmp_path / "new/sparse/0").rename(tmp_path / f"in/sparse/{number}")
    assert convertkit.info(tmp_path / "in")["larger_models"] == ["sparse/2 (5 images)"]
    convertkit.read(tmp_path / "in", report=(report := Report()))
    [note] = report.notes
    assert "sparse/2 is a larger model, with 5 images against 3" in note.message


def test_the_files_may_be_in_another_letter_case(tmp_path):
    convertkit.write(random_cameras(3), tmp_path, "colmap", colmap_text=True)
    for path in list((tmp_path / "sparse/0").iterdir()):
        path.rename(path.with_name(path.name.upper()))
    assert len(convertkit.read(tmp_path).images) == 3
