"""The steps that make empty space solid: outside a room, under the ground, and out of reach."""

import math
from typing import NamedTuple

import numpy as np

from convertkit import Report, UnsupportedError, UsageError
from convertkit.plugin import Options
from convertkit_plugins.collision.grid import REACH, Doubles, Grid
from convertkit_plugins.collision.kernels import connect
from convertkit_plugins.collision.voxels import BLOCK, STEPS, Box, Ints, Voxels, cells_of, keys_of

MOST_COLUMNS = 1 << 24
"""Filling needs a run for every column of the scene's plan, whether it is empty or not."""
_CLUSTER_CELL = 64
_SMALLEST_PART = 0.02
"""A detached part is a stray if it has less than this share of the largest part's runs."""
_LEAST_INTERIOR = 0.1
"""With no seed, a scene is a room if it encloses this share of the box around it."""


class Volume(NamedTuple):
    """Solid voxels, and the part of the grid that is written, in whole blocks."""

    solid: Voxels
    box: Box


class Fills(NamedTuple):
    """The steps that were asked for, with their sizes in voxels."""

    external: int | None
    floor: int | None
    body: tuple[int, int] | None
    """How far it reaches from its centre: across, and upward."""
    seed: Doubles | None

    @classmethod
    def of(cls, options: Options, grid: Grid) -> "Fills":
        def voxels(length: float) -> int:
            if (count := length / grid.size) > REACH // 4:
                raise UsageError(f"{length:g} is too large a size for voxels of {grid.size:g}")
            return math.ceil(count)

        external, floor, carve = (
            options[name] for name in ("external-fill", "floor-fill", "carve")
        )
        seed = options["seed-pos"] if external is not None or carve else None
        return cls(
            external=None if external is None else voxels(external),
            floor=None if floor is None else voxels(floor),
            body=carve and (voxels(carve[1]), voxels(carve[0] / 2)),
            seed=None if seed is None else np.floor(grid.from_engine(seed)),
        )


def filled(solid: Voxels, corners: Doubles, fills: Fills, grid: Grid, report: Report) -> Volume:
    """Apply the fills to the scene whose splats lie between two `corners` (2, 3)."""
    if fills.external is None and fills.floor is None and fills.body is None:
        return Volume(solid, solid.bounds().in_whole_blocks())
    scene = Box(np.floor(corners[0]).astype(np.int64), np.ceil(corners[1]).astype(np.int64))
    upward = 0 if fills.external is None else fills.external + 1
    across = max(upward, 0 if fills.floor is None else fills.floor + 1)
    box = scene.within(_without_strays(solid)).grown([across, upward, across]).in_whole_blocks()
    width, _, length = box.grown(fills.body[0] if fills.body else 0).size.tolist()
    if width * length > MOST_COLUMNS:
        why = f"filling takes {width:,} × {length:,} columns, and the limit is {MOST_COLUMNS:,}"
        raise grid.too_fine(why, math.sqrt(width * length / MOST_COLUMNS))
    volume = Volume(solid.cropped(box), box)
    message = "solid voxels far from the rest are left out, so that the fill need not reach them"
    report.add("info", "strays", message, solid.count - volume.solid.count)

    if fills.external is not None:
        volume = _fill_outside(volume, fills.external, fills.seed, report)
    if fills.floor is not None:
        volume = _fill_floor(volume, fills.floor)
    if fills.body is not None:
        volume = _carve(volume, fills.body, fills.seed, report)
    return volume


def _groups(voxels: Voxels) -> Ints:
    """For each run, the first run that is connected to it through the faces of voxels."""
    parents = np.arange(len(voxels), dtype=np.int64)
    for step in (STEPS[2], STEPS[0]):
        connect(voxels.starts, voxels.ends, step, parents)
    return parents


def _without_strays(solid: Voxels) -> Box:
    """A loose box around the parts of the scene that are of some size."""
    cells = keys_of(cells_of(solid.starts) // _CLUSTER_CELL)
    parts = solid.coarsened(_CLUSTER_CELL).dilated(1, 1)
    groups = _groups(parts)
    sizes = np.bincount(groups[parts.starts.searchsorted(cells, "right") - 1], minlength=len(parts))
    low, high = parts[sizes[groups] >= _SMALLEST_PART * sizes.max()].bounds()
    return Box(low * _CLUSTER_CELL, high * _CLUSTER_CELL)


def _fill_outside(volume: Volume, reach: int, seed: Doubles | None, report: Report) -> Volume:
    """Make solid whatever a cube of this half-width can touch, coming from outside."""
    solid, box = volume
    everything = Voxels.filling(box)
    free = everything - solid.dilated(reach, reach)
    groups, inner = _groups(free), box.grown(-1)
    is_at_edge = ~(inner.holds(cells_of(free.starts)) & inner.holds(cells_of(free.ends - 1)))
    outside = free[np.isin(groups, groups[is_at_edge])]
    sealed = solid | (outside.dilated(reach, reach) & everything)
    if seed is None:
        enclosed = everything.count - sealed.count
        is_room = enclosed >= _LEAST_INTERIOR * solid.bounds().size.prod(dtype=float)
        why = "the scene encloses no room"
    else:
        is_room = bool(box.holds(seed) and not outside.contains(keys_of([seed]))[0])
        why = "--seed-pos can be reached from outside"
    if is_room:
        return _around_free_space(sealed, box)
    message = f"the outside is not filled, because {why}; a larger size seals wider gaps"
    report.add("warning", "external_fill", message)
    return volume


def _fill_floor(volume: Volume, reach: int) -> Volume:
    """Make solid whatever a level square of this half-width can touch, rising from below."""
    solid, box = volume
    everything = Voxels.filling(box)
    free = everything - solid.dilated(reach, 0)
    below = free[cells_of(free.starts)[:, 1] == box.low[1]]
    return _around_free_space(solid | (below.dilated(reach, 0) & everything), box)


def _carve(volume: Volume, body: tuple[int, int], seed: Doubles | None, report: Report) -> Volume:
    """Make solid whatever the body cannot touch, moving from the seed or in the largest space."""
    solid, box = volume
    everything = Voxels.filling(box)
    free = everything - solid.dilated(*body)
    groups = _groups(free)
    if seed is None:
        group = np.bincount(groups, free.ends - free.starts).argmax() if len(free) else None
    else:
        run = _nearest_run(free, seed, 2 * max(body)) if box.holds(seed) else None
        group = None if run is None else groups[run]
    if group is None:
        where = "anywhere" if seed is None else "at --seed-pos, which is in axes with y up"
        report.add("warning", "carve", f"nothing is carved, because the body does not fit {where}")
        return volume
    return _around_free_space(everything - free[groups == group].dilated(*body), box)


def _nearest_run(free: Voxels, seed: Doubles, farthest: int) -> int | None:
    gaps = np.maximum(cells_of(free.starts) - seed, seed - cells_of(free.ends - 1)).max(1)
    return int(gaps.argmin()) if len(free) and gaps.min() <= farthest else None


def _around_free_space(solid: Voxels, box: Box) -> Volume:
    """Cropped to the empty voxels and a wall of one block around them."""
    if not len(free := Voxels.filling(box) - solid):
        raise UnsupportedError(
            "the fill leaves no free space; if the scene is not upright, say which way is --up"
        )
    box = free.bounds().in_whole_blocks().grown(BLOCK).within(box)
    return Volume(solid.cropped(box), box)
