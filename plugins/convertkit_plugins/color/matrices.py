"""Each colour edit as a (3, 3) matrix on the RGB that a splat shows.

Those values are encoded for display, as the photos were. Taking the encoding to be a pure power
makes a gain on the light a gain on the values too, which spherical harmonics can follow exactly.
"""

import math

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]

_GAMMA = 2.2
_LUMINANCE = np.array([0.2126, 0.7152, 0.0722])  # Rec. 709


def exposure(text: str) -> Matrix:
    return _gains(np.full(3, 2 ** _number(text, -10, 10)))


def saturation(text: str) -> Matrix:
    factor = _number(text, 0, 100)
    return np.asarray(factor * np.eye(3) + (1 - factor) * _LUMINANCE)


def temperature(text: str) -> Matrix:
    try:
        stops = _number(text, -100, 100) / 100
    except ValueError as error:
        raise ValueError(f"{error}; it is a change, not a temperature in kelvins") from None
    return _balance(stops, 0, -stops)


def tint(text: str) -> Matrix:
    return _balance(0, -_number(text, -100, 100) / 100, 0)


def _balance(*stops: float) -> Matrix:
    """Change the light of red, green and blue by these stops, but keep the luminance of greys."""
    light = np.exp2(stops)
    return _gains(light / np.average(light, weights=_LUMINANCE))


def _gains(light: NDArray[np.float64]) -> Matrix:
    return np.diag(light ** (1 / _GAMMA))


def _number(text: str, low: float, high: float) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not low <= number <= high:
        raise ValueError(f"expected a number from {low} to {high}")
    return number
