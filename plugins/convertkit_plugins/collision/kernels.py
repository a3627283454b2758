"""The loops that spread splats over voxels, and that find which runs of voxels are connected.

A row of `splats` is in voxels, with the axes in the order x, z, y:

    0 to 2    the centre
    3 to 5    half of the 3σ box
    6 to 11   a, b, c, d, e, f: the covariance's Cholesky factor, by rows
    12, 13    α, and the Mahalanobis distance past which the splat adds too little to count

So the point at (u, v, w) standard deviations is (a·u, b·u + c·v, d·u + e·v + f·w) from the centre.
Fixing x then bounds z, and fixing both bounds y, so a long slanted splat costs no more than its
volume, however large its box is.
"""

import math

import numpy as np
from numpy.typing import NDArray

from convertkit.runtime.kernels import FLOAT, INT, kernel, reads, subroutine, writes
from convertkit_plugins.collision.voxels import BITS, Ints

TILE = 32
"""The edge of the cubes of voxels that are summed one at a time. A column is one 32-bit word."""
_FULL_COLUMN = (1 << TILE) - 1


@subroutine
def _cells(center: float, extent: float, low: float, high: float) -> tuple[int, int]:
    """The first and last voxel between two offsets from a centre, and within its 3σ box."""
    first, last = center + max(low, -extent), center + min(high, extent)
    return math.floor(first), math.floor(last)


@subroutine
def _offset(center: float, cell: int) -> float:
    """From a centre to the nearest point of a voxel, along one axis."""
    return max(cell - center, min(0.0, cell + 1 - center))


@kernel(reads("f8", 2), INT, writes("i8", 1), writes("i8", 1))
def list_tiles(splats: NDArray[np.float64], most: int, tiles: Ints, rows: Ints) -> int:
    """List the keys of the tiles that each splat may reach, as far as there is room for them.

    Returns how many there are, or stops early with a count above `most`.
    """
    count = 0
    for row in range(len(splats)):
        s = splats[row]
        reach = s[13]
        x0, x1 = _cells(s[0], s[3], -s[6] * reach, s[6] * reach)
        for x in range(x0 // TILE, x1 // TILE + 1):
            u0 = max((x * TILE - s[0]) / s[6], -reach)
            u1 = min((x * TILE + TILE - s[0]) / s[6], reach)
            u, du = (u0 + u1) / 2, (u1 - u0) / 2
            spread = abs(s[7]) * du + s[8] * reach
            z0, z1 = _cells(s[1], s[4], s[7] * u - spread, s[7] * u + spread)
            for z in range(z0 // TILE, z1 // TILE + 1):
                v0 = max((z * TILE - s[1] - s[7] * u - abs(s[7]) * du) / s[8], -reach)
                v1 = min((z * TILE + TILE - s[1] - s[7] * u + abs(s[7]) * du) / s[8], reach)
                middle = s[9] * u + s[10] * (v0 + v1) / 2
                spread = abs(s[9]) * du + abs(s[10]) * (v1 - v0) / 2 + s[11] * reach
                y0, y1 = _cells(s[2], s[5], middle - spread, middle + spread)
                for y in range(y0 // TILE, y1 // TILE + 1):
                    if count < len(tiles):
                        tiles[count], rows[count] = (x << BITS | z) << BITS | y, row
                    count += 1
            if count > most:
                return count
    return count


@kernel(reads("f8", 2), reads("i8", 1), INT, FLOAT, writes("f4", 1), writes("u4", 3))
def accumulate(
    splats: NDArray[np.float64],
    tiles: Ints,
    current: int,
    threshold: float,
    density: NDArray[np.float32],
    solid: NDArray[np.uint32],
) -> None:
    """Add each splat, placed relative to its tile, and set bit y of `solid[tile, x, z]`.

    `tiles` rises. `density` holds the sums so far of the tile numbered `current`.
    """
    for row in range(len(splats)):
        s = splats[row]
        if tiles[row] != current:
            current = tiles[row]
            for at in range(TILE**3):
                density[at] = 0
        x0, x1 = _cells(s[0], s[3], -s[6] * s[13], s[6] * s[13])
        for x in range(max(x0, 0), min(x1 + 1, TILE)):
            u = _offset(s[0], x) / s[6]
            spread = s[8] * math.sqrt(max(s[13] * s[13] - u * u, 0.0))
            z0, z1 = _cells(s[1], s[4], s[7] * u - spread, s[7] * u + spread)
            for z in range(max(z0, 0), min(z1 + 1, TILE)):
                column = np.int64(solid[current, x, z])
                v = (_offset(s[1], z) - s[7] * u) / s[8]
                left = s[13] * s[13] - u * u - v * v
                if left < 0 or column == _FULL_COLUMN:
                    continue
                middle, spread = s[9] * u + s[10] * v, s[11] * math.sqrt(left)
                y0, y1 = _cells(s[2], s[5], middle - spread, middle + spread)
                for y in range(max(y0, 0), min(y1 + 1, TILE)):
                    if not column >> y & 1:
                        w = (_offset(s[2], y) - middle) / s[11]
                        at = (x * TILE + z) * TILE + y
                        density[at] += s[12] * math.exp(-0.5 * (u * u + v * v + w * w))
                        if density[at] >= threshold:
                            column |= 1 << y
                solid[current, x, z] = column


@subroutine
def _root(parents: Ints, run: int) -> int:
    while parents[run] != run:
        parents[run] = parents[parents[run]]
        run = parents[run]
    return run


@kernel(reads("i8", 1), reads("i8", 1), INT, writes("i8", 1))
def connect(starts: Ints, ends: Ints, step: int, parents: Ints) -> None:
    """Join each run to those that it overlaps once moved by `step`, in a union–find forest.

    Afterwards each run's parent is the first run of its group.
    """
    this = other = 0
    while this < len(starts) and other < len(starts):
        if starts[this] + step < ends[other] and starts[other] < ends[this] + step:
            a, b = _root(parents, this), _root(parents, other)
            parents[max(a, b)] = min(a, b)
        if ends[this] + step < ends[other]:
            this += 1
        else:
            other += 1
    for run in range(len(parents)):
        parents[run] = parents[parents[run]]
