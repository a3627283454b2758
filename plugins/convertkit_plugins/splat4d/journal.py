"""Keeps what changes from frame to frame in a temporary file, so that no frame is read twice.

The file's order and grids depend on the whole clip, so nothing can be encoded until the last frame
has been seen. The journal is exact, so the proof is still against the source.

An entry is for one attribute of one block of splats, taken as 32-bit words. For each 32 words it
has a mask of those that changed, and then their new values. The odd bytes at the end come last.
"""

import errno
import shutil
import tempfile
from collections.abc import Collection
from contextlib import suppress
from threading import Lock
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from convertkit.runtime import NARROW_ROWS, blocks, thread_map
from convertkit.runtime.kernels import kernel, reads, writes
from convertkit.runtime.lanes import lowest_bit
from convertkit_plugins.splat4d.layout import ATTRIBUTES, POSITION, Attribute, Bytes, Words
from convertkit_plugins.splat4d.samples import Samples, extended

BLOCK_SPLATS = NARROW_ROWS
MOST_BYTES = 4 << 30
"""The folder for temporary files may be in memory, so the journal has a limit on any disk."""
_GROUP = 32
_WORDS_OF_SPLAT = 8


class Journal:
    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._lock = Lock()
        self._before: Samples = {}
        self._room = MOST_BYTES
        self._counts: list[int] = []
        self._offsets: list[NDArray[np.int64]] = []
        """For each frame: where its entries start, by block and attribute, and where they end."""
        self.is_complete = True
        """False once it has run out of room. It then holds nothing."""

    def close(self) -> None:
        if self._file:
            with suppress(OSError):  # Closing retries a write that failed.
                self._file.close()

    def add(self, samples: Samples) -> Collection[Attribute]:
        """Take the next frame, which has no fewer rows than the one before.

        Gives the attributes in which the two may differ.
        """
        if not self.is_complete:
            return ATTRIBUTES
        count, before = len(samples[POSITION]), self._before or samples
        if len(before[POSITION]) < count:
            before = extended(before, count)

        def entries(rows: slice) -> tuple[Words, list[int]]:
            words = _WORDS_OF_SPLAT * (rows.stop - rows.start)
            out = np.empty(words + words // _GROUP + 4 * len(ATTRIBUTES), np.uint32)
            lengths: list[int] = []
            for each in ATTRIBUTES:
                now, old = _bytes(samples[each][rows]), _bytes(before[each][rows])
                is_shared = samples[each] is before[each]
                lengths.append(0 if is_shared else _write_changes(now, old, out[sum(lengths) :]))
            return out[: sum(lengths)], lengths

        offsets = [self._offsets[-1][-1] if self._offsets else 0]
        changed = set()
        for words, lengths in thread_map(entries, blocks(count, BLOCK_SPLATS)):
            if len(words) and not self._write(words):
                self.close()
                self.is_complete, self._before = False, {}
                return ATTRIBUTES
            for attribute, length in zip(ATTRIBUTES, lengths, strict=True):
                offsets.append(offsets[-1] + 4 * length)
                if length:
                    changed.add(attribute)
        self._before = samples
        self._counts.append(count)
        self._offsets.append(np.array(offsets, np.int64))
        return changed

    def _write(self, words: Words) -> bool:
        try:
            if self._file is None:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115
                # The other half is left for the output and for the encoder's arrays.
                self._room = min(self._room, shutil.disk_usage(tempfile.gettempdir()).free // 2)
            self._room -= words.nbytes
            if self._room >= 0:
                self._file.write(words.data)
                self._file.flush()
        except OSError:
            return False
        return self._room >= 0

    def advance(self, values: NDArray[Any], attribute: Attribute, block: int, frame: int) -> None:
        """Change one block's `values` from those of the frame before to those of `frame`."""
        place = block * len(ATTRIBUTES) + attribute.id
        span = self._offsets[frame][place : place + 2].tolist()
        if len(span) < 2 or span[0] == span[1]:
            return
        assert self._file
        entry = np.empty((span[1] - span[0]) // 4, np.uint32)
        with self._lock:
            self._file.seek(span[0])
            filled = self._file.readinto(entry.data)  # type: ignore[attr-defined]
        if filled != entry.nbytes:
            raise OSError(errno.EIO, "a temporary file was cut short")
        _apply_changes(entry, _bytes(values[: self._counts[frame] - block * BLOCK_SPLATS]))


def _bytes(values: NDArray[Any]) -> Bytes:
    return values.reshape(-1).view(np.uint8)


@kernel(reads("u1", 1), reads("u1", 1), writes("u4", 1))
def _write_changes(now: Bytes, before: Bytes, out: Words) -> int:
    """Gives the length of the entry, or 0 if nothing changed."""
    whole = len(now) & ~3
    new, old = now[:whole].view(np.uint32), before[:whole].view(np.uint32)
    end, changed = 0, False
    for first in range(0, len(new), _GROUP):
        size, start, mask, differs = min(_GROUP, len(new) - first), end, 0, np.uint32(0)
        for i in range(size):
            differs = np.uint32(differs | new[np.uint64(first + i)] ^ old[np.uint64(first + i)])
        end += 1
        if differs:
            changed = True
            for i in range(size):
                word = new[np.uint64(first + i)]
                is_new = int(word != old[np.uint64(first + i)])
                out[np.uint64(end)] = word
                mask, end = mask | is_new << i, end + is_new
        out[start] = mask
    for index in range(whole, len(now)):
        changed |= now[index] != before[index]
        out[end], end = now[index], end + 1
    return end if changed else 0


@kernel(reads("u4", 1), writes("u1", 1))
def _apply_changes(entry: Words, values: Bytes) -> None:
    whole = len(values) & ~3
    words, place = values[:whole].view(np.uint32), 0
    for first in range(0, len(words), _GROUP):
        mask, place = np.int64(entry[place]), place + 1
        while mask:
            words[np.uint64(first + lowest_bit(mask))] = entry[np.uint64(place)]
            mask, place = mask & mask - 1, place + 1
    for index in range(whole, len(values)):
        values[index] = entry[place + index - whole]
