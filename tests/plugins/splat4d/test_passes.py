import tempfile
from collections import Counter

import numpy as np
import pytest

import convertkit
from convertkit import CloudSequence, InputError
from convertkit_plugins.splat import reader
from convertkit_plugins.splat4d import journal, passes
from tests.plugins.splat4d.reference import random_records, save_frames, sequence_of
from tests.support.clouds import with_value


@pytest.fixture
def ragged():
    """Frames of odd and differing counts, in which splats come, go and are invalid for a while."""
    frames = zip(sequence_of(random_records(203)), [101, 203, 3, 150, 201, 1, 202], strict=True)
    return [
        with_value(frame, "positions", 7 * index, np.nan)[:count]
        for index, (frame, count) in enumerate(frames)
    ]


def encoded(frames, path, **options):
    convertkit.write(CloudSequence.of(frames), path, force=True, splat4d_gop=3, **options)
    return path.read_bytes()


def test_each_file_is_read_once(tmp_path, monkeypatch):
    reads, read = Counter(), reader.read

    def counted(source, context):
        reads[source.basename] += 1
        return read(source, context)

    monkeypatch.setattr(reader, "read", counted)
    clip = random_records(frames=9)[:, ::32].repeat(4, 1)
    clip["pos"] += np.arange(9)[:, None, None] / 100
    convertkit.convert(save_frames(clip, tmp_path / "frames"), tmp_path / "clip.splat4d")
    assert list(reads.values()) == [1] * 9


def test_splats_that_come_and_go_keep_their_bounds_and_are_invisible_meanwhile(ragged, tmp_path):
    encoded(ragged, path := tmp_path / "clip.splat4d", splat4d_order="input")
    for source, found in zip(ragged, convertkit.read(path), strict=True):
        present = np.flatnonzero(source.valid())
        assert np.abs(found.positions[present] - source.positions[present]).max() <= 0.002
        assert np.abs(found.colors[present] - source.colors[present]).max() <= 4.01 / 255
        assert np.array_equal(found.rotations[present], source.rotations[present])
        assert np.delete(found.alphas, present).max() < 1e-6


def test_the_bytes_do_not_depend_on_the_journals_blocks(ragged, tmp_path, monkeypatch):
    usual = encoded(ragged, tmp_path / "clip.splat4d")
    for module in (journal, passes):
        monkeypatch.setattr(module, "BLOCK_SPLATS", 48)
    assert encoded(ragged, tmp_path / "clip.splat4d") == usual


@pytest.mark.parametrize("denoise", [False, True])
def test_without_room_for_the_journal_the_bytes_are_the_same(
    denoise, ragged, tmp_path, monkeypatch
):
    path, options = tmp_path / "clip.splat4d", {"splat4d_denoise_colors": denoise}
    usual = encoded(ragged, path, **options)
    monkeypatch.setattr(journal, "MOST_BYTES", 6000)
    assert encoded(ragged, path, **options) == usual
    monkeypatch.undo()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    assert encoded(ragged, path, **options) == usual


def test_a_frame_that_changes_before_it_is_read_again_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "MOST_BYTES", 0)
    frames, loads = sequence_of(random_records()), Counter()

    def load(index):
        loads[index] += 1
        return frames[index][: 100 if index == 6 and loads[index] > 1 else None]

    with pytest.raises(InputError, match="frame 6 changed"):
        convertkit.write(
            CloudSequence(frame_count=7, load=load),
            tmp_path / "clip.splat4d",
            splat4d_order="input",
        )


@pytest.mark.parametrize("flat", [False, True])
def test_records_give_the_same_bytes_as_their_floats(flat, tmp_path):
    clip = np.repeat(random_records(frames=1), 34, 0)
    clip["scale"][:, 5, 0] *= not flat
    for byte in range(32):  # Each frame differs from the first in one byte of its last record.
        clip.view(np.uint8)[byte + 1, -32 + byte] ^= 1 if byte % 4 == 3 and byte < 24 else 64
    clip["scale"][33, 6, 1] = 1e38
    frames, path = list(sequence_of(clip)), tmp_path / "clip.splat4d"
    assert encoded(frames, path) == encoded([frame.replace() for frame in frames], path)
