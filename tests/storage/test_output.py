"""Several outputs of one job are published together."""

import errno
import io
import tempfile
from contextlib import ExitStack

import pytest

import convertkit
from convertkit import OutputError
from convertkit.storage import sink
from convertkit.storage.opening import open_output
from convertkit.storage.output import commit_together
from tests.storage.folders import contents
from tests.support.clouds import random_cloud


def commit(*targets):
    """Each output is b"new", and one whose name ends in .json has a file "part" beside it."""
    with ExitStack() as stack:
        outputs = [stack.enter_context(open_output(each, force=True)) for each in targets]
        for output in outputs:
            output.sink.write(b"new")
            if output.name.endswith(".json"):
                output.sink.sibling("part").write(b"new")
        commit_together(outputs)


class BrokenPipe(io.BytesIO):
    def write(self, _data):
        raise BrokenPipeError(32, "Broken pipe")


def test_all_are_published_or_none(tmp_path):
    for name in ("a", "b.json", "part"):
        (tmp_path / name).write_bytes(b"old")
    before, targets = contents(tmp_path), [tmp_path / name for name in ("a", "b.json", "c")]
    with pytest.raises(OutputError, match="Broken pipe"):
        commit(BrokenPipe(), *targets)
    assert contents(tmp_path) == before
    commit(stream := io.BytesIO(), *targets)
    assert contents(tmp_path) == dict.fromkeys(["a", "b.json", "c", "part"], b"new")
    assert stream.getvalue() == b"new"


def test_two_outputs_cannot_share_a_file(tmp_path):
    with pytest.raises(OutputError, match="part: two files of this job would have this name"):
        commit(tmp_path / "a.json", tmp_path / "b.json")
    assert contents(tmp_path) == {}


def test_a_full_disk_under_an_embedded_file_names_the_temporary_folder(tmp_path, monkeypatch):
    def full(_path):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(sink, "create", full)
    with pytest.raises(OutputError, match=r"No space left.* TMPDIR") as caught:
        convertkit.write(random_cloud(20), tmp_path / "a.glb", gltf_compression="spz")
    assert caught.value.file == tempfile.gettempdir()
