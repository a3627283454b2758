"""Threads, memory and progress for code that works on whole scenes.

Compiled loops are in `convertkit.runtime.kernels`, apart because numba is slow to import.
"""

from convertkit.runtime.memory import allocate, copy_rows, packed, take_rows
from convertkit.runtime.parallel import NARROW_ROWS, blocks, map_blocks, thread_count, thread_map
from convertkit.runtime.progress import task

__all__ = [
    "NARROW_ROWS",
    "allocate",
    "blocks",
    "copy_rows",
    "map_blocks",
    "packed",
    "take_rows",
    "task",
    "thread_count",
    "thread_map",
]
