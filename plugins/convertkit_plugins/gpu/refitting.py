"""Adam on the device. Values, slopes and moments stay there, and only the losses come back."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit.model import GaussianCloud
from convertkit.rendering import FIELDS, Adam, DeviceError, Loss, Refitted, Target, Tie, with_fitted
from convertkit.runtime import allocate
from convertkit_plugins.gpu import rows
from convertkit_plugins.gpu.backward import VIEWS_AT_ONCE, Shows, find_slopes, traced
from convertkit_plugins.gpu.calls import Call
from convertkit_plugins.gpu.device import Device
from convertkit_plugins.gpu.layers import FOOTPRINT_BYTES, Splats
from convertkit_plugins.gpu.rows import COLUMNS, SLOPE_COLUMNS, Chunk, Floats

_LEAST_PIECE = 64


def refit(
    call: Call,
    splats: Splats,
    targets: Sequence[Target],
    loss: Loss,
    adam: Adam,
    ties: Mapping[str, Tie],
    shows: Shows,
    reached: Callable[[int], None],
) -> Refitted:
    """`splats` is a private copy, with the ties' values. `reached` is told of the steps done."""
    device, cloud = call.device, splats.cloud
    if splats.streamed or FOOTPRINT_BYTES * len(cloud) > device.largest:
        # Every step would carry all the values and moments there and back: slower than the CPU.
        raise DeviceError(f"the GPU has no room to refit {len(cloud):,} splats")
    call.uses(splats)
    splats.chunks = rows.upload(device, cloud)
    fit = _Fit(call, cloud, splats.chunks, adam, ties)
    losses, recent = np.zeros(len(targets)), device.scratch("losses of steps", 4 * VIEWS_AT_ONCE)
    done = 0
    while done < len(targets):
        device.clear(recent)
        for step, target in enumerate(targets[done : done + VIEWS_AT_ONCE]):
            wanted = call.wanted(target, shows(target))
            raster = call.raster(splats, target.view)
            for _, terms in traced(call, raster, wanted, loss, recent, step):
                for chunk, own in zip(splats.chunks, fit.buffers, strict=True):
                    find_slopes(call, raster, chunk, terms, own["slopes"], fit.slope_stride, step)
            fit.step(done + step, len(targets))
            device.submit()
        # From a step that was short of room on, the device changes nothing. Those are repeated.
        taken = int(call.settle()[3]) if len(cloud) else step + 1
        losses[done : done + taken] = device.read(recent, np.empty(taken, np.float32))
        reached(done := done + taken)
    return Refitted(*fit.results(), losses)


class _Fit:
    """The optimiser's state."""

    def __init__(
        self,
        call: Call,
        cloud: GaussianCloud,
        chunks: list[Chunk],
        adam: Adam,
        ties: Mapping[str, Tie],
    ) -> None:
        device = self._device = call.device
        self._cloud, self._chunks, self._adam, self._ties = cloud, chunks, adam, ties
        self._stride = rows.stride_of(cloud)
        self.slope_stride = rows.slope_stride_of(cloud, "sh_rest" in adam.rates)
        logs = [math.log(max(beta, 1e-30)) for beta in adam.betas]
        self._common = {
            "forgetting": [1 - beta for beta in adam.betas] + logs,
            "epsilon": adam.epsilon,
            "status": call.status,
            "stride": self._stride,
            "slope_stride": self.slope_stride,
        }
        self.buffers = [self._buffers_of(chunk) for chunk in chunks]
        self._tables = {
            name: _Table(device, name, tie, adam.rates[name], chunks)
            for name, tie in ties.items()
            if name in adam.rates and tie.table.size and len(cloud)
        }

    def _buffers_of(self, chunk: Chunk) -> dict[str, Any]:
        count = chunk.rows.stop - chunk.rows.start
        rates = np.zeros((count, len(FIELDS)), np.float32)
        for name, rate in self._adam.rates.items():
            if name not in self._ties:
                rates[:, FIELDS.index(name)] = np.broadcast_to(rate, len(self._cloud))[chunk.rows]
        return {
            "count": count,
            "rows": chunk.buffer,
            "rates": self._device.holding(rates),
            "slopes": self._device.buffer(4 * count * self.slope_stride),
            "moments": self._device.buffer(8 * count * self._stride),
        }

    def step(self, number: int, steps: int) -> None:
        common = self._common | {"pace": self._adam.decay ** (number / steps), "steps": number + 1}
        for own in self.buffers:
            self._device.run("step.main", own["count"] * self._stride, **common, **own)
        for table in self._tables.values():
            table.step(common, self.buffers)

    def results(self) -> tuple[GaussianCloud, dict[str, Floats]]:
        cloud = self._cloud
        fields = {name: allocate(getattr(cloud, name).shape) for name in self._adam.rates}
        for buffer, part in self._chunks:
            table = self._device.read(buffer, allocate((part.stop - part.start, self._stride)))
            for name, values in fields.items():
                values[part] = rows.part_of(table, COLUMNS[name], values.shape[1:])
        tables = {name: np.array(tie.table, np.float32) for name, tie in self._ties.items()}
        for name, fitted in self._tables.items():
            self._device.read(fitted.own["table"], tables[name])
        return with_fitted(cloud, fields), tables


class _Table:
    """The table of one tie, and for each chunk the lists of the splats that use each entry."""

    def __init__(
        self, device: Device, name: str, tie: Tie, rate: float | Floats, chunks: list[Chunk]
    ) -> None:
        self._device = device
        table = np.asarray(tie.table, np.float32)
        self._entries, self._width = len(table), table[0].size
        self.own: dict[str, Any] = {
            "width": self._width,
            "uses": tie.indices[0].size,
            "entry_count": self._entries,
            "column": COLUMNS[name],
            "slope_column": SLOPE_COLUMNS[name],
            "table": device.holding(table),
            "rates": device.holding(np.full(self._entries, rate, np.float32)),
            "table_slopes": device.buffer(table.nbytes),
            "moments": device.buffer(2 * table.nbytes),
        }
        self._lists = [self._lists_of(tie.indices[chunk.rows].ravel()) for chunk in chunks]

    def _lists_of(self, indices: NDArray[np.integer[Any]]) -> dict[str, Any]:
        counts = np.bincount(indices.astype(np.intp), minlength=self._entries)
        # Pieces of this length give both stages of the sum equally short loops.
        length = max(_LEAST_PIECE, math.isqrt(int(counts.max())))
        pieces = -(-counts // length)
        first_pieces = np.append(0, np.cumsum(pieces))
        within = np.arange(first_pieces[-1]) - np.repeat(first_pieces[:-1], pieces)
        starts = np.repeat(np.cumsum(counts) - counts, pieces) + length * within
        arrays = {
            "indices": indices,
            "members": np.argsort(indices, kind="stable"),
            "piece_starts": np.append(starts, len(indices)),
            "first_pieces": first_pieces,
        }
        lists = {name: self._device.holding(each.astype("u4")) for name, each in arrays.items()}
        sums = self._device.buffer(4 * len(starts) * self._width)
        return {**lists, "piece_count": len(starts), "piece_sums": sums}

    def step(self, common: dict[str, Any], chunks: list[dict[str, Any]]) -> None:
        run, size = self._device.run, self._entries * self._width
        each = [
            common | chunk | self.own | lists
            for chunk, lists in zip(chunks, self._lists, strict=True)
        ]
        for given in each:
            run("tie_sums.within_pieces", given["piece_count"] * self._width, **given)
            run("tie_sums.across_pieces", size, **given)
        run("tie_step.main", size, **common, **self.own)
        for given in each:
            run("tie_spread.main", given["count"] * given["uses"] * self._width, **given)
