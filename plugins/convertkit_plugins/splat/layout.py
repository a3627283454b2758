"""The record, and the one thing that can be told from a file's size."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit import InputError
from convertkit.plugin import Context, Source

RECORD = np.dtype(
    [("position", "<f4", 3), ("scale", "<f4", 3), ("rgba", "u1", 4), ("rotation", "u1", 4)]
)


def record_count(source: Source) -> int:
    count, spare = divmod(source.size, RECORD.itemsize)
    if spare:
        raise InputError(f"ends {spare} bytes into a 32-byte record; the copy may be incomplete")
    return count


def read_records(source: Source, context: Context) -> NDArray[Any]:
    """A view of the file."""
    count = record_count(source)
    context.limits.check("splats", count)
    return np.frombuffer(source.buffer(), RECORD) if count else np.empty(0, RECORD)
