"""The passes over one view, forward and backward. They queue work, and never wait for it.

A picture is cut into *bands* of tiles, each of which fits a buffer. A band's pairs of a footprint
and a tile are taken in *rounds*, nearest first, and a tile's list in *laps*. Most views need one of
each. The pixels carry over from one to the next as they are, so the cuts do not change a bit.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from convertkit.rendering import DeviceError, Loss, View
from convertkit_plugins.gpu.device import GROUP, Buffer, Device
from convertkit_plugins.gpu.layers import Layer, Layers
from convertkit_plugins.gpu.rows import TERMS
from convertkit_plugins.gpu.sorting import Sorter

PIXEL_BYTES = 16
LAP = 1 << 14
_TILE = 16
_TILES_IN_BAND = 1 << 14
_MOST_PAIRS = 1 << 31


@dataclass
class Plan:
    """The room that views are expected to need.

    Only the device knows what a view does need, and asking it would stall every frame. So work is
    queued by this guess, the device marks it void if the guess was short, and it is then repeated.
    """

    pairs: int
    laps: int = 1
    needed: int | None = None
    """The most pairs that a view has needed since the last `relax`."""

    def learn(self, status: NDArray[np.uint32]) -> bool:
        """Take in what the device reported (shaders/footprint.wgsl). False if the work is void."""
        too_small, pairs, longest, _ = status.tolist()
        if pairs > _MOST_PAIRS:
            raise DeviceError("the splats cover too many tiles for the GPU to count")
        self.needed = max(self.needed or 0, pairs)
        if pairs > self.pairs:
            self.pairs = _with_margin(pairs)
        self.laps = max(self.laps, -(-longest // LAP))
        return not too_small

    def relax(self) -> None:
        """Between calls, give up room that stood empty, so that one close-up slows nothing else."""
        if self.needed is not None and self.needed < self.pairs // 8:
            self.pairs = _with_margin(self.needed)
        self.needed = None


def _with_margin(pairs: int) -> int:
    return min(pairs + pairs // 2 + GROUP, _MOST_PAIRS)


class Band(NamedTuple):
    top: int
    """Its first row of tiles."""
    tile_rows: int
    tile_columns: int
    band_width: int
    band_height: int

    @property
    def pixels(self) -> int:
        return self.band_width * self.band_height

    @property
    def rows(self) -> slice:
        return slice(self.top * _TILE, self.top * _TILE + self.band_height)


def bands_of(device: Device, view: View) -> list[Band]:
    width, height = view.size
    columns, rows = -(-width // _TILE), -(-height // _TILE)
    most = min(_TILES_IN_BAND, device.largest // (PIXEL_BYTES * _TILE**2))
    step = max(most // columns, 1)
    return [
        Band(top, min(step, rows - top), columns, width, min(step * _TILE, height - top * _TILE))
        for top in range(0, rows, step)
    ]


class Raster:
    """One view of one cloud. Its buffers are scratch, so it lasts until the next is made."""

    def __init__(
        self, device: Device, layers: Layers, view: View, plan: Plan, room: int, status: Buffer
    ) -> None:
        """A round has at most `room` pairs."""
        self._device, self.layers, self.bands = device, layers, bands_of(device, view)
        self._room = min(plan.pairs, room, device.largest // (4 * TERMS))
        self._pairs, self._laps = plan.pairs, plan.laps
        self._common = {
            "status": status,
            "mode": layers.lens["mode"],
            "discs": layers.lens["mode"] == 2,
            "room": self._room,
            "planned_pairs": plan.pairs,
            "planned_length": plan.laps * LAP,
            "lap_length": LAP,
        }
        self._listed: tuple[Layer, Band, dict[str, Any]] | None = None

    def scratch(self, name: str, bytes_per_pixel: int = PIXEL_BYTES) -> list[Buffer]:
        """A buffer for each band."""
        return [
            self._device.scratch((name, index), bytes_per_pixel * band.pixels)
            for index, band in enumerate(self.bands)
        ]

    def blend(self, pictures: list[Buffer], depths: list[Buffer] | None = None) -> list[Buffer]:
        """Fill each band's buffer with colour and the light that gets by, and any with depth."""
        sums = depths or self.scratch("no depth", 0)
        for number, layer in enumerate(self.layers):
            for band, picture, depth_sums in zip(self.bands, pictures, sums, strict=True):
                own = {"picture": picture, "depth_sums": depth_sums, "with_depth": bool(depths)}
                for given in self._rounds(layer, band):
                    self._go_through_lists("blend.main", band, number == 0, given | own)
        return pictures

    def compare(
        self, pictures: list[Buffer], wanted: list[Buffer], loss: Loss, losses: Buffer, step: int
    ) -> list[Buffer]:
        """Add the loss to `losses[step]`, and give its slopes by the pixels."""
        pulls = self.scratch("pulls")
        partial_sums = self._device.scratch("losses", 4 * (self.bands[0].pixels // GROUP + 1))
        common = vars(loss) | {"partial_sums": partial_sums, "losses": losses, "step_number": step}
        for band, picture, target, pull in zip(self.bands, pictures, wanted, pulls, strict=True):
            given = {"pixels": band.pixels, "picture": picture, "wanted": target, "pulls": pull}
            self._device.run("loss.compare", band.pixels, **common, **given)
            self._device.run("loss.total", 1, **common, **given)
        return pulls

    def trace(
        self,
        layer: Layer,
        first: bool,
        pictures: list[Buffer],
        pulls: list[Buffer],
        terms: Buffer,
        coverage: float | None = None,
    ) -> None:
        """The backward pass of one layer, which adds to its splats' `terms`.

        Given the brightness of `coverage`, they are those of `Weights`, and else those of slopes.
        """
        device, copies = self._device, self.layers.copies
        pair_terms = device.scratch("pair terms", 4 * TERMS * self._room)
        common = {"weighing": coverage is not None, "coverage": coverage or 0, "copies": copies}
        buffers = zip(self.bands, pictures, pulls, self.scratch("remainder"), strict=True)
        for band, picture, pull, remainder in buffers:
            own = {"picture": picture, "pulls": pull, "remainder": remainder, "terms": terms}
            for listed in self._rounds(layer, band):
                given = listed | common | own | {"pair_terms": pair_terms}
                device.clear(pair_terms, 4 * TERMS * self._room)
                self._go_through_lists("trace.main", band, first, given)
                for copy in range(copies):
                    device.run("collect.main", TERMS * layer.splats * copies, copy=copy, **given)

    def _go_through_lists(
        self, kernel: str, band: Band, first_layer: bool, given: dict[str, Any]
    ) -> None:
        for lap in range(self._laps):
            fresh = first_layer and given["first_pair"] == lap == 0
            tiles = band.tile_rows * band.tile_columns
            self._device.run(kernel, tiles, 1, lap_start=lap * LAP, fresh=fresh, **given)

    def _rounds(self, layer: Layer, band: Band) -> Iterator[dict[str, Any]]:
        """Make the tiles' lists for each round, and give what kernels need to go through them."""
        if self._listed and self._listed[0] is layer and self._listed[1] is band:
            yield self._listed[2]  # The backward pass finds the forward pass's lists still there.
            return
        self._listed = None
        device, footprints = self._device, layer.splats * self.layers.copies
        tiles = band.tile_rows * band.tile_columns
        given = self._common | layer.buffers | band._asdict()
        given["ends"] = device.scratch("ends", 4 * footprints)
        given["tally"] = device.scratch("tally", 4 * (footprints // GROUP + 3))
        device.run("count_pairs.within_blocks", footprints, **given)
        device.run("count_pairs.across_blocks", 1, **given)

        sorter = Sorter(device, "tiles", self._room)
        given |= {"keys": sorter.keys, "sizes": sorter.sizes}
        given["owners"] = device.scratch("owners", 4 * self._room)
        given["lists"] = device.scratch("lists", 8 * tiles)
        for first_pair in range(0, self._pairs, self._room):
            given["first_pair"] = first_pair
            device.run("list_pairs.main", self._room, **given)
            given["tiles"], given["slots"] = sorter.sort((tiles - 1).bit_length())
            device.run("find_lists.main", tiles, **given)
            yield given
        if self._room == self._pairs:
            self._listed = layer, band, given
