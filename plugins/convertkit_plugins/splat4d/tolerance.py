"""How much of its bound an attribute may use, and the grids that stay within it."""

from decimal import ROUND_DOWN, Context
from typing import NamedTuple

from convertkit import UnsupportedError
from convertkit_plugins.splat4d.layout import (
    POSITION,
    Attribute,
    Floats,
)

_MOST_BINS = 2**30 - 2**8  # so that the difference of any two fits 32 bits
_SAFETY = 1 - 1e-5  # a margin for the rounding of our own float64 sums
_SHORT = Context(prec=5, rounding=ROUND_DOWN)  # Every JSON parser reads a short decimal alike.


class Tolerance(NamedTuple):
    slack: float
    """A grid point this near to a value is within the bound, once decoded."""
    steps: dict[int, float]
    """The steps that can be used, by about how many grid points lie within the slack of a value."""

    @classmethod
    def of(cls, attribute: Attribute, bound: float, low: Floats, high: Floats) -> "Tolerance":
        if attribute.levels:
            # Adding a quarter lets in no further level, but keeps a quotient from landing exactly
            # on a whole number, where rounding could take it either way.
            widest = 2 * int(bound) + 1
            return cls(bound + 0.25, {points: -(-widest // points) for points in (1, 2, 4, 9)})
        reach = float(max(-low.min(initial=0), high.max(initial=0))) + bound
        # A position is rounded to float32 once, and at worst that doubles its error. A scale
        # passes through a float32 logarithm and exponential too.
        rounding = reach * 2**-24 if attribute is POSITION else (reach + 2) * 2**-21
        slack = max(bound - rounding, bound / 2) * _SAFETY
        steps = {
            points: float(_SHORT.create_decimal(2 * slack * _SAFETY / points))
            for points in (1, 2, 4, 8)
        }
        if reach > _MOST_BINS * steps[1]:
            raise UnsupportedError(
                f"a coordinate of {reach - bound:.6g} is too large for a bound of "
                f"{bound * 1000:g} mm; use --recenter or --crop-box, or raise --splat4d-pos-mm "
                f"to {1.1 * 1000 * reach / _MOST_BINS:.2g}"
            )
        return cls(slack, {key: step for key, step in steps.items() if reach <= _MOST_BINS * step})
