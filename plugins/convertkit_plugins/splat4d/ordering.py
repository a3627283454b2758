"""The order of the splats in the file."""

import numpy as np
from numpy.typing import NDArray

from convertkit.maths import bounds, hilbert_keys
from convertkit.runtime import allocate, map_blocks
from convertkit_plugins.splat4d.layout import ATTRIBUTES, Attribute, Floats, Rows

_TOP_CODE = 65_535
_MOST_GROUPS = 256


def group_masks(static: dict[Attribute, NDArray[np.bool_]]) -> NDArray[np.uint8]:
    """For each splat, a bit for each attribute that is dynamic in it."""
    bits = [(~flags).view(np.uint8) << attribute.id for attribute, flags in static.items()]
    return np.asarray(np.bitwise_or.reduce(bits))


def curve_keys(positions: Floats) -> NDArray[np.uint64]:
    """Each splat's place on a Hilbert curve."""
    low, high = bounds(positions)
    density = _TOP_CODE / (float((high - low).max()) or 1)
    keys = allocate(len(positions), np.uint64)

    def make_keys(rows: slice) -> None:
        codes = ((positions[rows] - low) * density).T.astype(np.uint16, order="C")
        keys[rows] = hilbert_keys(codes)

    map_blocks(make_keys, len(positions))
    return keys


def compact_order(masks: NDArray[np.uint8], keys: NDArray[np.uint64]) -> Rows:
    """By group, with the wholly static splats first, and then by `keys`, which are used up."""
    keys |= masks.astype(np.uint64) << 56
    # A stable sort takes several times as long as this one and the ties together.
    order = np.argsort(keys)
    keys = keys[order]
    repeats = keys[1:] == keys[:-1]
    tied = np.flatnonzero(np.append(repeats, False) | np.append(False, repeats))
    order[tied] = order[tied][np.lexsort((order[tied], keys[tied]))]
    return order


def dynamic_rows(masks: NDArray[np.uint8]) -> dict[Attribute, Rows]:
    """For each attribute that is dynamic in any splat, those splats."""
    rows = {each: np.flatnonzero(masks & 1 << each.id != 0) for each in ATTRIBUTES}
    return {each: found for each, found in rows.items() if len(found)}


def groups(masks: NDArray[np.uint8]) -> list[dict[str, int]]:
    """The runs of splats with one mask. No decoder needs them, so a long list is left out."""
    starts = np.flatnonzero(np.diff(masks, prepend=-1))
    if len(starts) > _MOST_GROUPS:
        return []
    counts = np.diff(starts, append=len(masks)).tolist()
    return [
        {"mask": mask, "count": count}
        for mask, count in zip(masks[starts].tolist(), counts, strict=True)
    ]
