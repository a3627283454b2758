"""The order of the splats in the file, which decides how well their positions compress."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from convertkit import GaussianCloud
from convertkit.codecs.codebook import distinct
from convertkit.maths import hilbert_keys
from convertkit.runtime import NARROW_ROWS, allocate, map_blocks, thread_map
from convertkit_plugins.sog.repeats import row_hashes
from convertkit_plugins.sog.texels import Texels

Keys: TypeAlias = NDArray[np.uint64]
Order: TypeAlias = NDArray[np.intp]

_CURVE_BITS, _TIER_BITS = 45, 1
_SAMPLE = 1 << 14
_SORTED_AT_ONCE = 1 << 19


def sort_keys(codes: NDArray[np.uint16], tiers: NDArray[np.uint8]) -> Keys:
    """By tier, and then along a Hilbert curve through the (3, N) position codes."""
    keys = hilbert_keys(codes) | tiers.astype(np.uint64) << _CURVE_BITS
    return np.asarray(keys << 64 - _CURVE_BITS - _TIER_BITS)


def by_tier(codes: NDArray[np.uint16], tiers: NDArray[np.uint8]) -> Order:
    """As the order of `sort_keys`, for any number of tiers."""
    return np.lexsort((hilbert_keys(codes), tiers.astype(np.uint64)))


def sorted_order(keys: Keys, runs: Sequence[int]) -> Order:
    """Each run of splats in the order of its keys."""
    order = allocate(len(keys), np.uint64)

    def sort_run(span: tuple[int, int]) -> None:
        first, end = span
        run, mask = order[first:end], np.uint64((1 << (end - first).bit_length()) - 1)

        # With each row's number in the low bits of its key, a sort does a slower argsort's job.
        def number(rows: slice) -> None:
            numbers = np.arange(rows.start, rows.stop, dtype=np.uint64)
            run[rows] = keys[first:end][rows] & ~mask | numbers

        def sort(part: Keys) -> None:
            if len(part) > _SORTED_AT_ONCE:
                part.partition(half := len(part) // 2)
                list(thread_map(sort, [part[:half], part[half:]]))
            else:
                part.sort()
                part &= mask
                part += np.uint64(first)

        map_blocks(number, len(run), size=NARROW_ROWS)
        sort(run)

    list(thread_map(sort_run, list(pairwise(accumulate(runs, initial=0)))))
    return order.view(np.intp)


def gap_bits(order: Order, low: Texels, high: Texels) -> float:
    """About the bits that each axis of a position costs, given the splat before it."""
    places = np.arange(1, len(order), len(order) // _SAMPLE + 1)
    before, after = (
        low[rows, :3] + 256.0 * high[rows, :3] for rows in (order[places - 1], order[places])
    )
    return float(np.log2(1 + np.abs(after - before).sum(1)).sum() / max(len(places), 1))


def find_copies(cloud: GaussianCloud) -> tuple[Order, Order] | None:
    """For a scene of repeated objects: each splat's original, and which copy of it this is.

    Splats are copies if their size, colour and opacity are exactly alike, wherever they stand.
    """
    rows = np.random.default_rng(0).choice(len(cloud), min(len(cloud), _SAMPLE), replace=False)
    looks = cloud.log_scales, cloud.sh_dc, cloud.opacity_logits
    repeats = len(rows) - len(distinct(row_hashes(*(array[rows] for array in looks))))
    # Were there two copies of everything, the sample would hold twice this many repeats.
    if repeats <= len(rows) ** 2 / len(cloud) / 4:
        return None
    hashes = row_hashes(*looks)
    by_hash = np.argsort(hashes, kind="stable")
    is_first = np.append(True, np.diff(hashes[by_hash]) != 0)
    starts = np.maximum.accumulate(np.where(is_first, np.arange(len(cloud)), 0))
    originals, numbers = np.empty_like(by_hash), np.empty_like(by_hash)
    originals[by_hash], numbers[by_hash] = by_hash[starts], np.arange(len(cloud)) - starts
    # A scene in a few flat colours has many repeats too, but no objects that recur.
    return (originals, numbers) if 16 * numbers.max() < len(cloud) else None


def copy_by_copy(keys: Keys, originals: Order, numbers: Order) -> Order:
    """Every copy in the order of its original, so that all but the positions repeat exactly."""
    return np.lexsort([originals, keys[originals], numbers])
