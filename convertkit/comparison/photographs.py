"""Compares a scene with the photos of a capture, as papers do."""

from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit.comparison.metrics import Picture, decibels, squared_error, ssim
from convertkit.comparison.result import Comparison, Pair
from convertkit.errors import UnsupportedError
from convertkit.model import CameraSet, GaussianCloud
from convertkit.model.cameras.pictures import Shot
from convertkit.photos import undistorted, with_photos
from convertkit.rendering import Framing, Renderer, View
from convertkit.report import Report
from convertkit.runtime import task


def posed_photos(capture: CameraSet, name: str, report: Report) -> CameraSet:
    """The capture with its photos attached, and undistorted as they are for training."""
    if not len(capture.images) or not (attached := with_photos(capture, report)):
        raise UnsupportedError(
            "has no photos to compare the scene with; name their folder with --photo-dir. "
            "To compare two scenes from these cameras, give it as --seen-from",
            name,
        )
    return undistorted(attached, report, lambda lens: not (lens.distortion or lens.is_fisheye))


def measure_photos(
    cloud: GaussianCloud,
    capture: CameraSet,
    renderer: Renderer,
    facts: tuple[dict[str, Any], dict[str, Any]],
) -> tuple[Comparison, Pair]:
    """The comparison, and the worst picture with its photo. `capture` is from `posed_photos`."""
    assert capture.images.shots is not None
    scene, near = renderer.load(cloud), Framing.of(cloud).near
    images: dict[str, dict[str, float]] = {}
    worst: list[Pair] = []
    with task("comparing", len(capture.images)) as advance:
        for index, name in sorted(enumerate(capture.images.names), key=lambda each: each[1]):
            photo, kept = _pixels(capture.images.shots[index])
            if kept is None or kept.any():
                picture = scene.draw(View.of_image(capture, index, near)).over()
                if kept is not None:
                    picture, photo = (np.where(kept[..., None], x, 0) for x in (picture, photo))
                error = squared_error(picture, photo) / (1 if kept is None else float(kept.mean()))
                images[name] = {"psnr": decibels(error), "ssim": ssim(picture, photo, kept)}
                worst = [max([*worst, Pair(error, picture, photo, name)], key=lambda p: p.error)]
            advance(1)
    if not images:
        raise UnsupportedError("the masks hide the whole of every photo", facts[1].get("name"))
    psnr = fmean(each["psnr"] for each in images.values())
    comparison = Comparison(
        a=facts[0],
        b=facts[1],
        errors={},
        psnr=psnr,
        ssim=fmean(each["ssim"] for each in images.values()),
        frame_psnr=[psnr],
        views=len(images),
        seen_from="the cameras of the photos",
        images=images,
    )
    return comparison, worst[0]


def _pixels(shot: Shot) -> tuple[Picture, NDArray[np.bool_] | None]:
    """The photo, and which of its pixels count if it has a mask."""
    photo: Picture = np.divide(shot.photo.load(), 255, dtype=np.float32)
    if photo.shape[2] == 4:  # Over black, as the scene is drawn.
        photo = photo[..., :3] * photo[..., 3:]
    return photo, None if shot.mask is None else shot.mask.load() > 0
