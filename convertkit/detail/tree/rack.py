"""Holds one level of all tiles, side by side, so that a writer can join them without a copy."""

from collections.abc import Sequence
from itertools import accumulate

from convertkit.model import GaussianCloud
from convertkit.rendering import FIELDS
from convertkit.runtime import allocate


class Rack:
    """A large one lies in temporary files, as all that `allocate` gives."""

    def __init__(self, like: GaussianCloud, counts: Sequence[int], above_one: bool) -> None:
        """For tiles of so many splats. With `above_one` it has room for such opacities."""
        self._starts = [0, *accumulate(counts)]
        total = self._starts[-1]
        self._fields = {name: allocate((total, *getattr(like, name).shape[1:])) for name in FIELDS}
        self._extras = {name: allocate(total, each.dtype) for name, each in like.extras.items()}
        self._alphas = allocate(total) if above_one else None
        self._cloud = like.replace(**self._fields, extras=self._extras, linear_alphas=self._alphas)

    def put(self, tile: int, splats: GaussianCloud) -> GaussianCloud:
        """Copy a tile's splats to their place, and give them as they lie there."""
        rows = slice(*self._starts[tile : tile + 2])
        for name, array in self._fields.items():
            array[rows] = getattr(splats, name)
        for name, column in self._extras.items():
            column[rows] = splats.extras[name]
        if self._alphas is not None:
            self._alphas[rows] = splats.alphas
        return self._cloud[rows]
