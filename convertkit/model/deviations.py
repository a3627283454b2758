"""How far the splats of one cloud lie from those of another, attribute by attribute."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit.geometry import quaternions
from convertkit.model.cloud import GaussianCloud
from convertkit.report import Deviation
from convertkit.runtime import map_blocks

UNITS = {
    "position": "scene units",
    "scale": "ln σ",
    "rotation": "degrees",
    "covariance": "relative",
    "opacity": "α",
    "color": "of full scale",
    "sh": "coefficient",
}
# An axis this much shorter than the longest is flat, whatever number a format stores for it.
_FLAT = math.log(1e-6)


@dataclass(frozen=True)
class Tally:
    """Errors of one attribute, in a form that adds up over blocks and frames."""

    worst: float = 0.0
    squares: float = 0.0
    count: int = 0

    @classmethod
    def of(cls, errors: NDArray[Any]) -> "Tally":
        finite = np.abs(errors[np.isfinite(errors)], dtype=np.float64)
        return cls(float(finite.max(initial=0)), float(finite @ finite), finite.size)

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            max(self.worst, other.worst), self.squares + other.squares, self.count + other.count
        )


def tally_errors(
    expected: GaussianCloud, actual: GaussianCloud, match: NDArray[np.integer[Any]] | None = None
) -> list[dict[str, Tally]]:
    """Compare splat i of `actual` with splat `match[i]` of `expected` (by default, i).

    A match past the end of `expected` is padding. No measure depends on which local axis is
    called x, since writers may relabel them.
    """

    @np.errstate(all="ignore")
    def compare(rows: slice) -> dict[str, Tally]:
        indices = np.arange(rows.start, rows.stop) if match is None else match[rows]
        real = indices < len(expected)
        errors = _errors(expected[indices[real]], actual[rows][real])
        return {name: Tally.of(values) for name, values in errors.items()}

    return map_blocks(compare, len(actual))


def summarize(tallies: Iterable[dict[str, Tally]]) -> dict[str, Deviation]:
    totals = dict.fromkeys(UNITS, Tally())
    for tally in tallies:
        totals = {name: total + tally[name] for name, total in totals.items()}
    return {
        name: Deviation(total.worst, math.sqrt(total.squares / total.count), UNITS[name])
        for name, total in totals.items()
        if total.count
    }


def _errors(a: GaussianCloud, b: GaussianCloud) -> dict[str, NDArray[Any]]:
    shift = np.subtract(b.origin, a.origin)
    floor = a.log_scales.max(1, keepdims=True, initial=-np.inf) + _FLAT
    a_scales, b_scales = (np.sort(np.maximum(each.log_scales, floor), 1) for each in (a, b))
    covariances = a.covariances
    sh = np.zeros((len(a), 3, max(a.sh_rest.shape[2], b.sh_rest.shape[2])), np.float32)
    sh[:, :, : a.sh_rest.shape[2]] = a.sh_rest
    sh[:, :, : b.sh_rest.shape[2]] -= b.sh_rest
    return {
        "position": np.linalg.norm(b.positions + shift - a.positions, axis=1),
        "scale": b_scales - a_scales,
        "rotation": _angles(a.rotations, b.rotations),
        "covariance": np.linalg.norm(b.covariances - covariances, axis=(1, 2))
        / np.linalg.norm(covariances, axis=(1, 2)),
        "opacity": b.alphas - a.alphas,
        "color": b.colors - a.colors,
        "sh": sh,
    }


def _angles(a: NDArray[np.float32], b: NDArray[np.float32]) -> NDArray[np.float64]:
    """Degrees between two sets of axes, under the best of the cube's 24 relabellings."""
    between = quaternions.multiply(
        quaternions.normalized(a) * [1, -1, -1, -1], quaternions.normalized(b)
    )
    parts = np.sort(np.abs(between), 1)
    cosine = np.max([parts[:, 3], parts[:, 2:].sum(1) / math.sqrt(2), parts.sum(1) / 2], 0)
    return np.asarray(np.degrees(2 * np.arccos(np.where(cosine > 1 - 1e-15, 1, cosine))))
