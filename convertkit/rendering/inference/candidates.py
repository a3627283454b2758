"""Places where a camera might have stood, and how likely each is."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import ArrayLike, NDArray

from convertkit.rendering.inference.glances import glance
from convertkit.rendering.inference.sketch import Floats, Sketch
from convertkit.rendering.view import View

Vectors = NDArray[np.float64]

SLOPES = (0.6, 0.5)
"""The tangents of half the field of view, across and down: 62° by 53°, as a usual lens has."""
PIXELS_PER_WIDTH = 1.0
"""Training splits a splat until σ of its middle axis is about one pixel of the photos."""
# Each weight is the fall in log likelihood for a whole picture of holes or of blur, or for one
# unit of agreement with the harmonics.
_HOLES, _BLUR, _AGREEMENT = 20, 12, 12
_SCALE_TOLERANCE = 0.5
"""How far off the sketch's guess at the focal length may be, as a deviation of its logarithm."""
_FEW_WITNESSES = 8


@dataclass(frozen=True, kw_only=True, eq=False)
class Candidates:
    """V cameras, in a sketch's terms."""

    eyes: Vectors
    """(V, 3)"""
    rotations: Vectors
    """(V, 3, 3)"""
    shown: NDArray[np.bool_]
    """(V, W): the witnesses that each shows."""
    depths: Floats
    """(V,): the typical depth of those."""
    angles: Floats
    """(V,): their typical width, in radians."""
    holes: Floats
    """(V,): the share of the picture that is empty."""
    blur: Floats
    """(V,): the share that is haze, or the coarse back of a surface."""
    agreement: Floats
    """(V,): above 0 if the harmonics say that the witnesses were photographed from this side."""

    @classmethod
    def at(
        cls,
        sketch: Sketch,
        eyes: Vectors,
        forwards: Vectors,
        up: ArrayLike,
        slopes: tuple[float, float] = SLOPES,
    ) -> Candidates:
        return cls.posed(sketch, eyes, level_rotations(forwards, up), np.array(slopes))

    @classmethod
    def of_views(cls, sketch: Sketch, views: Sequence[View]) -> Candidates:
        eyes = sketch.inward([each.eye for each in views])
        slopes = np.array([np.divide(each.size, each.focal) / 2 for each in views])
        return cls.posed(sketch, eyes, np.array([each.rotation for each in views]), slopes)

    @classmethod
    def posed(
        cls, sketch: Sketch, eyes: Vectors, rotations: Vectors, slopes: Vectors
    ) -> Candidates:
        seen = glance(sketch, rotations, eyes, slopes)
        return cls(
            eyes=eyes,
            rotations=rotations,
            shown=seen.shown,
            depths=np.exp(seen.log_depths),
            angles=np.exp(seen.log_widths - seen.log_depths),
            holes=seen.holes,
            blur=seen.blur,
            agreement=seen.agreement,
        )

    def __len__(self) -> int:
        return len(self.eyes)

    def __getitem__(self, rows: ArrayLike) -> Candidates:
        return Candidates(**{each.name: getattr(self, each.name)[rows] for each in fields(self)})

    def __add__(self, other: Candidates) -> Candidates:
        names = [each.name for each in fields(self)]
        both = {name: np.concatenate([getattr(self, name), getattr(other, name)]) for name in names}
        return Candidates(**both)

    @property
    def forwards(self) -> Vectors:
        return self.rotations[:, 2]

    @property
    def targets(self) -> Vectors:
        return np.asarray(self.eyes + self.forwards * self.depths[:, None])

    @property
    def share_shown(self) -> float:
        """Of the witnesses, by all the cameras together."""
        return float(self.shown.any(0).mean())

    def clarity(self) -> Vectors:
        """(V,): the log likelihood that a photo showed this, whatever its resolution."""
        fit = _AGREEMENT * self.agreement - _HOLES * self.holes - _BLUR * self.blur
        return np.where(self.shown.sum(1) < _FEW_WITNESSES, -100.0, fit)

    def likelihoods(self, sketch: Sketch) -> Vectors:
        """(V,): as `clarity`, and the splats must be about as wide as a pixel."""
        misfit = np.log(self.angles * sketch.focal) - math.log(PIXELS_PER_WIDTH)
        return np.asarray(self.clarity() - 0.5 * (misfit / _SCALE_TOLERANCE) ** 2)


def unit(vectors: ArrayLike) -> Vectors:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-300), np.float64)


def level_rotations(forwards: Vectors, up: ArrayLike) -> Vectors:
    """(V, 3, 3): world to camera. The nudge gives a camera that looks straight up a right side."""
    forwards = unit(forwards)
    rights = unit(np.cross(forwards, np.add(up, (1e-9, 2e-9, 3e-9))))
    return np.stack([rights, np.cross(forwards, rights), forwards], 1)
