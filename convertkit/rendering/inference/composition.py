"""What a capture is of, and how good a picture of that a view gives."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from convertkit.rendering.inference.candidates import Candidates, Vectors, unit
from convertkit.rendering.inference.sketch import Sketch

# The weights of a picture's merit. Holes count for less than in the search for cameras, since the
# picture may be wider than the photos were, and so has to show their edges.
_BLUR, _HOLES, _AGREEMENT, _SHOWN, _FRAMED, _STRAYING, _TIPPING = 24, 14, 8, 6, 8, 4, 1.5
_FROM_BELOW = 3
"""People look down on a subject more readily than up at it."""
_WHOLE = 0.9
"""A picture that has this share of the subject inside its margin shows it whole."""
_MARGIN = 0.9
_HEADROOM = 3
"""To cut off the top of a subject is this much worse than to cut off its foot or its side."""
_MOST_IN_FRONT = 1.6
_ENDS = (0.1, 0.9)
_LIFTS = (0, -0.1, 0.1, -0.2, 0.2)
"""Heights above the subject's middle at which to aim, as shares of the cameras' distance."""
_AIMING_CAMERAS = 12


@dataclass(frozen=True, eq=False)
class Composition:
    """Lengths are the sketch's."""

    sketch: Sketch
    cameras: Candidates
    """The capture's own, real or inferred."""
    up: Vectors
    slopes: tuple[float, float]
    """The tangents of half the picture's field of view, across and down."""
    interest: Vectors
    """(W,): high for a witness that many cameras show in front of the rest of their picture."""

    @classmethod
    def of(
        cls, sketch: Sketch, cameras: Candidates, up: Vectors, slopes: tuple[float, float]
    ) -> Composition:
        distances = np.linalg.norm(sketch.points - cameras.eyes[:, None], axis=2).clip(1e-3)
        in_front = np.minimum(cameras.depths[:, None] / distances, _MOST_IN_FRONT) ** 4
        return cls(sketch, cameras, up, slopes, (cameras.shown * in_front).sum(0) + 1e-3)

    def subject(self) -> Vectors:
        """(3,): the middle of the foreground, at the height that gives the best pictures."""
        points = self.sketch.points
        middle = np.median(points, 0).astype(np.float64)
        for _ in range(8):
            weights = self._weights(middle)
            middle = weights @ points
        # Halfway between the ends, so that the part with the most splats does not take the middle.
        ends = [np.quantile(x, _ENDS, weights=weights, method="inverted_cdf") for x in points.T]
        middle, eyes = np.mean(ends, 1, np.float64), self.cameras.eyes[:_AIMING_CAMERAS]
        reach = np.median(np.linalg.norm(eyes - middle, axis=1))
        aims = [middle + lift * reach * self.up for lift in _LIFTS]
        best = max(aims, key=lambda aim: float(self.merits(eyes, aim, middle).mean()))
        return np.asarray(best)

    def merits(self, eyes: Vectors, aim: Vectors, subject: Vectors) -> Vectors:
        """(V,): of the pictures from `eyes` (V, 3) toward the point `aim`."""
        seen = Candidates.at(self.sketch, eyes, aim - eyes, self.up, self.slopes)
        weights = self._weights(subject)
        strayed = np.linalg.norm(eyes[:, None] - self.cameras.eyes, axis=2).min(1)
        rise = unit(aim - eyes) @ self.up
        return np.asarray(
            _AGREEMENT * seen.agreement
            + _SHOWN * np.sqrt(np.einsum("vw,w->v", seen.shown, self._weights(subject, 4)))
            + _FRAMED * self._framed(seen, weights)
            - _BLUR * seen.blur
            - _HOLES * seen.holes
            - _STRAYING * strayed**2 / np.square(aim - eyes).sum(1).clip(1e-6)
            - _TIPPING * rise**2 * np.where(rise > 0, _FROM_BELOW, 1)
        )

    def _weights(self, subject: Vectors, power: int = 2) -> Vectors:
        """(W,): each witness's share of a subject there. A higher power keeps to its heart."""
        weights = self.interest / (1 + np.square(self.sketch.points - subject).sum(1)) ** power
        return np.asarray(weights / weights.sum())

    def _framed(self, views: Candidates, weights: Vectors) -> Vectors:
        """(V,): the weight, hidden or not, that lies inside the margin of each picture."""
        across, down = (_MARGIN * slope for slope in self.slopes)
        shares = []
        for eye, rotation in zip(views.eyes, views.rotations, strict=True):
            x, y, z = rotation @ (self.sketch.points - eye).T
            inside, above = (np.abs(x) < across * z) & (np.abs(y) < down * z), -y > down * np.abs(z)
            shares.append(min(weights @ inside, _WHOLE) - _HEADROOM * min(weights @ above, 0.1))
        return np.array(shares)
