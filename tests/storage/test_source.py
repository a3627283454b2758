import pytest

import convertkit
from convertkit import InputError
from convertkit.storage.opening import open_source
from tests.support.clouds import random_cloud


def test_text_comes_without_its_byte_order_mark():
    source = open_source("\ufeffé,x\r\n".encode())
    assert source.head_text == source.text() == "é,x\r\n"
    with source.open_text() as lines:
        assert list(lines) == ["é,x\n"]


def test_any_head_can_be_sniffed_as_text():
    assert open_source(b"ply\n\xff").head_text == "ply\n\ufffd"


POINTER = (
    b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"1c" * 32 + b"\nsize 48213\n"
)


@pytest.mark.parametrize("format", [None, "splat"])
@pytest.mark.parametrize("name", ["scene.ply", "scene.splat", "scene"])
def test_a_git_lfs_pointer_is_named(name, format, tmp_path):
    (tmp_path / name).write_bytes(POINTER)
    with pytest.raises(InputError, match="git lfs pull"):
        convertkit.read(tmp_path / name, format)


def test_a_git_lfs_pointer_in_place_of_a_part_is_named(tmp_path):
    convertkit.write(random_cloud(20, 0), tmp_path / "meta.json")
    (tmp_path / "quats.webp").write_bytes(POINTER)
    with pytest.raises(InputError, match=r"quats.webp: is a Git LFS pointer"):
        convertkit.read(tmp_path)
