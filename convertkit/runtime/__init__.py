"""Threads, memory and progress for code that works on whole scenes.

Compiled loops are in `convertkit.runtime.kernels`.
"""

from typing import TYPE_CHECKING

from convertkit.lazy import lazy_attributes
from convertkit.runtime.progress import Progress, task

if TYPE_CHECKING:
    from convertkit.runtime.memory import allocate, copy_rows, more_memory, packed, take_rows
    from convertkit.runtime.parallel import (
        NARROW_ROWS,
        blocks,
        map_blocks,
        thread_count,
        thread_map,
    )
else:
    __getattr__ = lazy_attributes(
        __name__,
        {
            "convertkit.runtime.memory": "allocate copy_rows more_memory packed take_rows",
            "convertkit.runtime.parallel": "NARROW_ROWS blocks map_blocks thread_count thread_map",
        },
    )

__all__ = [
    "NARROW_ROWS",
    "Progress",
    "allocate",
    "blocks",
    "copy_rows",
    "map_blocks",
    "more_memory",
    "packed",
    "take_rows",
    "task",
    "thread_count",
    "thread_map",
]
