"""The preamble, the five attributes of a splat, and what a bin of each decodes to."""

import struct
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float32]
Bins: TypeAlias = NDArray[np.int32]
Bytes: TypeAlias = NDArray[np.uint8]
Words: TypeAlias = NDArray[np.uint32]
Flags: TypeAlias = NDArray[np.bool_]
Rows: TypeAlias = NDArray[np.intp]

VERSION = 1
PREAMBLE = struct.Struct("<4sHHI")

KEY, DELTA, STATIC = 0, 1, 2
"""The kinds of stream."""

# The reference viewer is stricter than the format.
VIEWER_HEADER_BYTES = 1 << 18
VIEWER_WINDOW_LOG = 23
VIEWER_PROBE_BYTES = 4096
"""To seek it reads this much of a chunk, then the keys, and fails if nothing is left after them."""


@dataclass(frozen=True, eq=False)
class Attribute:
    """One of the five things that the format stores about a splat.

    Its values are coordinates, ln σ, or levels. A level is a byte; for a rotation, a byte less 128.
    A bin is a value divided by the step of its grid, as a whole number. The encoder keeps values as
    samples, which are float32 values or the bytes of levels.
    """

    id: int
    key: str
    """The attribute's name in the header."""
    name: str
    """Its name in messages."""
    channels: int
    step_key: str
    levels: tuple[int, int] | None = None
    """The least and greatest level; None for real numbers."""

    @property
    def dtype(self) -> type[np.generic]:
        """That of its samples."""
        return np.uint8 if self.levels else np.float32

    @property
    def bias(self) -> int:
        """A value less its sample."""
        return self.levels[0] if self.levels else 0

    def values_of(self, samples: NDArray[Any]) -> Floats:
        return np.add(samples, self.bias, dtype=np.float32) if self.levels else samples

    def decode(self, bins: NDArray[np.signedinteger[Any]], step: float) -> NDArray[Any]:
        """float32 values, or int32 levels."""
        if self.levels:
            levels = np.multiply(bins, int(step), dtype=np.int32)
            return np.asarray(np.clip(levels, *self.levels, out=levels))
        values = np.empty(bins.shape, np.float32)
        with np.errstate(over="ignore"):
            np.multiply(bins, step, values, dtype=np.float64)
        return values


POSITION = Attribute(0, "pos", "position", 3, "pos")
ROTATION = Attribute(1, "rot", "rotation", 4, "rot", (-128, 127))
COLOR = Attribute(2, "rgb", "colour", 3, "rgb", (0, 255))
OPACITY = Attribute(3, "alpha", "opacity", 1, "alpha", (0, 255))
SCALE = Attribute(4, "scale", "scale", 3, "scale_log")

ATTRIBUTES = (POSITION, ROTATION, COLOR, OPACITY, SCALE)
BASE_ORDER = (POSITION, SCALE, COLOR, OPACITY, ROTATION)
"""The order of the bases in the static section."""
