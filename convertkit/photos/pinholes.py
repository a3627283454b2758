"""Chooses the centred pinhole cameras that stand in for a lens."""

import math

import numpy as np

from convertkit.errors import UnsupportedError
from convertkit.maths import Camera, Lens
from convertkit.maths.projection import Doubles, project, unproject
from convertkit.photos.warping import STRAIGHT, Face, Turn

CUBE: dict[str, Turn] = {
    "front": STRAIGHT,
    "right": ((0, 0, -1), (0, 1, 0), (1, 0, 0)),
    "back": ((-1, 0, 0), (0, 1, 0), (0, 0, -1)),
    "left": ((0, 0, 1), (0, 1, 0), (-1, 0, 0)),
    "up": ((1, 0, 0), (0, 0, 1), (0, -1, 0)),
    "down": ((1, 0, 0), (0, 0, -1), (0, 1, 0)),
}

# Beyond 60° from its axis, a pinhole spends most of its pixels on a few stretched ones.
_WIDEST = math.tan(math.radians(60))
# Sides divisible by 8 stay exact in images_2, images_4 and images_8, however a trainer rounds.
_SIDE_MULTIPLE = 8
_EDGE = np.linspace(0, 1, 129)


def faces_of(lens: Lens, margin: int) -> dict[str, Face]:
    """The six faces of a cube for a panorama, by name; for any other lens, one face named ""."""
    if lens.model == "EQUIRECTANGULAR":
        side = _whole(lens.width / math.pi)  # The middle of a face then keeps the resolution.
        camera = Camera("PINHOLE", side, side, (side / 2,) * 4)
        return {name: Face(lens, camera, turn) for name, turn in CUBE.items()}
    return {"": Face(lens, _largest_pinhole(lens, margin))}


def _whole(pixels: float) -> int:
    side = max(1, int(pixels + 1e-6))
    return side - side % _SIDE_MULTIPLE if side > 8 * _SIDE_MULTIPLE else side


def _outline(low: Doubles, high: Doubles) -> Doubles:
    """(4, K, 2) points along the left, right, top and bottom edges of a rectangle."""
    zero, one = np.zeros_like(_EDGE), np.ones_like(_EDGE)
    unit = np.array([(zero, _EDGE), (one, _EDGE), (_EDGE, zero), (_EDGE, one)]).swapaxes(1, 2)
    return np.asarray(low + unit * (high - low))


def _largest_pinhole(lens: Lens, margin: int) -> Camera:
    """With the lens's focal length, and as large as it can be with no blank pixel."""
    focal, size = np.array([lens.terms["fx"], lens.terms["fy"]]), (lens.width, lens.height)
    low, high = np.full(2, float(margin)), np.subtract(size, float(margin))
    rays = unproject(lens, _outline(low, high))
    slopes = rays[..., :2] / rays[..., 2:]
    outward = np.array([-slopes[0, :, 0], slopes[1, :, 0], -slopes[2, :, 1], slopes[3, :, 1]])
    # An edge that no ray in front of the camera reaches, as in a circular fisheye, sets no limit.
    reach = np.where(np.isnan(outward), np.inf, outward).reshape(2, -1).min(1)
    widest = _WIDEST if lens.is_fisheye else np.maximum(_WIDEST, np.divide(size, 2 * focal))
    reach = np.minimum(np.minimum(reach, widest), size / focal)
    while (reach * focal >= 1).all():
        if _sees_all(lens, reach, low, high):
            width, height = map(_whole, 2 * reach * focal)
            return Camera("PINHOLE", width, height, (*focal, width / 2, height / 2))
        reach = reach * 0.99
    raise UnsupportedError(
        f"a {lens.model} camera cannot be undistorted, because its photos do not show "
        "what lies straight ahead of it; check its principal point and distortion"
    )


def _sees_all(lens: Lens, reach: Doubles, low: Doubles, high: Doubles) -> bool:
    """Whether the photo shows the whole outline of a pinhole, and the lens has not folded back."""
    slopes = _outline(-reach, reach).reshape(-1, 2)
    pixels = project(lens, np.column_stack([slopes, np.ones(len(slopes))]))
    if not ((pixels > low - 0.5) & (pixels < high + 0.5)).all():
        return False
    rays = unproject(lens, pixels)
    return bool(np.allclose(rays[:, :2] / rays[:, 2:], slopes, atol=1e-4))
