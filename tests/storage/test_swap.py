"""Undoing a swap, on every system. tests/reliability kills real processes at the same steps."""

import itertools
import json
import shutil
import threading

import pytest

from convertkit import InputError, OutputError
from convertkit.storage import files
from convertkit.storage.names import INTERRUPTED, SWAP_FOLDER
from convertkit.storage.opening import open_output, open_source
from convertkit.storage.swap import holding
from tests.storage.folders import contents, link

OLD = {"parts/a": b"old a", "gone/b": b"old b", "index.json": b'["parts/a", "gone/b"]'}
NEW = {"parts/a": b"the new a", "more/c": b"c", "index.json": b'["parts/a", "more/c"]'}


def stage(output, data):
    index = output.sink.child("index.json", index=True)
    index.replaces(lambda old: json.loads(old.read()))
    for name, content in data.items():
        (index if name == "index.json" else index.sibling(name)).write(content)


def write(folder, data, force=True):
    with open_output(f"{folder}/", force=force) as output:
        stage(output, data)
        output.commit()


@pytest.fixture
def states(tmp_path, monkeypatch):
    """Gives copies of a folder as a kill would leave it, before and after each rename of `work`."""
    numbers = itertools.count()

    def of(folder, work):
        copies, replace = [], files.replace

        def keep():
            copy = tmp_path / f"killed-{next(numbers)}"
            copies.append(shutil.copytree(folder, copy, ignore=shutil.ignore_patterns("lock")))

        with monkeypatch.context() as patch:
            patch.setattr(files, "replace", lambda *paths: (keep(), replace(*paths), keep()))
            work()
        return copies

    return of


@pytest.fixture
def killed(tmp_path, states):
    write(tmp_path / "out", OLD)
    return states(tmp_path / "out", lambda: write(tmp_path / "out", NEW))


def test_a_read_finds_the_old_output_until_the_index_is_in_place(killed):
    for folder in killed:
        open_source(folder / "index.json")
    assert [contents(folder) for folder in killed] == [OLD] * (len(killed) - 1) + [NEW]
    assert sorted(path.name for path in killed[-2].iterdir()) == ["gone", "index.json", "parts"]
    assert sorted(path.name for path in killed[-1].iterdir()) == ["index.json", "more", "parts"]


def test_a_read_that_starts_from_a_folder_above_finds_it_too(killed):
    folder = killed[-2]
    assert open_source(folder.parent).child(f"{folder.name}/parts/a").read() == OLD["parts/a"]


def test_the_undoing_may_be_killed_too(killed, states):
    twice = states(killed[-2], lambda: open_source(killed[-2]))
    assert len(twice) == 2 * len(OLD)
    for folder in twice:
        open_source(folder)
        assert contents(folder) == OLD


def test_a_first_write_that_was_killed_needs_no_force(tmp_path, states):
    (tmp_path / "out").mkdir()
    for folder in states(tmp_path / "out", lambda: write(tmp_path / "out", OLD))[:-1]:
        write(folder, NEW, force=False)
        assert contents(folder) == NEW


def test_a_file_that_was_put_there_after_the_kill_is_not_undone(killed):
    (folder := killed[-2]).joinpath("parts/a").write_bytes(b"the user's later work")
    before = contents(folder / SWAP_FOLDER)
    with pytest.raises(InputError, match="run the conversion again"):
        open_source(folder / "index.json").text()
    with pytest.raises(OutputError, match="parts/a has changed since"):
        write(folder, NEW)
    assert (folder / "parts/a").read_bytes() == b"the user's later work"
    assert contents(folder / SWAP_FOLDER) == before


@pytest.mark.parametrize("path", ["../mine/file", "link/file"])
@pytest.mark.parametrize("old_size", [None, 4])
def test_a_strangers_journal_cannot_reach_out_of_its_folder(tmp_path, path, old_size):
    for name, data in {
        "mine/file": b"mine",
        f"theirs/{SWAP_FOLDER}/old-0": b"evil",
        f"theirs/{SWAP_FOLDER}/journal.json": json.dumps(
            [[path, old_size, 4, False], ["index", None, 1, True]]
        ).encode(),
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    link(tmp_path / "theirs/link", "../mine")
    open_source(tmp_path / "theirs")
    assert contents(tmp_path / "mine") == {"file": b"mine"}


@pytest.mark.parametrize("force", [False, True])
def test_of_two_writers_that_overlap_the_first_to_finish_wins(tmp_path, force):
    if force:
        write(tmp_path, {"parts/a": b"", "index.json": b'["parts/a"]'})
    with open_output(f"{tmp_path}/", force=force) as slower:
        stage(slower, OLD)
        write(tmp_path, NEW, force)
        with pytest.raises(OutputError, match="another run" if force else "already exists"):
            slower.commit()
    assert contents(tmp_path) == NEW


def test_a_job_in_place_fails_if_its_input_was_replaced_before_it_began_to_write(tmp_path):
    write(tmp_path, OLD)
    with open_output(f"{tmp_path}/", force=True) as slower:
        write(tmp_path, {"parts/a": b"", "index.json": b'["parts/a"]'})
        stage(slower, NEW)
        with pytest.raises(OutputError, match="another run"):
            slower.commit()


def test_a_writer_waits_for_the_lock(tmp_path):
    writer = threading.Thread(target=write, args=(tmp_path, NEW))
    with holding(tmp_path):
        writer.start()
        writer.join(0.2)
        assert writer.is_alive()
        assert not (tmp_path / "index.json").exists()
    writer.join()
    assert contents(tmp_path) == NEW


def test_one_file_that_appears_at_the_last_instant_is_not_replaced(tmp_path):
    (tmp_path / "new").write_bytes(b"new")
    (tmp_path / "final").write_bytes(b"the rival's")
    assert not files.place_if_absent(tmp_path / "new", tmp_path / "final")
    assert (tmp_path / "final").read_bytes() == b"the rival's"


def test_a_marker_with_no_journal_is_replaced_unasked(tmp_path):
    write(tmp_path, OLD)
    (tmp_path / "index.json").write_bytes(INTERRUPTED)
    with open_output(tmp_path / "index.json", force=False) as output:
        output.sink.replaces(lambda old: old.text().split())
        output.sink.write(b"[]")
        output.sink.sibling("parts/a").write(b"new")
        output.commit()
    assert (tmp_path / "parts/a").read_bytes() == b"new"
