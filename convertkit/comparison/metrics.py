"""How alike two pictures are. Pictures are float32 (height, width, 3), in 0…1."""

import math

import numpy as np
from numpy.typing import NDArray

from convertkit.runtime import map_blocks

Picture = NDArray[np.float32]

IDENTICAL_PSNR = 120.0
"""Decibels: the figure for equal pictures, as JSON has no infinity."""

_STRIP = 128
_WINDOW = np.exp(-0.5 * (np.arange(-5, 6) / 1.5) ** 2).astype(np.float32)
_WINDOW /= _WINDOW.sum()


def squared_error(a: Picture, b: Picture) -> float:
    """The mean over pixels and channels."""
    return float(np.square(a - b).mean(dtype=np.float64))


def decibels(mean_squared_error: float) -> float:
    return -10 * math.log10(max(mean_squared_error, 10 ** (-IDENTICAL_PSNR / 10)))


def ssim(a: Picture, b: Picture, kept: NDArray[np.bool_] | None = None) -> float:
    """Structural similarity (Wang et al., 2004): 11×11 Gaussian windows, σ 1.5, each channel.

    `kept` (height, width) marks the pixels whose windows count. With no window, the result is 1.
    """
    reach = len(_WINDOW) // 2

    def in_strip(rows: slice) -> tuple[float, int]:
        covered = slice(rows.start, rows.stop + 2 * reach)
        index = _similarities(a[covered], b[covered])
        if kept is not None:
            index = index[kept[covered][reach:-reach, reach:-reach]]
        return float(index.sum(dtype=np.float64)), index.size

    if min(a.shape[:2]) < len(_WINDOW):
        return 1.0
    total, count = np.sum(map_blocks(in_strip, len(a) - 2 * reach, size=_STRIP), 0)
    return float(total / count) if count else 1.0


def _similarities(a: Picture, b: Picture) -> Picture:
    # By sum and difference, the index needs four blurs, and is exactly 1 for equal pictures.
    total, gap = a + b, a - b
    total_mean, gap_mean = _blurred(total) ** 2, _blurred(gap) ** 2
    total_spread, gap_spread = _blurred(total**2) - total_mean, _blurred(gap**2) - gap_mean
    light, contrast = total_mean + 2 * 0.01**2, total_spread + 2 * 0.03**2
    index = (light - gap_mean) / (light + gap_mean)
    index *= (contrast - gap_spread) / (contrast + gap_spread)
    return np.asarray(index)


def _blurred(picture: Picture) -> Picture:
    """Only where the window fits."""
    for axis in (0, 1):
        windows = np.lib.stride_tricks.sliding_window_view(picture, len(_WINDOW), axis)
        flat = windows.reshape(len(windows), -1, len(_WINDOW))
        picture = np.einsum("ijk,k->ij", flat, _WINDOW).reshape(windows.shape[:-1])
    return picture
