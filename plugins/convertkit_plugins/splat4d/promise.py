"""The error bounds that a file promises: those that the user gave, or else the defaults."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from convertkit_plugins.splat4d import USUAL_QUALITY
from convertkit_plugins.splat4d.layout import COLOR, OPACITY, POSITION, ROTATION, SCALE, Attribute
from convertkit_plugins.splat4d.survey import Survey

_QUALITY_FOR_HALF = 12.5
_REFERENCE_MM = 2.0
# The reference's 2 mm suit a person who is measured in metres. These are the same proportions.
_SHARE_OF_RADIUS, _SHARE_OF_SPLAT = 1 / 250, 1 / 5
_LEAST_SHARE_OF_RADIUS = 1e-4  # No picture shows a smaller error, even if the splats are points.


class Promise(NamedTuple):
    """In the units of the options of the same names."""

    pos_mm: float
    scale_pct: float
    color_levels: int
    rot_steps: int

    @classmethod
    def of(cls, options: Mapping[str, Any], survey: Survey) -> "Promise":
        levels = options["color-levels"]
        return cls(
            pos_mm=options["pos-mm"] or _rounded(_usual_mm(survey) * _coarseness(options), 3),
            scale_pct=options["scale-pct"] or _rounded(2 * _coarseness(options), 3),
            color_levels=int(4 * _coarseness(options)) if levels is None else levels,
            rot_steps=rotation_steps(options),
        )

    @property
    def bounds(self) -> dict[Attribute, float]:
        """In the units of each attribute's values: scene units, levels or ln σ."""
        return {
            POSITION: self.pos_mm / 1000,
            ROTATION: self.rot_steps,
            COLOR: self.color_levels,
            OPACITY: self.color_levels,
            SCALE: math.log1p(self.scale_pct / 100),
        }


def rotation_steps(options: Mapping[str, Any]) -> int:
    steps: int | None = options["rot-steps"]
    return max(0, int(_coarseness(options)) - 1) if steps is None else steps


def _coarseness(options: Mapping[str, Any]) -> float:
    return float(2 ** ((USUAL_QUALITY - options["quality"]) / _QUALITY_FOR_HALF))


def _usual_mm(survey: Survey) -> float:
    """The bound on positions at the usual quality. A scene's unit is arbitrary, so it adapts."""
    splat_size, radius = survey.sizes()
    if not radius:
        return _REFERENCE_MM
    detail = max(_SHARE_OF_SPLAT * splat_size, _LEAST_SHARE_OF_RADIUS * radius)
    # Far from zero, float32 itself holds no finer position, and the 32-bit bins would run out.
    finest = max(*map(abs, survey.box), 1e-20) * 2**-25
    bound = max(min(detail, _SHARE_OF_RADIUS * radius), finest)
    return min(_rounded(1000 * bound, 2), _REFERENCE_MM)


def _rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")
