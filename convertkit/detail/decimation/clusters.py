"""Groups of splats that are to become one, and the joining of two groups.

A *cluster* is 24 float32 values. All but the weight are means over its splats, by weight.
A *single* is one splat in the same layout, with its opacity for a weight, and without its blur.
"""

import numpy as np
from numpy.typing import NDArray

from convertkit.runtime.kernels import subroutine
from convertkit.runtime.lanes import WIDTH, load, prefetch, store

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]

CENTER = 0
COVARIANCE = 3
"""xx, xy, xz, yy, yz and zz, with `BLUR` added to the diagonal."""
COLOR = 9
"""Red, green and blue, then the rest of `tints`."""
WEIGHT = 20
"""The sum of optical depth × area × visibility."""
VISIBILITY = 21
"""The share of a splat that is not hidden behind others, over its remoteness."""
CONTRAST = 22
"""The squared difference in colour between a splat and what lies behind it."""
BLUR = 23
"""The variance by which a pixel widens a splat."""

VALUES = 24

DROPPED = -1
# A cluster takes in several lighter ones in one round only while that hardly changes it.
_MOST_GAIN = np.float32(0.25)
_TAKEN = np.float32(3e38)
"""As a gain, it marks a cluster that has gone into another."""


@subroutine
def _absorb(clusters: Floats, host: int, guest: int) -> None:
    """Match the first and second moments of the two."""
    weight = clusters[host, WEIGHT] + clusters[guest, WEIGHT]
    q = clusters[guest, WEIGHT] / weight
    p = np.float32(1) - q
    x = clusters[guest, CENTER] - clusters[host, CENTER]
    y = clusters[guest, CENTER + 1] - clusters[host, CENTER + 1]
    z = clusters[guest, CENTER + 2] - clusters[host, CENTER + 2]
    at, other, rest = VALUES * host, VALUES * guest, VALUES - WIDTH
    head, tail = load(clusters, at), load(clusters, at + rest)
    store(clusters, at + rest, tail + q * (load(clusters, other + rest) - tail))
    store(clusters, at, head + q * (load(clusters, other) - head))
    for value, spread in enumerate((x * x, x * y, x * z, y * y, y * z, z * z)):
        clusters[host, COVARIANCE + value] += p * q * spread
    clusters[host, WEIGHT] = weight


@subroutine
def join(
    keys: Integers,
    members: Integers,
    offsets: Floats,
    quota: int,
    weights: Floats,
    clusters: Floats,
    hosts: NDArray[np.int32],
) -> None:
    """Carry out up to `quota` of the proposed merges, in the order of `keys`.

    A key's low half is a place in `members`, whose partner is `offsets[place]` places on; an
    offset of 0 proposes to drop it. The lighter of the two gets the other as its entry in `hosts`.
    `weights` are those of the members.
    """
    gained, pairs = np.zeros(len(members), np.float32), np.empty((quota + 1, 2), np.int64)
    count = 0
    # Which merges go ahead cannot be predicted, so they are first listed without a branch.
    for key in keys:
        one = np.uint64(key & 0xFFFF_FFFF)
        other = np.uint64(np.int64(one) + np.int64(offsets[one]))
        swap = np.uint64(weights[one] > weights[other]) * (one ^ other)
        guest, host = one ^ swap, other ^ swap
        free = not ((gained[guest] > 0) | (gained[host] > _MOST_GAIN * weights[host]))
        pairs[count, 0], pairs[count, 1] = guest, host
        gain = np.float32(free) * weights[guest]
        gained[host] += gain
        weights[host] += gain
        gained[guest] += np.float32(free) * _TAKEN
        count += free
        if count == quota:
            break
    for pair in range(count):
        for side in range(2):
            pairs[pair, side] = members[np.uint64(pairs[pair, side])]
    for pair in range(count):
        for side in range(2):
            ahead = VALUES * pairs[min(pair + 8, count - 1), side]
            prefetch(clusters, ahead)
            prefetch(clusters, ahead + VALUES - 1)
        lighter, heavier = pairs[pair, 0], pairs[pair, 1]
        hosts[lighter] = DROPPED
        if heavier != lighter:
            hosts[lighter] = heavier
            _absorb(clusters, heavier, lighter)


@subroutine
def keep_unmerged(hosts: NDArray[np.int32], members: Integers) -> int:
    """Move the members that are still their own hosts to the front, and count them."""
    count = 0
    for member in members:
        members[np.uint64(count)] = member
        count += hosts[np.uint64(member)] == member
    return count


@subroutine
def follow_hosts(hosts: NDArray[np.int32]) -> None:
    """Replace each splat's host with the cluster that it ended in, or with `DROPPED`."""
    for i in range(len(hosts)):
        last = hosts[i]
        while last != DROPPED and hosts[last] != last:
            last = hosts[last]
        hosts[i] = last
