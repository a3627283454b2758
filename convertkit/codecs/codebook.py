"""Tables of up to 256 numbers, chosen for the bytes of their indices as well as for the error."""

from itertools import pairwise
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from convertkit.runtime import NARROW_ROWS, map_blocks
from convertkit.runtime.kernels import FLOAT, kernel, reads, writes

__all__ = ["ENTRIES", "Rounder", "distinct", "fit_codebook"]

Scalar = TypeVar("Scalar", bound=np.generic)

ENTRIES = 256
_STRAY_ENTRIES = 16
"""This many entries are kept for strays: values that lie far from the bulk of the others."""
_BINS = 256
_CELLS = 8192
_FINEST = 1e-7


def fit_codebook(
    values: NDArray[np.float32],
    sample: NDArray[np.float32],
    steps: NDArray[np.float32] | float,
    floor: float = -np.inf,
) -> NDArray[np.float32]:
    """Ascending entries for `values` (N, C), which are finite once raised to `floor`.

    `sample` is a random sample of them, and `steps` the spacing that each value of the sample asks
    for. Even spacing, rather than k-means, is what costs the fewest bits once the indices are
    entropy coded. A few wild values get entries of their own and leave the spacing alone.
    """
    precision = np.broadcast_to(np.maximum(steps, _FINEST) ** -2.0, sample.shape).ravel()
    sample = sample.ravel()
    low, high = _bulk(sample)
    inside = (sample >= low) & (sample <= high)
    entries, bin_means = _spread(sample[inside].astype(np.float64), precision[inside])
    # Values that were quantised before are kept exactly, unless far coarser ones were asked for.
    if len(known := distinct(sample)) <= min(ENTRIES, 2 * len(entries)):
        entries = known.astype(np.float64)
    elif np.ndim(steps):
        entries = _centered(entries, sample[inside], precision[inside])

    def strays_in(rows: slice) -> NDArray[np.float32]:
        block = np.asarray(values[rows], np.float32)
        found = np.empty(block.size, np.float32)
        found = distinct(found[: _outside(block, floor, low, high, found)])
        return found[np.linspace(0, len(found) - 1, min(len(found), ENTRIES), dtype=np.intp)]

    rows_at_once = max(3 * NARROW_ROWS // values[:1].size, 1)
    strays = np.concatenate([bin_means, *map_blocks(strays_in, len(values), size=rows_at_once)])
    typical_step = float(np.sort(precision)[len(precision) // 2]) ** -0.5
    return distinct(_with_strays(entries, strays, low, high, typical_step).astype(np.float32))


def distinct(values: NDArray[Scalar]) -> NDArray[Scalar]:
    """As `np.unique`, which is slow to import, and several times slower on integers."""
    ranked = np.sort(values, axis=None)
    return ranked.compress(np.append(True, ranked[1:] != ranked[:-1])[: len(ranked)])


class Rounder:
    """Finds the nearest entry of a codebook, among entries that lie about `step` apart."""

    def __init__(self, codebook: NDArray[np.float32], step: float = 0) -> None:
        self.codebook, self.step = codebook, step
        entries, used = codebook.tolist(), [0]
        for index, (entry, following) in enumerate(pairwise([*entries[1:], np.inf]), 1):
            if (entry + following) / 2 - entries[used[-1]] > step:
                used.append(index)
        self._used = np.array(used, np.int16)
        halves = codebook[used] / 2
        self._borders = halves[:-1] + halves[1:]
        # A binary search is slow, so a table answers for every cell that has no border near it.
        inner = halves[len(used) // 16 : len(used) - len(used) // 16] * 2.0
        self._low = inner[0]
        self._density = np.float32(_CELLS / max(float(inner[-1]) - float(inner[0]), _FINEST))
        cells = self._cells(self._borders)
        self._table = self._used[np.searchsorted(cells, np.arange(_CELLS))]
        self._table[cells] = -1

    def _cells(self, values: NDArray[np.floating]) -> NDArray[np.intp]:
        with np.errstate(over="ignore"):
            places = (values - self._low) * self._density
        return np.asarray(np.clip(places, 0, _CELLS - 1, out=places), np.intp)

    def indices(self, values: NDArray[np.float32]) -> NDArray[np.uint8]:
        flat = values.reshape(-1)
        found = self._table.take(self._cells(flat))
        unsure = np.flatnonzero(found < 0)
        found[unsure] = self._used[np.searchsorted(self._borders, flat[unsure])]
        return found.astype(np.uint8).reshape(values.shape)


@kernel(reads("f4", 2, strided=True), FLOAT, FLOAT, FLOAT, writes("f4", 1))
def _outside(
    values: NDArray[np.float32], floor: float, low: float, high: float, found: NDArray[np.float32]
) -> int:
    count = 0
    for row in range(len(values)):
        for column in range(values.shape[1]):
            value = max(values[row, column], floor)
            if value < low or value > high:
                found[count], count = value, count + 1
    return count


def _bulk(sample: NDArray[np.float32]) -> tuple[float, float]:
    """The range of the values that are neither very rare nor far from the rest."""
    ranked = np.sort(sample).astype(np.float64)
    rare, few = len(ranked) // 20_000, len(ranked) // 25
    reach = 4 * (ranked[-1 - few] - ranked[few])
    ranked = ranked[(ranked >= ranked[few] - reach) & (ranked <= ranked[-1 - few] + reach)]
    return float(ranked[rare]), float(ranked[-1 - rare])


def _spread(
    values: NDArray[np.float64], precision: NDArray[np.floating]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Entries across the values, and the mean of each bin that has any."""
    low, high = values.min(), values.max()
    if low == high:
        return values[:1], values[:1]
    width = (high - low) / _BINS
    bins = np.minimum(((values - low) / width).astype(np.intp), _BINS - 1)
    counts = np.bincount(bins, minlength=_BINS)
    mass = np.bincount(bins, precision, _BINS)
    wanted = width * np.sqrt(mass / np.maximum(counts, 1))
    # If entries run short, the error is least when bins share them by the cube root of their mass.
    share = np.cbrt(mass / mass.mean() + 0.003 * (counts > 0))
    allowed = np.minimum(wanted, np.geomspace(0.01, 1000, 400)[:, None] * share)
    allowed = allowed[allowed.sum(1) <= ENTRIES - _STRAY_ENTRIES - 2][-1]
    before = np.append(0, np.cumsum(allowed))
    entries = np.interp(np.arange(int(before[-1]) + 2), before, np.linspace(low, high, _BINS + 1))
    decimals = int(np.ceil(np.log10(100 * allowed.max() / width)))
    occupied = counts > 0
    return entries.round(decimals), np.bincount(bins, values, _BINS)[occupied] / counts[occupied]


def _centered(
    entries: NDArray[np.float64], values: NDArray[np.float32], precision: NDArray[np.floating]
) -> NDArray[np.float64]:
    """Move each entry to the weighted mean of its values, so a dominant value becomes exact."""
    stored = distinct(entries.astype(np.float32))
    nearest = Rounder(stored).indices(values)
    mass = np.bincount(nearest, precision, len(stored))
    pull = np.bincount(nearest, precision * (values - stored[nearest]), len(stored))
    return np.asarray(stored + pull / np.where(mass > 0, mass, 1))


def _with_strays(
    entries: NDArray[np.float64], strays: NDArray[np.float64], low: float, high: float, step: float
) -> NDArray[np.float64]:
    """Give spare entries to the strays with the largest errors; for far ones, relative errors."""
    middle, reach = (low + high) / 2, max(high - low, step)

    def squeezed(values: NDArray[np.float64]) -> NDArray[np.float64]:
        return reach * np.arcsinh((values - middle) / reach)

    places, taken = squeezed(strays), squeezed(entries)
    after = np.searchsorted(taken, places)
    below, above = taken[np.maximum(after - 1, 0)], taken[np.minimum(after, len(taken) - 1)]
    errors = np.minimum(np.abs(places - below), np.abs(places - above))
    # Within the bulk, entries were spaced unevenly on purpose, so a small error earns no entry.
    errors[(strays > low) & (strays < high) & (errors < 3 * step)] = 0
    added: list[float] = []
    while len(entries) + len(added) < ENTRIES and errors.max() > step:
        worst = errors.argmax()
        added.append(strays[worst])
        errors = np.minimum(errors, np.abs(places - places[worst]))
    return np.append(entries, added)
