"""The allocator for per-splat arrays, and fast copies of their rows."""

import math
import os
import sys
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from convertkit.errors import OutputError
from convertkit.runtime.mapping import map_file
from convertkit.runtime.parallel import map_blocks

Scalar = TypeVar("Scalar", bound=np.generic)

RAM_BUDGET = 64 << 20
"""Bytes of large arrays kept in private memory at once; the rest go to temporary files."""
_SMALL = 4 << 20
_MOST_RAM_WITHOUT_DISK = 1 << 30

_in_ram: dict[int, int] = {}
"""The bytes of each large array that is now in private memory, by the array's id."""
_budgets = ContextVar("budgets", default=1)

# Once it has freed a block this large, glibc keeps smaller ones for reuse (see mallopt(3)).
# Otherwise the arrays of each block of splats go back to the system, and are faulted in again.
np.empty(16 << 20, np.uint8)


def allocate(shape: int | tuple[int, ...], dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """A zeroed, writable, C-ordered array. Large ones are backed by a temporary file."""
    size = math.prod((shape,) if isinstance(shape, int) else shape) * np.dtype(dtype).itemsize
    if size < _SMALL:
        return np.zeros(shape, dtype)
    total = size + sum(_in_ram.copy().values())
    if total > RAM_BUDGET * _budgets.get():
        try:
            return np.frombuffer(_temporary_map(size), dtype).reshape(shape)
        except OutputError:
            # A container may have little or no room for files, yet memory enough for most scenes.
            if total > _MOST_RAM_WITHOUT_DISK:
                raise
    array = np.zeros(shape, dtype)
    _in_ram[id(array)] = size
    weakref.finalize(array, _in_ram.pop, id(array))
    return array


@contextmanager
def more_memory() -> Iterator[None]:
    """Let `allocate` keep twelve times as much in private memory, for a job that works in pieces.

    Such a job makes and drops large arrays all the time, and the pages of a temporary file cost ten
    times as much to set up.
    """
    token = _budgets.set(12)
    try:
        yield
    finally:
        _budgets.reset(token)


def _temporary_map(size: int) -> memoryview:
    try:
        with tempfile.TemporaryFile() as file:
            file.truncate(size)
            if sys.platform == "linux":
                # Reserving the space makes a full disk an error here. Otherwise a later write to
                # the mapped pages would kill the process with SIGBUS.
                os.posix_fallocate(file.fileno(), 0, size)
            return map_file(file.fileno(), size, writable=True)
    except OSError as error:
        raise OutputError(
            f"cannot make a working file of {size:,} bytes ({error.strerror}); "
            "set TMPDIR to a disk with more room",
            tempfile.tempdir,
        ) from error


def _opaque_rows(array: NDArray[Any]) -> NDArray[Any] | None:
    """A view with each row as one item, or None if a row has gaps.

    numpy copies such items several times faster than it loops over the few values of each row.
    """
    if array.ndim < 2 or array.size == 0 or not array[0].flags.c_contiguous:
        return None
    flat = array.reshape(len(array), -1)
    return flat.view(f"V{flat[0].nbytes}")[:, 0]


def copy_rows(target: NDArray[Any], source: NDArray[Any]) -> None:
    """`target[...] = source`, fast where either is a strided view of a table of records."""
    if target.dtype == source.dtype and target.shape == source.shape:
        target_rows, source_rows = _opaque_rows(target), _opaque_rows(source)
        if target_rows is not None and source_rows is not None:
            target, source = target_rows, source_rows
    target[...] = source


def packed(block: NDArray[Scalar]) -> NDArray[Scalar]:
    """A block of rows, aligned and C-ordered, for numpy's fast loops; copied only if need be."""
    if block.flags.c_contiguous and block.flags.aligned:
        return block
    copy = np.empty(block.shape, block.dtype)
    copy_rows(copy, block)
    return copy


def take_rows(array: NDArray[Scalar], indices: NDArray[np.integer[Any]]) -> NDArray[Scalar]:
    """`array[indices]`, from the allocator and on all threads."""
    taken = allocate((len(indices), *array.shape[1:]), array.dtype)
    source, target = _opaque_rows(array), _opaque_rows(taken)
    if source is None or target is None:
        source, target = array, taken

    def gather(rows: slice) -> None:
        target[rows] = source[indices[rows]]

    map_blocks(gather, len(indices))
    return taken
