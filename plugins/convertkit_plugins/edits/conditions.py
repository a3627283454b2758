"""Tests that each splat passes or fails by itself."""

import operator
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit import GaussianCloud, UsageError
from convertkit.runtime import packed
from convertkit_plugins.edits.numbers import parse_numbers

Condition = Callable[[GaussianCloud], NDArray[np.bool_]]

_COMPARISONS = {
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
_PLAIN_NAMES = ("x", "y", "z", "opacity", "size", "red", "green", "blue")
_TRAINED_NAME = re.compile(r"(f_dc|scale)_[012]|rot_[0-3]|f_rest_\d+")


@dataclass(frozen=True)
class InRegion:
    """A test of position alone, which a moving splat may pass at one time and fail at another."""

    holds: Callable[[NDArray[Any]], NDArray[np.bool_]]
    """Says which of some points (N, 3), in the scene's own coordinates, are inside."""

    def __call__(self, cloud: GaussianCloud) -> NDArray[np.bool_]:
        return self.measured_from(cloud.origin)(packed(cloud.positions))

    def measured_from(
        self, origin: tuple[float, ...]
    ) -> Callable[[NDArray[Any]], NDArray[np.bool_]]:
        # Without an origin the points stay float32, so that a typed 0.1 equals a stored 0.1.
        return (lambda points: self.holds(points + np.array(origin))) if any(origin) else self.holds


def _column(cloud: GaussianCloud, name: str) -> NDArray[Any]:
    if name == "opacity":
        return cloud.alphas
    if name == "size":
        return np.asarray(np.maximum.reduce(list(cloud.scales.T)))
    if name in cloud.extras:
        return cloud.extras[name]
    if name in ("red", "green", "blue"):
        return cloud.colors[:, ("red", "green", "blue").index(name)]
    if _TRAINED_NAME.fullmatch(name):
        group, _, digits = name.rpartition("_")
        index, per_channel = int(digits), cloud.sh_rest.shape[2]
        if group != "f_rest":
            tables = {"f_dc": cloud.sh_dc, "scale": cloud.log_scales, "rot": cloud.rotations}
            return tables[group][:, index]
        if index < 3 * per_channel:
            return cloud.sh_rest[:, index // per_channel, index % per_channel]
    raise UsageError(f"--filter: {_no_such_column(name, cloud.extras)}")


def _no_such_column(name: str, extras: Iterable[str]) -> str:
    known = ", ".join([*extras, *_PLAIN_NAMES])
    return f"there is no column {name!r}; there are {known}, and PLY names such as scale_0"


@dataclass(frozen=True)
class Comparison:
    column: str
    compare: Callable[[Any, Any], Any]
    value: float

    def __call__(self, cloud: GaussianCloud) -> NDArray[np.bool_]:
        return np.asarray(self.compare(_column(cloud, self.column), self.value))


def parse_filter(text: str) -> Condition:
    match = re.fullmatch(rf"\s*([^\s<>=!]+)\s*({'|'.join(_COMPARISONS)})(.+)", text)
    if not match:
        raise ValueError("expected a column, one of < <= == != >= >, and a number, as in 'y<0'")
    [value] = parse_numbers(match[3], 1, infinite=True)
    name, compare = match[1], _COMPARISONS[match[2]]
    if name in ("x", "y", "z"):
        return InRegion(lambda points: np.asarray(compare(points[:, "xyz".index(name)], value)))
    # A float would round a long id, and so match its neighbours too.
    is_long_id = 2**53 <= abs(value) < 2**64 and re.fullmatch(r"\s*[-+]?[0-9]+\s*", match[3])
    return Comparison(name, compare, int(match[3]) if is_long_id else value)


def check_column(test: Condition, headers: list[dict[str, Any]]) -> None:
    if not isinstance(test, Comparison):
        return
    if test.column in _PLAIN_NAMES or _TRAINED_NAME.fullmatch(test.column):
        return
    if all("extra_columns" in header for header in headers):
        extras = [name for header in headers for name in header["extra_columns"]]
        if test.column not in extras:
            raise ValueError(_no_such_column(test.column, extras))


def parse_min_opacity(text: str) -> Condition:
    [least] = parse_numbers(text, 1)
    if not 0 <= least <= 1:
        raise ValueError("an opacity is from 0 to 1")
    return Comparison("opacity", operator.ge, least)


def _size(text: str) -> float:
    [size] = parse_numbers(text, 1)
    if size < 0:
        raise ValueError("a size is σ itself, not its logarithm, so it cannot be negative")
    return size


def parse_min_size(text: str) -> Condition:
    return Comparison("size", operator.ge, _size(text))


def parse_max_size(text: str) -> Condition:
    return Comparison("size", operator.le, _size(text))


def parse_strength(text: str) -> float:
    [strength] = parse_numbers(text, 1)
    if not 0.1 <= strength <= 10:
        raise ValueError("the strength is from 0.1 to 10, and 1 is the default")
    return strength


def parse_crop_box(text: str) -> Condition:
    low, high = np.reshape(parse_numbers(text, 6, infinite=True), (2, 3))
    for axis, least, greatest in zip("xyz", low, high, strict=True):
        if least > greatest:
            raise ValueError(
                f"the box is inverted: {axis} runs from {least:g} down to {greatest:g}; "
                "give the least corner, then the greatest"
            )

    def inside(points: NDArray[Any]) -> NDArray[np.bool_]:
        within = (points >= low.astype(points.dtype)) & (points <= high.astype(points.dtype))
        return np.asarray(within[:, 0] & within[:, 1] & within[:, 2])

    return InRegion(inside)


def parse_crop_sphere(text: str) -> Condition:
    *centre, radius = parse_numbers(text, 4)
    if radius <= 0:
        raise ValueError("the radius must be above 0")

    def inside(points: NDArray[Any]) -> NDArray[np.bool_]:
        offsets = points - np.array(centre)
        return np.asarray(np.einsum("ni,ni->n", offsets, offsets) <= radius * radius)

    return InRegion(inside)
