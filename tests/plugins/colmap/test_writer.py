from dataclasses import replace

import pytest

import convertkit
from convertkit import OutputError, UnsupportedError
from tests.storage.folders import contents
from tests.support.cameras import random_cameras


def test_names_that_are_not_utf8_are_named_and_never_reach_a_text_file(tmp_path):
    cameras, name = random_cameras(2), "照片.jpg".encode("gbk").decode("utf-8", "surrogateescape")
    cameras = cameras.replace(images=replace(cameras.images, names=(name, "é.jpg")))
    convertkit.write(cameras, source := tmp_path / "in", "colmap")
    cause = r"1 photo names are not UTF-8.*\\xd5\\xd5\\xc6\\xac\.jpg"
    for output, format in (("transforms.json", None), ("cameras.json", None), ("text", "colmap")):
        with pytest.raises(UnsupportedError, match=cause):
            convertkit.convert(source, tmp_path / output, target_format=format, colmap_text=True)
    [fault] = convertkit.check(source)
    assert (fault.severity, "not UTF-8" in fault.message) == ("error", True)
    convertkit.convert(source, tmp_path / "out", target_format="colmap", strict=True)
    assert contents(tmp_path / "out") == contents(source)


def test_the_inputs_text_files_stay_and_any_other_old_model_goes(tmp_path):
    convertkit.write(random_cameras(), tmp_path, "colmap", colmap_text=True)
    text = contents(tmp_path)
    convertkit.convert(tmp_path, tmp_path, target_format="colmap")
    assert text.items() < contents(tmp_path).items()
    convertkit.write(random_cameras(), tmp_path, "colmap", colmap_text=True, force=True)
    assert contents(tmp_path) == text
    with pytest.raises(OutputError, match="--force"):
        convertkit.write(random_cameras(), tmp_path, "colmap")
    convertkit.write(random_cameras(), tmp_path, "colmap", force=True)
    assert {name[-4:] for name in contents(tmp_path)} == {".bin"}


@pytest.mark.parametrize("name", ["sparse/0/points3D.ply", "images.txt"])
def test_a_file_that_would_be_read_in_place_of_the_new_model_is_refused(name, tmp_path):
    convertkit.write(random_cameras(seed=1), tmp_path, "colmap")
    (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(OutputError, match="move it away"):
        convertkit.write(random_cameras(), tmp_path, "colmap", force=True)
    assert contents(tmp_path) == before
