"""The view-dependent colour of a page, a byte a coefficient.

Each colour channel of each splat is one unsigned byte e, then its K coefficients as signed bytes,
in steps of 2^(e/8 − 24). With a step of its own, no splat is coarsened by another's outlier.
"""

import numpy as np
from numpy.typing import NDArray

from convertkit.model import GaussianCloud
from convertkit.report import Report
from convertkit.runtime import allocate, map_blocks, packed

_STEPS = np.exp2(np.arange(256) / 8 - 24).astype(np.float32)
_REACHES = 127 * _STEPS


def encode_harmonics(cloud: GaussianCloud, report: Report) -> NDArray[np.uint8]:
    """uint8 (N, 3, 1 + K)."""
    table = allocate((len(cloud), 3, 1 + cloud.sh_rest.shape[2]), np.uint8)

    def encode(rows: slice) -> int:
        rest = packed(cloud.sh_rest[rows])
        # numpy is slow to reduce a short last axis.
        largest = np.abs(rest.transpose(2, 0, 1), order="C").max(0)
        exponents = np.searchsorted(_REACHES[:-1], largest)
        levels = np.rint(rest / _STEPS[exponents][..., None])
        table[rows, :, 0] = exponents
        table[rows, :, 1:].view(np.int8)[:] = levels.clip(-127, 127)
        return int(np.count_nonzero(np.abs(levels) > 127))

    clamped = sum(map_blocks(encode, len(cloud), "packing harmonics"))
    report.add("clamped", "sh", f"SH coefficients beyond ±{_REACHES[-1]:,.0f}", clamped)
    return table
