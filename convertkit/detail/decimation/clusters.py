"""Groups of splats that are to become one, and the joining of two groups.

A *cluster* is 24 float32 values. All but the weight are means over its splats, by weight.
"""

import numpy as np
from numpy.typing import NDArray

from convertkit.runtime.kernels import INT, inline, kernel, reads, writes
from convertkit.runtime.lanes import WIDTH, if_above, load, prefetch, store

Floats = NDArray[np.float32]
Places = NDArray[np.uint32]

CENTER = 0
COVARIANCE = 3
"""xx, xy, xz, yy, yz and zz, with `BLUR` added to the diagonal."""
COLOR = 9
"""Red, green and blue, then the main principal components of the higher harmonics."""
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


@inline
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


@kernel(
    reads("i8", 1),
    reads("i8", 1),
    reads("f4", 1),
    INT,
    writes("f4", 1),
    writes("f4", 2),
    writes("i4", 1),
)
def join(
    keys: NDArray[np.int64],
    members: NDArray[np.int64],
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


@kernel(reads("i4", 1), writes("i8", 1))
def keep_unmerged(hosts: NDArray[np.int32], members: NDArray[np.int64]) -> int:
    """Move the members that are still their own hosts to the front, and count them."""
    count = 0
    for member in members:
        members[np.uint64(count)] = member
        count += hosts[np.uint64(member)] == member
    return count


@kernel(writes("i4", 1))
def follow_hosts(hosts: NDArray[np.int32]) -> None:
    """Replace each splat's host with the cluster that it ended in, or with `DROPPED`."""
    for i in range(len(hosts)):
        last = hosts[i]
        while last != DROPPED and hosts[last] != last:
            last = hosts[last]
        hosts[i] = last


@kernel(reads("i4", 1), reads("f4", 1), writes("u4", 1), writes("u4", 1), writes("f4", 1))
def list_parts(
    labels: NDArray[np.int32], weights: Floats, starts: Places, rows: Places, shares: Floats
) -> None:
    """List the `rows` of the splats by label, each with its share of the label's weight.

    Those of label i are at the places from `starts[i]` to `starts[i + 1]`. It starts as zeros.
    """
    # The dropped ones are counted too, and go last, so that no branch is needed.
    last = np.uint32(len(starts) - 1)
    sums = np.zeros(len(starts), np.float32)
    for row, label in enumerate(labels):
        starts[min(np.uint32(label), last)] += 1
        sums[min(np.uint32(label), last)] += weights[row]
    for place in range(1, len(starts)):
        starts[place] += starts[place - 1]
    for row in range(len(labels) - 1, -1, -1):
        own = min(np.uint32(labels[row]), last)
        starts[own] -= 1
        rows[starts[own]], shares[starts[own]] = row, weights[row] / sums[own]


@kernel(reads("f4", 2), reads("u4", 1), reads("u4", 1), reads("f4", 1), writes("f4", 2), wide=True)
def add_shares(values: Floats, starts: Places, rows: Places, shares: Floats, sums: Floats) -> None:
    """Fill `sums` with the means of `values` over the parts that `list_parts` gave."""
    width, end = values.shape[1], np.int64(starts[len(sums)])
    label = -1
    for place in range(end):
        # A label's first part replaces what `sums` held, which needs no branch on their number.
        is_first = place == starts[np.uint64(label + 1)]
        label += is_first
        row, share = np.int64(rows[place]), shares[place]
        if width < WIDTH:
            for column in range(width):
                so_far = np.float32(0) if is_first else sums[np.uint64(label), column]
                sums[np.uint64(label), column] = so_far + share * values[np.uint64(row), column]
            continue
        ahead, at, source = (
            width * np.int64(rows[min(place + 12, int(end) - 1)]),
            width * label,
            width * row,
        )
        tail = if_above(np.float32(is_first), 0, 0, load(sums, at + width - WIDTH))
        for column in range(0, width - WIDTH, WIDTH):
            prefetch(values, ahead + column)
            so_far = if_above(np.float32(is_first), 0, 0, load(sums, at + column))
            store(sums, at + column, so_far + share * load(values, source + column))
        prefetch(values, ahead + width - 1)
        store(sums, at + width - WIDTH, tail + share * load(values, source + width - WIDTH))
