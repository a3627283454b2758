"""Replacing files on this machine: syncs, links, mapped inputs, and the rules of Windows."""

import gc
import itertools
import os
import sys

import pytest

import convertkit
from convertkit import OutputError
from convertkit.storage import files
from convertkit.storage.names import staging_name
from convertkit.storage.opening import open_output
from tests.storage.folders import clip, contents, link
from tests.support.clouds import assert_identical, random_cloud


@pytest.fixture
def steps(monkeypatch):
    """Each sync of a file and each rename, in order."""
    log, sync, replace = [], files.sync, files.replace

    def logged_sync(path):
        log.append("sync folder" if path.is_dir() else f"sync {path.name}")
        sync(path)

    def logged_replace(new, final):
        if not final.name.startswith("old-"):
            log.append(f"place {new.name}")
        replace(new, final)

    monkeypatch.setattr(files, "sync", logged_sync)
    monkeypatch.setattr(files, "replace", logged_replace)
    return log


def test_a_file_is_synced_only_if_it_replaces_one(steps, tmp_path):
    for _ in range(2):
        convertkit.write(random_cloud(), tmp_path / "a.ply", force=True)
    assert steps == ["place a.ply", "sync a.ply", "place a.ply"]


def test_an_index_reaches_the_disk_after_the_files_that_it_lists(steps, tmp_path):
    convertkit.write(clip(1), tmp_path / "f%d.ply")
    steps.clear()
    convertkit.write(clip(1, seed=1), tmp_path / "f%d.ply", force=True)
    assert sorted(steps[:2]) == ["sync f0.ply", "sync frames.json"]
    draft, barrier = ["sync draft", "place draft"], "sync folder"  # the journal, then the marker
    assert [step for step, _ in itertools.groupby(steps[2:])] == [
        *(*draft, barrier, *draft, barrier),
        *("place f0.ply", barrier, "place frames.json", barrier),
    ]


def test_a_sync_keeps_a_last_byte_that_ends_a_text_file_on_windows(tmp_path):
    (path := tmp_path / "a.splat").write_bytes(b"\r\n\x1a")
    files.sync(path)
    assert path.read_bytes() == b"\r\n\x1a"


def test_a_sync_that_fails_leaves_the_old_file(tmp_path, monkeypatch):
    def failing(_descriptor):
        raise OSError(5, "Input/output error")

    (tmp_path / "a.ply").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", failing)
    with pytest.raises(OutputError, match="Input/output error"):
        convertkit.write(random_cloud(), tmp_path / "a.ply", force=True)
    assert contents(tmp_path) == {"a.ply": b"old"}


def test_a_link_inside_an_output_is_replaced_and_its_photo_is_untouched(tmp_path):
    (photo := tmp_path / "photo.jpg").write_bytes(b"original")
    (tmp_path / "out").mkdir()
    link(tmp_path / "out/photo.jpg", photo)
    with open_output(tmp_path / "out", force=True) as output:
        output.sink.child("photo.jpg").write(b"smaller")
        output.commit()
    assert contents(tmp_path) == {"photo.jpg": b"original", "out/photo.jpg": b"smaller"}


def test_a_photo_is_not_replaced_by_a_link_to_itself(tmp_path):
    (photo := tmp_path / "photo.jpg").write_bytes(b"original")
    with open_output(tmp_path, force=True) as output:
        output.sink.child("photo.jpg").claim()
        link(output.sink.child("photo.jpg").local_path(), photo)
        output.sink.child("index", index=True).write(b"new")
        output.commit()
    assert contents(tmp_path) == {"photo.jpg": b"original", "index": b"new"}


def test_a_link_is_published_relative_to_its_folder(tmp_path):
    (photo := tmp_path / "photo.jpg").write_bytes(b"original")
    with open_output(f"{tmp_path}/out/", force=False) as output:
        link(output.sink.child("images/a.jpg").local_path(), photo)
        output.commit()
    assert (tmp_path / "out/images/a.jpg").readlink().as_posix() == "../../photo.jpg"


@pytest.mark.parametrize("name", ["a.ply", "a.splat", "a.gltf", "è 点.ply"])
def test_a_file_is_replaced_while_a_cloud_still_maps_it(name, tmp_path):
    convertkit.write(random_cloud(500), path := tmp_path / name)
    names, cloud = contents(tmp_path).keys(), convertkit.read(path)
    positions = cloud.positions.copy()
    convertkit.convert(path, path, edits=[("mirror", "x")], verify=True, force=True)
    assert (cloud.positions == positions).all()
    assert (convertkit.read(path).positions == positions * [-1, 1, 1]).all()
    del cloud
    gc.collect()
    assert contents(tmp_path).keys() == names


def test_a_path_of_more_than_260_characters(tmp_path):
    pattern = tmp_path.joinpath(*["folder" * 15] * 3, "f%d.ply")
    for seed in (0, 1):
        convertkit.write(clip(2, seed), pattern, force=True, verify=True)
    assert_identical(convertkit.read(pattern.parent)[1], clip(2, 1)[1])


def test_the_next_job_clears_what_a_killed_one_left_but_not_what_a_live_one_holds(tmp_path):
    with open_output(tmp_path / "a", force=True) as live:
        staged = live.sink.local_path()
        staged.write_bytes(b"half")
        with open_output(tmp_path / "a", force=True) as rival:
            rival.deliver(b"whole")
        assert staged.read_bytes() == b"half"
    staged.parent.mkdir(parents=True)
    staged.write_bytes(b"half")
    with open_output(tmp_path / "a", force=True) as output:
        output.deliver(b"whole")
    assert [path.name for path in tmp_path.iterdir()] == ["a"]


@pytest.mark.parametrize("name", ["aux.ply", "a:b.ply", "nul/a.ply", "dot./a.ply"])
def test_a_name_that_windows_reserves_is_refused_there_alone(name, tmp_path):
    if sys.platform == "win32":
        with pytest.raises(OutputError, match="Windows does not allow"):
            convertkit.write(random_cloud(), f"{tmp_path}/{name}")
    else:
        convertkit.write(random_cloud(), f"{tmp_path}/{name}")
    assert list(contents(tmp_path)) == [name] * (sys.platform != "win32")


def test_the_old_files_that_a_killed_run_of_an_earlier_release_kept_are_spared(tmp_path):
    (hidden := tmp_path / staging_name("a")).mkdir()
    (hidden / "old-0").write_bytes(b"the only copy")
    with open_output(tmp_path / "a", force=True) as output:
        output.deliver(b"new")
    assert (hidden / "old-0").read_bytes() == b"the only copy"
