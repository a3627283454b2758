"""Finds the point of the surface that each texel of its texture shows."""

import numpy as np
from numpy.typing import NDArray

from convertkit.runtime.kernels import INT, inline, kernel, reads, writes

MARGIN = 1.5
"""Texels round each chart, which a viewer's filter reads too."""

_WELL_INSIDE = 0.01


def texels_of(
    corners: NDArray[np.float64], side: int
) -> tuple[NDArray[np.int32], NDArray[np.float32], NDArray[np.uint8]]:
    """For each texel, the nearest triangle or −1, and its first two barycentric coordinates there;
    and for each triangle, whether another one covers some of it."""
    owners, shares = np.full(side * side, -1, np.int32), np.zeros((side * side, 2), np.float32)
    gaps, hidden = np.full(side * side, MARGIN**2, np.float32), np.zeros(len(corners), np.uint8)
    _draw(np.ascontiguousarray(corners).reshape(-1, 6), side, owners, shares, gaps, hidden)
    return owners, shares, hidden


@inline
def _on_edge(x: float, y: float, dx: float, dy: float) -> tuple[float, float]:
    """The squared distance from (x, y) to the edge from 0 to (dx, dy), and the share along it."""
    share = min(max((x * dx + y * dy) / (dx * dx + dy * dy + 1e-30), 0.0), 1.0)
    return (x - share * dx) ** 2 + (y - share * dy) ** 2, share


@kernel(reads("f8", 2), INT, writes("i4", 1), writes("f4", 2), writes("f4", 1), writes("u1", 1))
def _draw(
    corners: NDArray[np.float64],
    side: int,
    owners: NDArray[np.int32],
    shares: NDArray[np.float32],
    gaps: NDArray[np.float32],
    hidden: NDArray[np.uint8],
) -> None:
    for triangle in range(len(corners)):
        # The corners are a, b and c, and all else is measured from c.
        cx, cy = corners[triangle, 4], corners[triangle, 5]
        ax, ay = corners[triangle, 0] - cx, corners[triangle, 1] - cy
        bx, by = corners[triangle, 2] - cx, corners[triangle, 3] - cy
        twice = ax * by - ay * bx
        left, right = int(cx + min(ax, bx, 0.0) - MARGIN), int(cx + max(ax, bx, 0.0) + MARGIN)
        top, bottom = int(cy + min(ay, by, 0.0) - MARGIN), int(cy + max(ay, by, 0.0) + MARGIN)
        for row in range(max(top, 0), min(bottom + 1, side)):
            for column in range(max(left, 0), min(right + 1, side)):
                x, y, texel = column + 0.5 - cx, row + 0.5 - cy, row * side + column
                a = b = -1.0
                if twice != 0:
                    a, b = (x * by - y * bx) / twice, (y * ax - x * ay) / twice
                gap = 0.0
                if min(a, b, 1 - a - b) < 0:
                    (gap, a), b = _on_edge(x, y, ax, ay), 0.0
                    other, share = _on_edge(x, y, bx, by)
                    if other < gap:
                        gap, a, b = other, 0.0, share
                    other, share = _on_edge(x - ax, y - ay, bx - ax, by - ay)
                    if other < gap:
                        gap, a, b = other, 1 - share, share
                elif gaps[texel] == 0 and min(a, b, 1 - a - b) > _WELL_INSIDE:
                    hidden[triangle] = 1
                if gap < gaps[texel]:
                    gaps[texel], owners[texel] = gap, triangle
                    shares[texel, 0], shares[texel, 1] = a, b
