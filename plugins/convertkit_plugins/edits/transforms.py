"""Edits that move a whole scene. Each parses to a `Similarity`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit import CloudSequence, GaussianCloud
from convertkit.geometry.similarity import Similarity
from convertkit.geometry.transform import FAR_FROM_ORIGIN, transform_cloud
from convertkit.model import Model
from convertkit.plugin import Context
from convertkit_plugins.edits.numbers import parse_numbers


def parse_translate(text: str) -> Similarity:
    return Similarity(translation=np.array(parse_numbers(text, 3)))


def parse_rotate(text: str) -> Similarity:
    return Similarity.from_degrees(*parse_numbers(text, 3))


def parse_scale(text: str) -> Similarity:
    [scale] = parse_numbers(text, 1)
    if scale <= 0:
        raise ValueError("the scale must be above 0; to flip an axis, use --mirror")
    return Similarity(scale=scale)


def parse_mirror(text: str) -> Similarity:
    if text.lower() not in ("x", "y", "z"):
        raise ValueError("expected x, y or z")
    return Similarity.flip(*(-1 if axis == text.lower() else 1 for axis in "xyz"))


def parse_transform(text: str) -> Similarity:
    return Similarity.from_matrix(np.reshape(parse_numbers(text, 12, 16), (-1, 4)))


def parse_axes(text: str) -> Similarity:
    if text.count(":") != 1:
        raise ValueError("expected two frames, as in rdf:rub")
    return Similarity.between_frames(*text.split(":"))


def transform(model: Model, similarity: Similarity, context: Context) -> Model:
    if isinstance(model, GaussianCloud):
        return _moved(model, similarity, context)
    if isinstance(model, CloudSequence):
        return context.map_frames(model, lambda cloud, frame: _moved(cloud, similarity, frame))
    from convertkit.geometry.transform_cameras import transform_cameras

    if similarity.mirrors and len(model.images):
        message = "mirrored cameras match the photos only once those are flipped left to right"
        context.report.add("warning", "images", message)
    return transform_cameras(model, similarity)


def _moved(cloud: GaussianCloud, similarity: Similarity, context: Context) -> GaussianCloud:
    moved = transform_cloud(cloud, similarity)
    if len(moved) and (reach := np.abs(similarity.translation).max()) > FAR_FROM_ORIGIN:
        sample = moved[:: len(moved) // 1000 + 1]
        step = np.spacing(np.float32(min(reach, np.nanmedian(np.abs(sample.positions).max(1)))))
        if step > np.nanmedian(sample.scales.max(1)) / 10:
            message = f"positions rounded to steps of {step:.2g}, all that float32 has this far out"
            context.report.add("changed", "positions", message)
    return moved


def recenter(model: Model, _value: None, context: Context) -> Model:
    """The median, which floaters do not drag; a sequence goes by its first frame."""
    scene = model[0] if isinstance(model, CloudSequence) else model
    points: NDArray[Any]
    if isinstance(scene, GaussianCloud):
        points, origin = scene.positions, scene.origin
    else:
        points = scene.points.positions if len(scene.points) else scene.images.centers
        origin = (0.0, 0.0, 0.0)
    finite = (column[np.isfinite(column)] for column in points.T)
    shift = 0.0 - np.add(origin, [np.median(each) if len(each) else 0.0 for each in finite])
    message = "recentred, as by --translate {!r},{!r},{!r}".format(*shift.tolist())
    context.report.add("info", "recenter", message)
    return transform(model, Similarity(translation=shift), context)
