"""What the indexes of LCC and LCC2 have in common."""

import re
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from convertkit import InputError, Report

Whole = Annotated[int, msgspec.Meta(ge=0, le=1 << 53)]
LevelCount = Annotated[int, msgspec.Meta(ge=1, le=64)]
Number = Annotated[float, msgspec.Meta(ge=-1e39, le=1e39)]
Point = tuple[Number, Number, Number]


class Box(msgspec.Struct):
    min: Point
    max: Point

    @property
    def corners(self) -> NDArray[np.float64]:
        return np.array([self.min, self.max])


class Survey(msgspec.Struct):
    """Where the scan lies. `offset` is its origin, in the coordinate system that `epsg` names."""

    version: Any = None
    epsg: int | None = None
    offset: Point = (0.0, 0.0, 0.0)
    shift: Point = (0.0, 0.0, 0.0)
    scale: Point = (1.0, 1.0, 1.0)


def check_version(version: Any, name: str, newest: tuple[int, ...], report: Report) -> None:
    """Refuse a layout newer than the white paper's. A later last number only adds properties."""
    if version is None:  # Early exports state none.
        return
    numbers = re.fullmatch(r"v?(\d{1,9}(?:\.\d{1,9}){0,3})(?:[-+ ].*)?", str(version).strip(), re.I)
    found = (*map(int, numbers[1].split(".")), 0, 0)[: len(newest)] if numbers else None
    known = ".".join(map(str, newest))
    if found is None or found[:-1] > newest[:-1]:
        raise InputError(
            f"is {name} version {version!r:.40}, and only versions up to {known} can be read; "
            "export the scan as PLY"
        )
    if found > newest:
        message = f"{name} version {version!r:.40} is read as {known}, without whatever it adds"
        report.add("warning", "version", message)
