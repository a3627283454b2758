"""Orders a tree's nodes so that a view needs few chunks: coarse first, neighbours together."""

from typing import NamedTuple

import numpy as np

from convertkit.maths import morton_order
from convertkit_plugins.rad.encodings import Array
from convertkit_plugins.rad.schema import CHUNK_SPLATS
from convertkit_plugins.rad.tree import Tree

_TIER_GROWTH = 4


class Layout(NamedTuple):
    nodes: Array
    """The node in each row of the file."""
    child_starts: Array
    """By node: the row of its first child."""
    child_counts: Array


def lay_out(tree: Tree) -> Layout:
    """The children of the largest nodes fill the first chunk, which is all that a far view needs.

    The rest form tiers of ever smaller nodes. Each is in a spatial order, so that its chunks are
    regions of the scene.
    """
    root = tree.count - 1
    parents = tree.parents[:root]
    counts = np.bincount(parents, minlength=tree.count)
    inner = np.flatnonzero(counts)
    inner = inner[np.lexsort((-tree.sizes[inner], inner != root))]
    ends = 1 + counts[inner].cumsum()
    start, rows = 0, CHUNK_SPLATS
    while start < len(inner):
        stop = int(ends.searchsorted(rows, "right"))
        tier = inner[start:stop]
        tier[:] = tier[morton_order(tree.centers[tier])]
        start, rows = stop, rows * _TIER_GROWTH
    starts = np.zeros(tree.count, np.int64)
    starts[inner] = 1 + counts[inner].cumsum() - counts[inner]
    return Layout(np.append(root, starts[parents].argsort(kind="stable")), starts, counts)
