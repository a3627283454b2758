"""The closed surface of a set of voxels, in few triangles.

Faces that lie side by side in a plane are merged into rectangles. Every corner that falls on a
rectangle's side becomes a vertex of that rectangle too, so the mesh has no T-junction to crack at.
The smooth form is Gibson's surface nets: the same faces, with each vertex moved to the mean of the
points where the surface passes between the eight voxels around it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from convertkit_plugins.collision.grid import Doubles, Grid
from convertkit_plugins.collision.voxels import (
    STEPS,
    Ints,
    Voxels,
    cells_of,
    counting_from,
    keys_of,
)

MOST_FACES = 1 << 24
"""Of voxels, before they are merged."""
MOST_RECTANGLES = 1 << 21
"""After merging. That is over four million triangles, more than a physics engine can use."""
_AROUND = np.indices((2, 2, 2)).reshape(3, -1).T


def _shift(pattern: int) -> Doubles:
    """How far a vertex moves, if the bits of `pattern` tell which voxels around it are solid."""
    crossings = [
        (_AROUND[a] + _AROUND[a | bit] - 1) / 2
        for a in range(8)
        for bit in (1, 2, 4)
        if (pattern >> a ^ pattern >> (a | bit)) & 1
    ]
    return np.asarray(np.mean(crossings, 0)) if crossings else np.zeros(3)


_SHIFTS, _SHIFT_OF_PATTERN = np.unique(list(map(_shift, range(256))), axis=0, return_inverse=True)


class Mesh(NamedTuple):
    vertices: Doubles
    """(V, 3), in the engine's coordinates."""
    triangles: Ints
    """(T, 3), anticlockwise as seen from the empty side."""


def surface_of(solid: Voxels, grid: Grid, *, smooth: bool) -> Mesh:
    sides = [(axis, sign) for axis in range(3) for sign in (-1, 1)]
    exposed = {(a, sign): solid - solid.moved(-sign * STEPS[a]) for a, sign in sides}
    if (count := sum(each.count for each in exposed.values())) > MOST_FACES:
        why = f"the surface has {count:,} faces, and the limit for a mesh is {MOST_FACES:,}"
        raise grid.too_fine(why, 2 * (count / MOST_FACES) ** 0.5)
    rectangles = np.concatenate(
        [
            _rectangles(exposed.pop((axis, sign)), axis, sign, solid if smooth else None)
            for axis, sign in sides
        ]
    )
    if len(rectangles) > MOST_RECTANGLES:
        why = f"the mesh would have over {2 * len(rectangles):,} triangles"
        raise grid.too_fine(why, 2 * (len(rectangles) / MOST_RECTANGLES) ** 0.5)
    keys, corners = np.unique(rectangles, return_inverse=True)
    vertices = cells_of(keys).astype(np.float64)
    if smooth:
        vertices += _SHIFTS[_shifts_at(keys, solid)]
    centers, triangles = _triangulated(corners.reshape(-1, 4), cells_of(keys), vertices)
    return Mesh(grid.in_engine(np.concatenate([vertices, centers])), triangles)


def _shifts_at(vertices: Ints, solid: Voxels) -> NDArray[np.uint8]:
    """Each vertex's row of `_SHIFTS`. A vertex has the key of the voxel whose low corner it is."""
    pattern = np.zeros(len(vertices), np.uint8)
    for bit, offset in enumerate(keys_of(_AROUND - 1)):
        pattern |= solid.contains(vertices + offset).view(np.uint8) << bit
    return _SHIFT_OF_PATTERN.reshape(-1).astype(np.uint8)[pattern]


def _rectangles(exposed: Voxels, axis: int, sign: int, smoothed: Voxels | None) -> Ints:
    """(N, 4): the corners' keys, anticlockwise, of the faces that look along one direction."""
    first, second = (axis + 1) % 3, (axis + 2) % 3
    u, v = STEPS[first], STEPS[second]
    lows = exposed.keys() + (sign > 0) * STEPS[axis]
    # Faces can merge along a direction only if smoothing leaves them parallel to it.
    along_u = along_v = np.ones(len(lows), bool)
    if smoothed is not None:
        a, b, c, d = (_shifts_at(lows + step, smoothed) for step in (0, u, u + v, v))
        along_u, along_v = (a == b) & (d == c), (a == d) & (b == c)
    chosen, widths = _chains(lows, first, along_u, np.zeros_like(lows))
    lows, along_v = lows[chosen], along_v[chosen]
    chosen, heights = _chains(lows, second, along_v, widths)
    lows, across, up = lows[chosen], widths[chosen] * u, heights * v
    return np.stack([lows, lows + across, lows + across + up, lows + up], 1)[:, ::sign]


def _line_keys(cells: Ints, axis: int) -> Ints:
    """Keys that are consecutive along `axis`."""
    return np.asarray(cells @ np.roll(STEPS, axis - 1))


def _chains(keys: Ints, axis: int, may_join: NDArray[np.bool_], kinds: Ints) -> tuple[Ints, Ints]:
    """The first item and the length of each unbroken line of like items along `axis`."""
    line = _line_keys(cells_of(keys), axis)
    order = line.argsort()
    line, may_join, kinds = line[order], may_join[order], kinds[order]
    follows = (np.diff(line) == 1) & (np.diff(kinds) == 0) & may_join[1:] & may_join[:-1]
    firsts = np.flatnonzero(np.append(True, ~follows))
    return order[firsts], np.diff(firsts, append=len(keys))


def _triangulated(corners: Ints, cells: Ints, vertices: Doubles) -> tuple[Doubles, Ints]:
    """Two triangles for a plain rectangle, and a fan from a new centre for any other."""
    count = len(cells)
    # The vertices in the order of each axis: those on one side of a rectangle are then adjacent.
    lines = np.stack([_line_keys(cells, axis).argsort() for axis in range(3)])
    places = np.empty_like(lines)
    np.put_along_axis(places, lines, np.arange(count)[None], 1)
    following = np.roll(corners, -1, 1)
    axes = np.stack([cells[corners, axis] != cells[following, axis] for axis in range(3)]).argmax(0)
    starts = places[axes, corners]
    spans = places[axes, following] - starts
    is_plain = (np.abs(spans) == 1).all(1)
    halves = corners[is_plain][:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)

    axes, starts, spans = (each[~is_plain].ravel() for each in (axes, starts, spans))
    side = np.repeat(np.arange(len(spans)), np.abs(spans))
    step = np.sign(spans)[side]
    at = starts[side] + step * counting_from(np.zeros_like(spans), np.abs(spans))
    fans = np.stack([count + side // 4, lines[axes[side], at], lines[axes[side], at + step]], 1)
    return vertices[corners[~is_plain]].mean(1), np.concatenate([halves, fans])
