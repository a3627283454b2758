"""Joins neighbouring slices of one cloud without a copy."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from convertkit.model.cloud.data import GaussianCloud


def adjoined(clouds: Sequence[GaussianCloud]) -> GaussianCloud | None:
    """One view of them all, if there are several and each starts where the one before ends."""
    # A cloud that is decoded on demand has no arrays to compare.
    are_plain = all(type(cloud) is GaussianCloud for cloud in clouds)
    if len(clouds) < 2 or not are_plain or not all(_follows(*pair) for pair in pairwise(clouds)):
        return None
    first, count = clouds[0], sum(map(len, clouds))

    def lengthened(arrays: Mapping[str, NDArray[Any]]) -> dict[str, Any]:
        return {
            name: as_strided(each, (count, *each.shape[1:]), each.strides, writeable=False)
            for name, each in arrays.items()
        }

    return first.replace(**lengthened(_fields(first)), extras=lengthened(first.extras))


def _fields(cloud: GaussianCloud) -> dict[str, NDArray[Any]]:
    return {name: each for name, each in vars(cloud).items() if isinstance(each, np.ndarray)}


def _follows(before: GaussianCloud, after: GaussianCloud) -> bool:
    """Whether they are alike, and each array of `after` goes on where that of `before` ends."""

    def continues(one: NDArray[Any], other: NDArray[Any]) -> bool:
        layouts = [(each.dtype, each.shape[1:], each.strides) for each in (one, other)]
        is_next = other.ctypes.data == one.ctypes.data + len(one) * one.strides[0]
        has_width = 0 not in one.shape[1:]
        return layouts[0] == layouts[1] and (not has_width or (one.base is other.base and is_next))

    pairs = [(_fields(before), _fields(after)), (before.extras, after.extras)]
    return (
        before.space is after.space
        and (before.render_mode, before.comments) == (after.render_mode, after.comments)
        and all(ones.keys() == others.keys() for ones, others in pairs)
        and all(continues(ones[name], others[name]) for ones, others in pairs for name in ones)
    )
