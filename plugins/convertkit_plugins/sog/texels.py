"""What reading and writing share about the images."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Texels: TypeAlias = NDArray[np.uint8]
"""(N, 4): R, G, B, A."""

ENTRIES_PER_ROW = 64
ALPHA_OF_BYTE_V3 = ((np.arange(256) / 204) ** 2).astype(np.float32)
