"""The records, and what can be told from a file's size and first bytes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit import InputError
from convertkit.codecs.splat_records import RECORD
from convertkit.plugin import Context, Source


def record_count(source: Source) -> int:
    count, spare = divmod(source.size, RECORD.itemsize)
    if spare:
        raise InputError(f"ends {spare} bytes into a 32-byte record; the copy may be incomplete")
    _refuse_other_data(source)
    return count


def _refuse_other_data(source: Source) -> None:
    """Most records of text or compressed data, read as floats, hold a value that no scene has."""
    head = np.frombuffer(source.head, RECORD)
    values = np.abs(np.column_stack([head["position"], head["scale"]]))
    absurd = np.count_nonzero((np.isfinite(values) & (values > 1e15)).any(axis=1))
    if absurd > max(2, len(head) / 2):
        raise InputError(
            "is not a .splat file: most of its first records hold positions or sizes above 1e15; "
            "it may be compressed, or be a web page that was saved in place of the download"
        )


def read_records(source: Source, context: Context) -> NDArray[Any]:
    """A view of the file."""
    count = record_count(source)
    context.limits.check("splats", count)
    return np.frombuffer(source.buffer(), RECORD) if count else np.empty(0, RECORD)
