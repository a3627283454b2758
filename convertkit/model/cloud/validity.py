"""Leaves out the splats that cannot be drawn."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from convertkit.errors import UnsupportedError
from convertkit.model.cloud.data import GaussianCloud
from convertkit.report import Report
from convertkit.runtime import map_blocks

Result = TypeVar("Result")

INVALID = "splats with a NaN, an infinite value or a zero quaternion"


def without_invalid(cloud: GaussianCloud, report: Report) -> GaussianCloud:
    """The splats that can be drawn. The rest are reported, and if none is left that is an error."""
    if (valid := cloud.valid()).all():
        return cloud
    refuse_if_none_valid(valid)
    report.add("dropped", "invalid_splats", INVALID, len(cloud) - int(valid.sum()))
    return cloud[valid]


def checked_during(
    work: Callable[[slice], Result], cloud: GaussianCloud
) -> tuple[GaussianCloud, list[Result]]:
    """As `map_blocks(work, len(cloud))`, for a reader that has to look at every row of its file.

    The splats are checked while they are in the cache, and the cloud that is given back knows if
    all are valid, which saves a conversion one pass. Its arrays must never change.
    """

    def both(rows: slice) -> tuple[bool, Result]:
        return bool(cloud[rows].valid().all()), work(rows)

    outcomes, checked = map_blocks(both, len(cloud)), cloud.replace()
    vars(checked)["_all_valid"] = all(valid for valid, _ in outcomes)
    return checked, [result for _, result in outcomes]


def refuse_if_none_valid(valid: NDArray[np.bool_]) -> None:
    if len(valid) and not valid.any():
        raise UnsupportedError(
            f"all {len(valid):,} splats have a NaN, an infinite value or a zero quaternion, so "
            "there is nothing to write; training may have diverged, or the file may be damaged"
        )
