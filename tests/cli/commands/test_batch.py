"""What a batch finds, names, skips and reports. Tasks run in this process, for speed."""

import json
import os
import shutil
from pathlib import Path

import pytest

import convertkit
from convertkit.batching.receipts import Receipt
from tests.batching.scenes import outputs, statuses, work_in_this_process, write_scenes
from tests.storage.folders import clip, contents, link
from tests.support.cameras import random_cameras
from tests.support.clouds import random_cloud
from tests.support.http_server import serving


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    work_in_this_process(tmp_path, monkeypatch)


@pytest.fixture
def batch(cli):
    def run(*arguments, to="splat", out="out"):
        return cli("batch", *arguments, "--to", to, "--out", out)

    return run


def written(folder="out"):
    return outputs(contents(Path(folder)))


def test_the_tree_is_mirrored_with_the_bytes_of_single_conversions(batch, cli):
    write_scenes("in", "a.ply", "x/B.PLY", "x/y/c.v2.compressed.ply", "d.spz", ".hidden/e.ply")
    Path("in/notes.txt").write_text("not a scene")
    convertkit.write(random_cameras(), "in/cameras.json")
    flags = ["--translate", "-1,2,3", "--scale", 2, "--splat-order", "importance"]
    outcome = batch("in", *flags)
    assert outcome.status == 0
    assert outcome.out.startswith("4 converted in")
    assert "dropped: SH band 1" in outcome.out
    assert "in 4 inputs" in outcome.out
    assert written().keys() == {"a.splat", "x/B.splat", "x/y/c.v2.splat", "d.splat"}
    cli("in/x/B.PLY", "single.splat", *flags)
    assert written()["x/B.splat"] == Path("single.splat").read_bytes()


def test_globs_are_mirrored_from_their_fixed_part_and_may_overlap(batch):
    write_scenes("in", "a/scene.ply", "b/scene.ply", "b/other.ply")
    shutil.copy("in/b/other.ply", "in/50%d.ply")
    assert batch("in/*/scene.ply", "in/**/s*.ply", "in/50%d.ply", to=".gltf").status == 0
    names = {name for name in written() if name.endswith(".gltf")}
    assert names == {"a/scene.gltf", "b/scene.gltf", "50_d.gltf"}


def test_a_folder_that_is_one_scene_is_one_input(batch):
    write_scenes("in", "garden/meta.json", "garden/loose.ply", "other/meta.json")
    assert batch("in").status == 0
    assert written().keys() == {"garden.splat", "garden/loose.splat", "other.splat"}
    assert batch("in/*/meta.json", out="globbed").status == 0
    assert written("globbed").keys() == {"garden.splat", "other.splat"}


def test_for_a_sequence_format_each_folder_of_frames_is_a_clip(batch):
    convertkit.write(clip(2), "in/walk/f%d.ply")
    write_scenes("in/run", "f0.ply")
    assert batch("in", to="splat4d").status == 0
    assert written().keys() == {"walk.splat4d", "run.splat4d"}
    shutil.copy("in/run/f0.ply", "in/run/f1.ply")
    again = batch("in", "--json", to="splat4d")
    assert statuses(again.out) == {"walk": "skipped", "run": "converted"}
    assert convertkit.info("out/run.splat4d")["frames"] == 2


def test_cameras_go_to_a_folder_each(batch):
    convertkit.write(random_cameras(), "in/a/transforms.json")
    write_scenes("in", "scene.ply")
    assert batch("in", to="cameras-json").status == 0
    assert written().keys() == {"a/cameras.json"}


def test_bad_inputs_are_named_and_the_rest_go_on(batch):
    write_scenes("in", "a.ply", "bad.ply", "c.ply")
    os.truncate("in/bad.ply", 900)
    Path("empty").mkdir()
    outcome = batch("in", "absent.ply", "empty", "--report", "r.jsonl", "-q")
    assert (outcome.status, outcome.out) == (1, "")
    assert f"failed: {Path('in/bad.ply')}: the file has 900 bytes" in outcome.err
    assert "failed: absent.ply: cannot be read" in outcome.err
    assert "failed: empty: holds nothing" in outcome.err
    assert written().keys() == {"a.splat", "c.splat"}
    lines = {
        each["input"]: each for each in map(json.loads, Path("r.jsonl").read_text().splitlines())
    }
    assert len(lines) == 5
    assert lines[str(Path("in/c.ply"))]["output"] == "out/c.splat"
    assert lines[str(Path("in/c.ply"))]["report"]["output"]["count"] == 13
    assert lines[str(Path("in/bad.ply"))]["report"] is None


def test_a_rerun_does_only_what_is_missing_or_stale(batch):
    write_scenes("in", "same.ply", "changed.ply", "lost.ply", "parts/meta.json")
    batch("in")
    kept = Path("out/same.splat").stat()
    convertkit.write(random_cloud(12, 1, seed=99), "in/changed.ply", force=True)
    os.utime("in/changed.ply", (1, 1))  # Older, as when it is restored from a backup.
    os.utime("in/parts/sh0.webp", (1, 1))
    Path("out/lost.splat").unlink()
    write_scenes("in", "new.ply")
    done = statuses(batch("in", "--json").out)
    assert done.pop("same.ply") == "skipped"
    assert done == dict.fromkeys(["changed.ply", "lost.ply", "new.ply", "parts"], "converted")
    assert Path("out/same.splat").stat().st_mtime_ns == kept.st_mtime_ns
    assert batch("in").out.startswith("5 up to date")
    assert batch("in", "--scale", 2).out.startswith("5 converted")
    assert batch("in", "--scale", 2, "--force").out.startswith("5 converted")


def test_a_skipped_input_still_reports_its_losses_after_a_move(batch):
    write_scenes("old/in", "a.ply")
    batch("old/in", out="old/out")
    Path("old").rename("new")
    line = json.loads(batch("new/in", "--json", out="new/out").out)
    assert line["status"] == "skipped"
    assert line["report"]["notes"][0]["kind"] == "dropped"


def test_what_the_batch_did_not_make_from_this_input_is_kept(batch):
    write_scenes("monday", "a.ply", "b.ply")
    write_scenes("tuesday", "c.ply", "a.ply")
    batch("monday")
    Path("out/b.splat").write_text("edited since")
    Path("out/c.splat").write_text("someone's own")
    before = written()
    for _ in range(2):
        outcome = batch("tuesday", "monday/b.ply")
        assert outcome.err.count("already exists; add --force") == 3
        assert written() == before
    assert batch("tuesday", "--force").status == 0
    assert written()["a.splat"] != before["a.splat"]


def test_a_death_just_after_publishing_needs_no_force(batch, monkeypatch):
    write_scenes("in", "a.ply")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Receipt, "of", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        batch("in")
    assert written().keys() == {"a.splat"}
    assert batch("in").out.startswith("1 converted")


@pytest.mark.parametrize("out", ["in", "in/out"])
def test_outputs_among_the_inputs_are_not_inputs_next_time(batch, out):
    write_scenes("in", "a.ply", "x/b.ply")
    assert batch("in", out=out).out.startswith("2 converted")
    assert batch("in", out=out).out.startswith("2 up to date in")


def test_an_input_is_never_its_own_output(batch):
    write_scenes("in", "a.ply")
    before = written("in")
    assert "its own output" in batch("in", "--force", "--scale", 2, to="ply", out="in").err
    assert written("in") == before


def test_a_link_to_a_folder_above_is_not_followed_round(batch):
    write_scenes("in", "x/a.ply")
    link(Path("in/x/up"), "..")
    batch("in")
    assert written().keys() == {"x/a.splat"}


def test_two_inputs_with_one_output_are_refused_up_front(batch):
    write_scenes("in", "a.ply", "a.spz", "b.ply")
    outcome = batch("in", "--report", "r.jsonl")
    assert outcome.status == 2
    assert f"{Path('in/a.ply')} and {Path('in/a.spz')} -> out/a.splat" in outcome.err
    assert sorted(os.listdir()) == ["in"]  # noqa: PTH208
    assert batch("in", "--from", "spz").out.startswith("1 converted")


@pytest.mark.parametrize(
    "flags",
    [
        ["--scale", "x"],
        ["--spz-version", 9],
        ["--sh-degree", 7],
        ["--threads", 0],
        ["--from", "nothing"],
        ["--scheduler", ""],
        ["--report", "in/a.ply", "--force"],
    ],
)
def test_a_mistake_in_the_flags_is_said_once(batch, flags):
    write_scenes("in", "a.ply", "b.ply")
    outcome = batch("in", *flags)
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)
    assert not Path("out").exists()


def test_a_report_replaces_only_an_earlier_report(batch):
    write_scenes("in", "a.ply")
    for status in ("converted", "skipped"):
        batch("in", "--report", "r.jsonl")
        assert statuses(Path("r.jsonl").read_text()) == {"a.ply": status}
    Path("mine.txt").write_text("mine")
    assert "already exists" in batch("in", "--report", "mine.txt").err
    assert "--out needs a folder" in batch("in", out="mine.txt").err
    assert Path("mine.txt").read_text() == "mine"


def test_inputs_on_a_web_server(batch):
    write_scenes("in", "a b.ply", "x y/z/meta.json")
    with serving("in", required_query="sig=1") as server:
        first = batch(server.url() + "?sig=1", "--json")
        server.required_query = "sig=2"
        assert batch(server.url() + "?sig=2").out.startswith("2 up to date")
    assert written().keys() == {"a b.splat", "x y/z.splat"}
    assert "sig=" not in first.out + str(contents(Path("out")))


def passed_over(done):
    return {Path(each.input).relative_to("in").as_posix(): each.reason for each in done.passed_over}


@pytest.mark.parametrize("index", ["tileset.json", "lod-meta.json"])
def test_scenes_beside_and_below_a_tree_are_converted_and_its_tiles_are_not(index):
    write_scenes("in/site", index, "beside.glb", "tiles/mine.glb", "more/meta.json", "b/" + index)
    done = convertkit.batch("in", "out", "splat")
    names = ["site", "site/beside", "site/tiles/mine", "site/more", "site/b"]
    assert written().keys() == {f"{name}.splat" for name in names}
    assert not done.passed_over


def test_every_file_is_converted_or_listed():
    write_scenes("in", "a.gltf", "b.ply", ".hidden/c.ply")
    shutil.copy("in/b.ply", "in/download")
    convertkit.write(random_cameras(), "in/cameras.json")
    for name in ("README", "notes.txt", "old.zip"):
        Path("in", name).write_text("text")
    done = convertkit.batch("in", "out", "splat", report="in/r.jsonl")
    assert written().keys() == {"a.splat", "b.splat", "download.splat"}
    assert passed_over(done).keys() == {".hidden", "cameras.json", "README", "notes.txt", "old.zip"}
    assert "named as an input" in passed_over(done)["old.zip"]
    assert statuses(Path("in/r.jsonl").read_text())["README"] == "passed_over"
    assert not convertkit.batch("in", "out", "splat", report="in/r.jsonl").failed


def test_a_capture_inside_another_is_an_input_but_its_own_folders_are_not():
    pytest.importorskip("pycolmap")
    for folder in ("in/a/", "in/a/retake/"):
        convertkit.write(random_cameras(), folder, "colmap")
    convertkit.write(random_cameras(), "in/a/cameras.json")
    done = convertkit.batch("in", "out", "cameras-json")
    assert written().keys() == {"a/cameras.json", "a/retake/cameras.json"}
    assert passed_over(done).keys() == {"a/cameras.json"}


def test_a_link_out_of_the_folder_is_read_only_through_a_glob(batch):
    write_scenes(".", "private/a.ply", "in/b.ply")
    link(Path("in/a.ply"), "../private/a.ply")
    link(Path("in/more"), "../private")
    assert batch("in").err.count("outside the input's folder") == 2
    assert written().keys() == {"b.splat"}
    assert batch("in/*.ply").status == 0


@pytest.mark.parametrize(("to", "name"), [("gltf", "a.glb"), (".gltf", "a.gltf"), ("JPG", "a.jpg")])
def test_a_suffix_names_the_format_and_the_outputs(batch, to, name):
    write_scenes("in", "a.ply")
    assert batch("in", to=to).status == 0
    assert name in written()


def test_receipts_do_not_tell_the_users_folders(tmp_path):
    write_scenes("in", "a.ply")
    first, again = (convertkit.batch(tmp_path / "in", tmp_path / "out", "splat") for _ in range(2))
    assert again.results[0].status == "skipped"
    assert again.results[0].report == first.results[0].report
    assert tmp_path.name not in str(contents(Path("out")))
