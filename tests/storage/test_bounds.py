"""Nothing outside an input's folder is read, unless the user names it."""

import pytest

import convertkit
from convertkit import InputError
from convertkit.storage.opening import open_source
from tests.storage.folders import clip, link
from tests.support.clouds import random_cloud

OUTSIDE = "outside the input's folder"


@pytest.fixture
def capture(tmp_path):
    for name in ("private/secret.jpg", "capture/images/a.jpg", "capture/sparse/0/cameras.bin"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(name)
    return tmp_path / "capture"


@pytest.mark.parametrize("use", ["read", "buffer", "open", "local_path", "text", "open_text"])
@pytest.mark.parametrize("name", ["b.jpg", "more/secret.jpg"])
def test_a_link_that_leads_out_is_refused_however_it_is_read(capture, name, use):
    link(capture / "b.jpg", capture.parent / "private/secret.jpg")
    link(capture / "more", "../private")
    file = open_source(capture).child(name)
    assert file.exists()
    for source in (file, file.sibling(file.basename)):
        with pytest.raises(InputError, match=OUTSIDE):
            getattr(source, use)()
    with pytest.raises(InputError, match=OUTSIDE):
        open_source(capture).child("more").names()


def test_a_link_may_lead_anywhere_in_the_folder_or_into_one_that_the_user_named(capture):
    link(capture / "sparse/0/a.jpg", "../../images/a.jpg")
    link(capture / "b.jpg", "../private/secret.jpg")
    source = open_source(capture)
    assert source.child("sparse/0/cameras.bin").sibling("a.jpg").text() == "capture/images/a.jpg"
    wider = source.reaching(open_source(capture.parent / "private"))
    assert wider.child("b.jpg").text() == "private/secret.jpg"


def test_a_format_may_go_up_from_the_part_that_was_named_but_links_stay_inside(capture):
    link(capture / "images/b.jpg", "../../private/secret.jpg")
    for root in (
        open_source(capture / "sparse/0").parent.parent,
        open_source(capture / "sparse/0/cameras.bin").parent.parent.parent,
    ):
        assert root.child("images/a.jpg").text() == "capture/images/a.jpg"
        with pytest.raises(InputError, match=OUTSIDE):
            root.child("images/b.jpg").read()


@pytest.mark.parametrize(
    ("index", "part"), [("scene.gltf", "scene.bin"), ("meta.json", "quats.webp")]
)
def test_a_scene_cannot_link_to_a_part_elsewhere(tmp_path, index, part):
    convertkit.write(random_cloud(20), tmp_path / "scene" / index)
    (tmp_path / "scene" / part).rename(tmp_path / part)
    link(tmp_path / "scene" / part, tmp_path / part)
    with pytest.raises(InputError, match=OUTSIDE):
        convertkit.read(tmp_path / "scene" / index)


def test_links_that_the_user_names_are_followed(tmp_path):
    convertkit.write(random_cloud(20), tmp_path / "store/meta.json")
    link(tmp_path / "latest", "store")
    assert len(convertkit.read(tmp_path / "latest")) == 20
    (tmp_path / "snapshot").mkdir()  # as in Hugging Face's cache, where every file is a link
    for file in (tmp_path / "store").iterdir():
        link(tmp_path / "snapshot" / file.name, file)
    assert len(convertkit.read(tmp_path / "snapshot/meta.json")) == 20


def test_a_glob_names_its_matches_but_a_folder_does_not(tmp_path):
    convertkit.write(clip(2), tmp_path / "all/f%d.ply")
    (tmp_path / "some").mkdir()
    for file in (tmp_path / "all").glob("*.ply"):
        link(tmp_path / "some" / file.name, file)
    convertkit.convert(tmp_path / "some/*.ply", tmp_path / "out/f%d.ply")
    with pytest.raises(InputError, match=OUTSIDE):
        convertkit.convert(tmp_path / "some", tmp_path / "refused/f%d.ply")
