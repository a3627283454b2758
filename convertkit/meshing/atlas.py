"""Cuts a surface into flat charts, and packs them into a square.

A chart is a joined set of triangles that all face along one of the six axes, seen along that axis.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from convertkit.errors import UnsupportedError
from convertkit.meshing.texels import MARGIN
from convertkit.model.surface import Surface
from convertkit.model.surface.data import unit

_AXES = np.vstack([np.eye(3), -np.eye(3)])
_STEEPEST = 0.3
"""The least cosine between a triangle's normal and the axis of its chart."""
_SMOOTHINGS = 4
_CHARTS_ACROSS = 12
"""Charts are cut along a grid this fine, since large ragged ones pack badly."""
_SIDES = (256, 512, 1024, 2048, 4096, 8192)
_USUAL_SIDE = 4096


class Charts(NamedTuple):
    numbers: NDArray[np.intp]
    """(T,): each triangle's chart, counted from 0."""
    flat: NDArray[np.float64]
    """(T, 3, 2): the corners of each triangle on its chart's plane."""

    def setting_apart(self, chosen: NDArray[np.bool_]) -> "Charts":
        """With each chosen triangle in a chart of its own."""
        numbers = np.where(chosen, -1 - np.arange(len(chosen)), self.numbers)
        return Charts(np.unique(numbers, return_inverse=True)[1], self.flat)


def charts_of(surface: Surface) -> Charts:
    areas, count = surface.area_vectors(), len(surface)
    first, second = _neighbours(surface.triangles)
    links = _graph(np.append(first, second), np.append(second, first), count)
    trend = areas
    for _ in range(_SMOOTHINGS):  # Bumps would otherwise break a wall into many charts.
        trend = trend + links @ trend
    axes = np.where(unit(areas) @ _AXES.T > _STEEPEST, unit(trend) @ _AXES.T, -2).argmax(1)
    corners = surface.vertices[surface.triangles].astype(np.float64)
    cell = float(np.ptp(surface.vertices, axis=0).max()) / _CHARTS_ACROSS or 1
    labels = np.column_stack([axes, corners.mean(1) // cell])
    alike = (labels[first] == labels[second]).all(1)
    numbers = connected_components(_graph(first[alike], second[alike], count), directed=False)[1]
    across = (axes[:, None, None] + [1, 2]) % 3
    return Charts(numbers, np.take_along_axis(corners, across, 2))


def _neighbours(triangles: NDArray[np.int32]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The pairs of triangles that share an edge."""
    starts, ends = triangles.astype(np.int64), np.roll(triangles, -1, 1).astype(np.int64)
    edges = (np.minimum(starts, ends) << 32 | np.maximum(starts, ends)).ravel()
    order = np.argsort(edges, kind="stable")
    shared = np.flatnonzero(np.diff(edges[order]) == 0)
    return order[shared] // 3, order[shared + 1] // 3


def _graph(first: NDArray[Any], second: NDArray[Any], count: int) -> Any:
    return csr_array((np.ones(len(first)), (first, second)), (count, count))


def packed(charts: Charts, texel: float) -> tuple[NDArray[np.float64], int]:
    """Each triangle's corners (T, 3, 2) in texels, and the side of the square that holds them.

    Texels are about `texel` long, or longer if the square would pass the size that all GPUs take.
    """
    numbers, flat = charts
    low, high = (np.full((numbers.max() + 1, 2), sign * np.inf) for sign in (1, -1))
    np.minimum.at(low, numbers, flat.min(1))
    np.maximum.at(high, numbers, flat.max(1))
    # Charts that lie on their long sides waste less of a shelf.
    upright = np.diff(high - low)[:, 0] > 0
    spans, flat = np.sort(high - low)[:, ::-1], flat - low[numbers, None]
    flat = np.where(upright[numbers, None, None], flat[..., ::-1], flat)

    def boxes(texel: float) -> NDArray[np.int64]:
        return np.asarray(np.ceil(spans / texel + 2 * MARGIN), np.int64)

    wanted = min(math.sqrt(boxes(texel).prod(1).sum()), _USUAL_SIDE)
    least = 1.5 * (2 * MARGIN + 1) * math.sqrt(len(spans))
    if not (side := next((each for each in _SIDES if each >= max(wanted, least)), 0)):
        raise UnsupportedError("the surface is too ragged for one texture; lower --mesh-triangles")
    while (places := _on_shelves(boxes(texel), side)) is None:
        texel *= 1.05
    return flat / texel + (places + MARGIN)[numbers, None], side


def _on_shelves(boxes: NDArray[np.int64], side: int) -> NDArray[np.int64] | None:
    """The corner of each box (N, 2) when they are set in rows, tallest first, if they all fit."""
    order = np.argsort(-boxes[:, 1], kind="stable")
    edges, places = np.cumsum(np.append(0, boxes[order, 0])), np.empty_like(boxes)
    first = top = 0
    while first < len(order):
        stop = int(np.searchsorted(edges, edges[first] + side, "right")) - 1
        places[order[first:stop], 0] = edges[first:stop] - edges[first]
        places[order[first:stop], 1] = top
        top += boxes[order[first], 1]
        if stop == first or top > side:
            return None
        first = stop
    return places
