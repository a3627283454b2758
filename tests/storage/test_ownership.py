"""--force replaces the output that was named, and nothing else."""

import shutil

import pytest

import convertkit
from convertkit import OutputError
from convertkit.storage.opening import open_output
from tests.storage.folders import clip, contents, link
from tests.support.clouds import random_cloud
from tests.support.outside import ROOT

NOT_ITS_OWN = "is no part of an old"


@pytest.mark.parametrize("old", [None, "{}"])
@pytest.mark.parametrize("target", ["b.json", ""])
def test_the_images_of_another_sog_in_the_folder_are_not_replaced(tmp_path, target, old):
    convertkit.write(random_cloud(20), tmp_path / "a.json", "sog")
    if old:
        (tmp_path / (target or "meta.json")).write_text(old)
    before = contents(tmp_path)
    with pytest.raises(OutputError, match=NOT_ITS_OWN):
        convertkit.write(random_cloud(30), tmp_path / target, "sog", force=True)
    assert contents(tmp_path) == before


def test_a_file_with_the_name_of_a_new_part_is_not_replaced(tmp_path):
    (tmp_path / "a.bin").write_bytes(b"firmware")
    with pytest.raises(OutputError, match=NOT_ITS_OWN):
        convertkit.write(random_cloud(20), tmp_path / "a.gltf", force=True)
    assert contents(tmp_path) == {"a.bin": b"firmware"}


def test_the_output_of_an_earlier_release_is_replaced_whole(tmp_path):
    old = shutil.copytree(ROOT / "tests/compatibility/files/unbundled-sog", tmp_path / "old")
    assert "shN_labels.webp" in contents(old)
    for folder in (old, tmp_path / "new"):
        convertkit.write(random_cloud(20, 0), folder / "meta.json", force=True)
    assert contents(old) == contents(tmp_path / "new")


def test_the_files_that_a_pattern_names_are_the_outputs_own(tmp_path):
    (tmp_path / "f0.ply").write_bytes(b"old")
    convertkit.write(clip(2), tmp_path / "f%d.ply", force=True)
    assert len(convertkit.read(tmp_path)) == 2


def test_an_index_cannot_claim_what_lies_outside_its_folder(tmp_path):
    (tmp_path / "originals").mkdir()
    (tmp_path / "originals/a").write_bytes(b"original")
    (tmp_path / "out").mkdir()
    (tmp_path / "out/index").write_text("../originals/a images/a")
    link(tmp_path / "out/images", "../originals")

    def write(part):
        with open_output(tmp_path / "out/index", force=True) as output:
            output.sink.replaces(lambda old: old.text().split())
            output.sink.write(b"new")
            output.sink.sibling(part).write(b"new")
            output.commit()

    with pytest.raises(OutputError, match=NOT_ITS_OWN):
        write("images/a")
    write("b")
    assert contents(tmp_path / "originals") == {"a": b"original"}


def test_an_index_that_is_a_link_leaves_the_scene_that_it_points_to_whole(tmp_path):
    convertkit.write(random_cloud(20), tmp_path / "kept/a.gltf")
    before = contents(tmp_path / "kept")
    link(tmp_path / "a.gltf", "kept/a.gltf")
    convertkit.write(random_cloud(30), tmp_path / "a.gltf", force=True)
    assert contents(tmp_path / "kept") == before
    assert len(convertkit.read(tmp_path / "a.gltf")) == 30


def test_an_old_link_whose_original_has_moved_is_removed_too(tmp_path):
    (tmp_path / "index").write_text("photo.jpg")
    link(tmp_path / "photo.jpg", "moved.jpg")
    with open_output(tmp_path / "index", force=True) as output:
        output.sink.replaces(lambda old: old.text().split())
        output.deliver(b"new")
    assert [path.name for path in tmp_path.iterdir()] == ["index"]
