"""Errors in a form that adds up over blocks, frames and tiles."""

import math
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from convertkit.frozen import frozen
from convertkit.report import Deviation


@frozen()
class Tally:
    """The errors of one attribute."""

    unit: str
    worst: float = 0.0
    squares: float = 0.0
    count: int = 0
    spoiled: int = 0
    """How many values were finite and no longer are. They are in none of the other figures."""

    @classmethod
    def of(cls, errors: NDArray[Any], unit: str, spoiled: int = 0) -> "Tally":
        finite = np.abs(errors[np.isfinite(errors)], dtype=np.float64)
        worst, squares = float(finite.max(initial=0)), float(finite @ finite)
        return cls(unit, worst, squares, finite.size, spoiled)

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.unit,
            max(self.worst, other.worst),
            self.squares + other.squares,
            self.count + other.count,
            self.spoiled + other.spoiled,
        )


Tallies: TypeAlias = list[dict[str, Tally]]
"""For each block that was compared, the errors by attribute."""


def count_spoiled(before: NDArray[Any], after: NDArray[Any]) -> int:
    """How many values are finite in `before` and are not in `after`."""
    return int(np.count_nonzero(np.isfinite(before) & ~np.isfinite(after)))


def totals(tallies: Iterable[dict[str, Tally]]) -> dict[str, Tally]:
    sums: dict[str, Tally] = {}
    for block in tallies:
        for name, tally in block.items():
            sums[name] = sums[name] + tally if name in sums else tally
    return sums


def summarize(tallies: Iterable[dict[str, Tally]]) -> dict[str, Deviation]:
    return {
        name: Deviation(total.worst, math.sqrt(total.squares / total.count), total.unit)
        for name, total in totals(tallies).items()
        if total.count
    }
