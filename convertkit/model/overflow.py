"""Refuses a transform whose result the model's numbers cannot hold."""

import math
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from convertkit.errors import UnsupportedError
from convertkit.maths import Similarity

_GREATEST, _LEAST = float(np.finfo(np.float32).max), float(np.finfo(np.float32).tiny)


@np.errstate(all="ignore")
def check_box(box: ArrayLike, origin: ArrayLike, similarity: Similarity) -> None:
    """`box` (2, 3) is the least and the greatest position, relative to `origin`."""
    box = np.asarray(box, np.float64)
    corners = np.array(list(product(*box.T))) + np.asarray(origin)
    if not (reach := np.abs(similarity.apply(corners)).max()) <= _GREATEST:
        _refuse("positions", reach)
    check_growth("positions", np.abs(box).max(), similarity)


@np.errstate(all="ignore")
def check_growth(what: str, greatest: float, similarity: Similarity) -> None:
    """Values that were out of range before are the input's fault, and so are let through."""
    if _LEAST <= greatest <= _GREATEST and not _LEAST <= greatest * similarity.scale <= _GREATEST:
        _refuse(what, greatest * similarity.scale)


def _refuse(what: str, value: float) -> None:
    size = f"about {value:.0e}" if math.isfinite(value) else "infinity"
    raise UnsupportedError(
        f"the transform would take {what} to {size}, but splats and their viewers use 32-bit "
        f"floats, which hold only {_LEAST:.0e} to {_GREATEST:.0e}"
    )
