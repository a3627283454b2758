"""A quality to reach, or a size to stay within."""

import math
import re

import numpy as np
from numpy.typing import ArrayLike, NDArray

from convertkit.errors import UsageError
from convertkit.frozen import frozen


def _bytes(text: str) -> int:
    match = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) ?(?:([kmg])(i?))?b?", text.lower())
    if not match:
        raise UsageError(f"--target-size {text}: expected a size such as 800000, 750kB or 5MiB")
    return int(float(match[1]) * (1024 if match[3] else 1000) ** " kmg".index(match[2] or " "))


@frozen()
class Goal:
    """At least `psnr` decibels, or at most `size` bytes."""

    psnr: float | None
    size: int | None

    def __post_init__(self) -> None:
        if self.psnr is not None and self.size is not None:
            raise UsageError("give --target-psnr or --target-size, not both")
        if not 0 < (self.psnr or self.size or 0) < math.inf:
            raise UsageError(f"{self.flag} must be a number above 0")

    @classmethod
    def of(cls, psnr: float | None, size: int | str | None) -> "Goal | None":
        size = _bytes(size) if isinstance(size, str) else size
        return None if psnr is None and size is None else cls(psnr, size)

    @property
    def flag(self) -> str:
        return "--target-size" if self.psnr is None else "--target-psnr"

    def __str__(self) -> str:
        return self.figure(self.size or 0, self.psnr or 0)

    def figure(self, size: int, psnr: float) -> str:
        """Whichever of the two this goal is about, as text."""
        return f"{size:,} bytes" if self.psnr is None else f"{psnr:.2f} dB"

    def margin(self, size: ArrayLike, psnr: ArrayLike) -> NDArray[np.float64]:
        """How far inside the goal an output is. Below 0 misses it, and 0 to 1 is close enough.

        The unit is 1 dB for a target PSNR, and 3% of the bytes for a target size.
        """
        if self.psnr is not None:
            return np.subtract(psnr, self.psnr, dtype=np.float64)
        assert self.size
        return np.asarray(np.log(np.divide(self.size, size)) / 0.03)

    def merit(self, size: ArrayLike, psnr: ArrayLike) -> NDArray[np.float64]:
        """How good an output that meets the goal is: the better picture, or the fewer bytes.

        Both are in decibels, where halving the bytes counts as the 6 dB that it usually costs.
        """
        return np.asarray(psnr if self.psnr is None else -6 * np.log2(size), np.float64)
