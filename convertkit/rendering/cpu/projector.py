"""Projects one cloud into many views, and keeps what they can share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Lock

from convertkit.model import GaussianCloud
from convertkit.rendering.cpu.lenses import camera_of
from convertkit.rendering.cpu.table import Floats, block_count, fill_table, lanes, new_table
from convertkit.rendering.cpu.tiles import Projected
from convertkit.rendering.view import View
from convertkit.runtime import map_blocks, thread_count

_BLOCKS_AT_ONCE = 1024
_MOST_VIEWS_AT_ONCE = 3
# A smaller scene stays in the CPU's cache, and the footprints of a larger one take too much memory.
_SHARED_FROM, _SHARED_UP_TO = 200_000, 1_500_000


class Projector:
    """The cloud's table is kept from the second view on, since one picture does not repay it.

    Each view reuses the memory of an earlier one, whose pages are ready.
    """

    def __init__(self, cloud: GaussianCloud) -> None:
        self.blocks, self._cloud, self._lock = block_count(len(cloud)), cloud, Lock()
        self._table: Floats | None = None
        self._views_so_far = 0
        self._spare: dict[int, list[Floats]] = {self.blocks: [], 2 * self.blocks: []}

    def table(self) -> Floats:
        with self._lock:
            if self._table is None:
                table = new_table(self._cloud, self.blocks)
                map_blocks(
                    lambda some: self._fill(table[some], some), self.blocks, size=_BLOCKS_AT_ONCE
                )
                self._table = table
            return self._table

    def _fill(self, part: Floats, some: slice) -> Floats:
        fill_table(part, self._cloud[16 * some.start : 16 * some.stop])
        return part

    @property
    def views_at_once(self) -> int:
        """How many views to give `through`. Harmonics cost more to read than to project."""
        worth_it = self._cloud.sh_degree > 1 and _SHARED_FROM < len(self._cloud) < _SHARED_UP_TO
        return _MOST_VIEWS_AT_ONCE if worth_it else 1

    @contextmanager
    def through(self, views: Sequence[View]) -> Iterator[list[Projected]]:
        """Project all these views in one pass over the cloud."""
        self._views_so_far += len(views)
        table = self.table() if self._views_so_far > 1 else self._table
        each = [Projected(camera_of(view, self._cloud), self._memory(view)) for view in views]

        def work(some: slice) -> None:
            if table is None:
                part = self._fill(new_table(self._cloud, some.stop - some.start), some)
            else:
                part = table[some]
            for projected in each:
                for start in range(0, len(projected.memory), self.blocks):
                    projected.take_in(part, start + some.start, wrapped=start > 0)

        # A worker seldom finds a free core, so it saves calls, which hold the GIL.
        is_alone = table is not None and thread_count() == 1
        map_blocks(work, self.blocks, size=_BLOCKS_AT_ONCE * (4 if is_alone else 1))
        try:
            yield each
        finally:
            for projected in each:
                self._spare[len(projected.memory)].append(projected.memory)

    def _memory(self, view: View) -> Floats:
        count = self.blocks * (2 if view.lens == "equirect" else 1)
        try:
            return self._spare[count].pop()
        except IndexError:
            return lanes(count, 16, cleared=False)
