"""Resamples a picture from one lens to another, with OpenCV."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from convertkit.errors import UnsupportedError
from convertkit.maths import Camera, Lens
from convertkit.maths.projection import Doubles, project
from convertkit.model.cameras.pictures import Pixels, Size
from convertkit.runtime import blocks

_LONGEST_SIDE = 32_766  # OpenCV's limit
# Lenses bend so gently that their maths is needed only at every few pixels. With 256 samples for
# each focal length, linear interpolation between them stays within about 0.01 px.
_SAMPLES_PER_FOCAL = 256
# A strip this small stays in the cache, and OpenCV starts no threads of its own for it.
_STRIP_PIXELS = 1 << 16

Turn = tuple[tuple[int, int, int], ...]
STRAIGHT: Turn = ((1, 0, 0), (0, 1, 0), (0, 0, 1))


@dataclass(frozen=True)
class Face:
    """A pinhole view through another camera's centre."""

    lens: Lens
    """The lens that took the photo."""
    camera: Camera
    """The pinhole camera."""
    turn: Turn = STRAIGHT
    """The rotation from the photo's camera frame to the pinhole's, by rows."""

    @property
    def is_panorama(self) -> bool:
        return self.lens.model == "EQUIRECTANGULAR"

    def rays(self, across: Doubles, down: Doubles) -> Doubles:
        """(rows, columns, 3) directions with z = 1, at fractions of the pinhole's two sides."""
        fx, fy, cx, cy = self.camera.params
        x, y = (across * self.camera.width - cx) / fx, (down * self.camera.height - cy) / fy
        return np.stack(np.broadcast_arrays(x, y[:, None], 1.0), -1)


class Warp:
    """Where each pixel of a face lies in the picture that it is taken from."""

    def __init__(self, face: Face, old: Size, new: Size) -> None:
        if max(*old, *new) > _LONGEST_SIDE:
            raise UnsupportedError(f"a photo wider than {_LONGEST_SIDE:,} px cannot be undistorted")
        self._size, self._wraps = new, face.is_panorama
        focal = min(face.camera.params[:2]) * new[0] / face.camera.width
        # A panorama's coordinates jump at its seam and poles, so they cannot be interpolated.
        self._step = step = 1 if self._wraps else max(1, int(focal / _SAMPLES_PER_FOCAL))
        across, down = ((np.arange(0, side + step, step) + 0.5) / side for side in new)
        scale = np.divide(old, (face.lens.width, face.lens.height))
        self._rows = np.empty((len(down), new[0], 2), np.float32)
        for rows in blocks(len(down), _STRIP_PIXELS // len(across) + 1):
            rays = face.rays(across, down[rows]) @ np.array(face.turn)
            # OpenCV puts the centre of the first pixel at 0, where our cameras put it at ½.
            places = np.nan_to_num(project(face.lens, rays)) * scale - 0.5
            places[..., 1] = places[..., 1].clip(0, old[1] - 1)
            self._rows[rows] = self._between(places.swapaxes(0, 1), slice(0, new[0])).swapaxes(0, 1)

    def _between(self, samples: NDArray[np.floating], wanted: slice) -> NDArray[np.floating]:
        """Rows of the full grid, from `samples` at every `_step`th row."""
        if self._step == 1:
            return samples[wanted]
        before, rest = np.divmod(np.arange(wanted.start, wanted.stop), self._step)
        low, rows = samples[before], samples[before + 1]
        rows -= low
        rows *= (rest / self._step).astype(samples.dtype)[:, None, None]
        return np.asarray(np.add(rows, low, out=rows))

    def __call__(self, pixels: Pixels) -> Pixels:
        """Colours are interpolated. Masks and depth maps, which have one channel, are not."""
        import cv2

        width, height = self._size
        method = cv2.INTER_LINEAR if pixels.ndim == 3 else cv2.INTER_NEAREST
        border = cv2.BORDER_WRAP if self._wraps else cv2.BORDER_REPLICATE
        pixels = np.ascontiguousarray(pixels)
        warped = np.empty((height, width, *pixels.shape[2:]), pixels.dtype)
        for rows in blocks(height, _STRIP_PIXELS // width):
            places = self._between(self._rows, rows)
            cv2.remap(pixels, places, None, method, warped[rows], border)
        return warped
