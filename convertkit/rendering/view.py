"""A camera, its lens and the size of its picture."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from convertkit.errors import UnsupportedError, UsageError
from convertkit.maths import quaternions
from convertkit.model import CameraSet

Lens: TypeAlias = Literal["pinhole", "ortho", "fisheye", "equirect"]
LENSES: tuple[Lens, ...] = get_args(Lens)


@dataclass(frozen=True, kw_only=True, eq=False)
class View:
    """The camera's x is right, y down and z forward; pixel (i, j) is sampled at (i + ½, j + ½)."""

    rotation: NDArray[np.float64]
    """(3, 3): world to camera, so its rows are right, down and forward."""
    eye: NDArray[np.float64]
    """(3,): the camera's centre, in the scene's own coordinates (positions plus origin)."""
    size: tuple[int, int]
    """Width and height in pixels."""
    focal: tuple[float, float]
    """In pixels: for `ortho`, to a scene unit; for `fisheye` and `equirect`, to a radian."""
    principal: tuple[float, float]
    near: float = 0.2
    """Splats whose centres are no deeper than this are left out."""
    lens: Lens = "pinhole"
    """One of "pinhole", "ortho", "fisheye" (equidistant) and "equirect"."""
    blur: float = 0.3
    """The variance that is added to every splat, in square pixels; above 0. Trainers add 0.3."""
    fade: float = 0
    """The depth beyond `near` over which splats fade in, so that a cut has no sharp edge."""

    def __post_init__(self) -> None:
        if self.lens not in LENSES:
            raise UsageError(f"the lens is one of {', '.join(LENSES)}, not {self.lens!r}")

    @classmethod
    def looking_at(
        cls,
        eye: ArrayLike,
        target: ArrayLike,
        *,
        up: ArrayLike,
        size: tuple[int, int],
        fov: float,
        near: float = 0.2,
        lens: Lens = "pinhole",
    ) -> View:
        """A level camera with a vertical field of view of `fov` degrees.

        An `ortho` view shows as much as a pinhole would at `target`. An `equirect` view shows the
        whole sphere, whatever `fov` is.
        """
        forward = np.subtract(target, eye, dtype=np.float64)
        forward /= (distance := float(np.linalg.norm(forward)))
        right = np.cross(forward, np.asarray(up, np.float64))
        if np.linalg.norm(right) < 1e-9:  # straight up or down
            right = np.cross(np.asarray(up, np.float64), front_of(up))
        right /= np.linalg.norm(right)
        if lens == "equirect":
            focal = (size[0] / math.tau, size[1] / math.pi)
        else:
            angle = math.radians(fov)
            height = angle if lens == "fisheye" else 2 * math.tan(angle / 2)
            focal = (size[1] / (height * distance if lens == "ortho" else height),) * 2
        return cls(
            rotation=np.stack([right, np.cross(forward, right), forward]),
            eye=np.asarray(eye, np.float64),
            size=size,
            focal=focal,
            principal=(size[0] / 2, size[1] / 2),
            near=near,
            lens=lens,
        )

    @classmethod
    def of_image(cls, cameras: CameraSet, index: int, near: float = 0.2) -> View:
        """The view of the photo at `index`, without its lens's distortion."""
        camera, images = cameras.camera_of(index), cameras.images
        if "fx" not in camera.terms:
            raise UnsupportedError(f"{camera.model} cameras cannot be rendered; only pinhole views")
        rotation = quaternions.to_matrices(images.rotations[index])
        return cls(
            rotation=rotation,
            eye=-images.translations[index] @ rotation,
            size=(camera.width, camera.height),
            focal=(camera.terms["fx"], camera.terms["fy"]),
            principal=(camera.terms["cx"], camera.terms["cy"]),
            near=near,
        )

    @property
    def widest_angle(self) -> float:
        """Radians off the axis beyond which a fisheye leaves splats out, as it would smear them."""
        sides = zip(self.size, self.principal, self.focal, strict=True)
        corner = math.hypot(*(max(middle, side - middle) / focal for side, middle, focal in sides))
        return min(corner + 0.5, 0.9 * math.pi)

    def fitted_into(self, size: tuple[int, int]) -> View:
        """The same picture, as large as fits into `size`."""
        factor = min(size[0] / self.size[0], size[1] / self.size[1])
        width, height = (max(1, round(side * factor)) for side in self.size)
        across, down = width / self.size[0], height / self.size[1]
        return replace(
            self,
            size=(width, height),
            focal=(self.focal[0] * across, self.focal[1] * down),
            principal=(self.principal[0] * across, self.principal[1] * down),
        )

    def sampled(self, pixels: int) -> View:
        """The same view in at most about so many pixels, each as sharp as one of this view's.

        `fitted_into` blurs splats by its larger pixels, which would misjudge the small ones.
        """
        side = round(max(self.size) * min(math.sqrt(pixels / math.prod(self.size)), 1))
        fewer = self.fitted_into((side, side))
        return replace(fewer, blur=self.blur * math.prod(fewer.focal) / math.prod(self.focal))


def front_of(up: ArrayLike) -> NDArray[np.float64]:
    """(3,): the side of a scene that is taken as its front, for a unit vector `up`."""
    above = np.asarray(up, np.float64)
    x, y, z = np.sign(above) * (np.arange(3) == np.abs(above).argmax())
    front = np.array([0, -z, x + y])
    front -= above * (above @ front)
    return np.asarray(front / np.linalg.norm(front))


def direction(up: ArrayLike, azimuth: float, elevation: float) -> NDArray[np.float64]:
    """(3,): the unit vector `azimuth` degrees to the right of the front, and `elevation` above."""
    above, front = np.asarray(up, np.float64), front_of(up)
    turn, lift = math.radians(azimuth % 360), math.radians(elevation)
    level = math.cos(turn) * front + math.sin(turn) * np.cross(above, front)
    return np.asarray(math.cos(lift) * level + math.sin(lift) * above)
