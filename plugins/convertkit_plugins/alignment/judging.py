"""How strongly two scans bear out a similarity between them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from convertkit.maths import Similarity
from convertkit_plugins.alignment.patches import LEAST_MASS, Patches, looks_of
from convertkit_plugins.alignment.pyramid import PIXELS, Level, Pyramid, evenly

_PATCHES_PER_LEVEL = 300
_DOUBT = 25
"""As if each level had this many more patches, which show nothing. A few can agree by chance."""
_NOISE = 0.02


class Verdict(NamedTuple):
    likeness: float
    """The mean correlation of the scans' patches, at the level where that is greatest."""
    evidence: float
    """The sum of that mean over the levels, to rank similarities by."""


def judged(source: Pyramid, target: list[Patches], similarity: Similarity) -> Verdict:
    back, means = similarity.inverse(), [0.0]
    for patches in filter(lambda each: len(each.points), target):
        radius = float(patches.radii[0]) * back.scale
        if level := source.level_for(radius):
            means.append(_likeness(level, patches, back, radius))
    return Verdict(max(means), sum(max(each, 0) for each in means))


def _likeness(level: Level, patches: Patches, back: Similarity, radius: float) -> float:
    rows = evenly(len(patches.points), 5 * _PATCHES_PER_LEVEL)
    rows = rows[level.around(back.apply(patches.points[rows]), radius).mass > LEAST_MASS]
    patches = patches.at(rows[evenly(len(rows), _PATCHES_PER_LEVEL)])
    pictures = level.pictures(back.apply(patches.points), patches.axes @ back.orthogonal.T, radius)
    products = _detail(looks_of(pictures)) * _detail(patches.looks)
    return float(products.sum()) / (len(products) + _DOUBT)


def _detail(looks: NDArray[np.float32]) -> NDArray[np.float64]:
    """What is left of each patch without a ramp, since ramps agree wherever two edges meet."""
    u, v = np.reshape(np.meshgrid(*[np.linspace(-1, 1, PIXELS)] * 2), (2, -1))
    is_inside = u**2 + v**2 < 1.5
    ramps = np.linalg.qr(np.column_stack([np.ones(len(u)), u, v])[is_inside])[0]
    pixels = looks.reshape(len(looks), PIXELS**2, looks.shape[3])[:, is_inside]
    detail = pixels - ramps @ (ramps.T @ pixels)
    return np.asarray(detail / np.sqrt((detail**2).sum((1, 2), keepdims=True) + _NOISE))
