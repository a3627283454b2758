"""Merges neighbouring splats, the cheapest pairs first, until few enough are left."""

from functools import cache
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from convertkit.detail.decimation.clusters import BLUR, CONTRAST, VALUES, VISIBILITY, WEIGHT, Floats
from convertkit.detail.decimation.matter import TABLES, fill_singles
from convertkit.detail.decimation.parts import add_shares
from convertkit.detail.decimation.rounds import merge_singles
from convertkit.detail.decimation.stage import Stage, remoteness
from convertkit.detail.decimation.survey import Seen
from convertkit.detail.decimation.tints import tint_basis, tints
from convertkit.maths import quaternions
from convertkit.model.cloud import GaussianCloud

# The constants here and in `pairing` were tuned on the scenes of docs/benchmarks/edits.md.
_BLUR = 0.06
"""The variance that a screen adds to each splat, in squared spacings."""
_MOVING = 0.006
"""The cost of moving a centre by one spacing, which changes the order of drawing."""


class Merged(NamedTuple):
    cloud: GaussianCloud
    labels: NDArray[np.int32]
    """For each original splat, the row of `cloud` that stands for it, or `DROPPED`."""
    error: float
    """The size of the detail that was lost, in the scene's units.

    Of the original splats, counted by how much they show, 95% differ by no more than this, in
    place and size together, from the splat that now stands for them. A dropped splat differs by
    its own diameter.
    """


class Showing(NamedTuple):
    """For each splat, the values that `clusters` defines under these names."""

    visibility: Floats
    contrast: Floats
    blur: Floats


class Merger:
    """Splats that can be merged again and again. What is seen of them is handed down each time."""

    def __init__(
        self, cloud: GaussianCloud, bodies: Floats, stage: Stage, showing: Showing, basis: Floats
    ) -> None:
        """`basis` is that of `tints`."""
        self.cloud, self._stage = cloud, stage
        self._singles = singles = np.empty((len(cloud), VALUES), np.float32)
        fill_singles(bodies, tints(cloud, basis), singles)
        singles[:, VISIBILITY], singles[:, CONTRAST], singles[:, BLUR] = showing

    @classmethod
    def on_stage(
        cls, cloud: GaussianCloud, bodies: Floats, stage: Stage, seen: Seen, basis: Floats
    ) -> Self:
        """For `to_detail`, of a scene that is seen from farther the more remote a part is."""
        return cls(cloud, bodies, stage, Showing(*seen, np.square(remoteness(bodies))), basis)

    @property
    def seen(self) -> Seen:
        return Seen(self._singles[:, VISIBILITY].copy(), self._singles[:, CONTRAST].copy())

    def to_detail(self, count: int, spacing: float, haste: bool = False) -> Merged:
        """Keep detail of the size `spacing`. `haste` saves a round, at a small cost in quality."""
        blur = _BLUR * spacing**2
        return self.to_count(count, blur, _MOVING * count * blur, haste)

    def to_count(
        self, count: int, blur: float = 1, moving: float = 0, haste: bool = False
    ) -> Merged:
        """`blur` multiplies that of each splat. `moving` is as for `find_partners`."""
        cloud, stage, fewer = self.cloud, self._stage, np.empty((count, VALUES), np.float32)
        labels, survivors = np.empty(len(cloud), np.int32), np.empty(count, np.int64)
        starts, rows = np.zeros(count + 1, np.uint32), np.empty(len(cloud), np.uint32)
        shares = np.empty(len(cloud), np.float32)
        settings = blur, moving, stage.most_opacity, haste, TABLES, _turns()
        error = merge_singles(
            self._singles, *settings, labels, survivors, starts, rows, shares, fewer
        )

        def means(values: Floats) -> Floats:
            flat = np.ascontiguousarray(values).reshape(len(values), -1)
            found = np.empty((count, flat.shape[1]), np.float32)
            add_shares(flat, starts, rows, shares, found)
            return found.reshape(count, *values.shape[1:])

        grown = np.flatnonzero(starts[1:] - starts[:-1] > 1)
        self._singles = fewer
        self.cloud = cloud.replace(
            **stage.reshaped(cloud, survivors, grown, fewer, fewer[:, WEIGHT]),
            sh_dc=means(cloud.sh_dc),
            sh_rest=means(cloud.sh_rest),
            extras={name: column[survivors] for name, column in cloud.extras.items()},
        )
        return Merged(self.cloud, labels, error * float(stage.radius))


def merge_as_seen(
    cloud: GaussianCloud, bodies: Floats, count: int, stage: Stage, showing: Showing
) -> Merged:
    return Merger(cloud, bodies, stage, showing, tint_basis(cloud)).to_count(count)


@cache
def _turns() -> Floats:
    turns = quaternions.to_matrices(np.random.default_rng(0).normal(size=(32, 4)))
    return np.ascontiguousarray(turns, np.float32)
