"""Synthetic scenes with the marks of training: each splat is a pixel of a camera that saw it."""

from functools import cache
from typing import NamedTuple

import numpy as np

from convertkit import CameraSet, GaussianCloud
from convertkit.comparison.metrics import decibels, squared_error
from convertkit.maths import Camera, harmonics
from convertkit.model.cameras import Images
from convertkit.rendering import CPU, View
from tests.support.surfaces import dots, joined, on_sphere

SIZE, FOV, UP = (192, 144), 50, (0, -1, 0)
SPLATS = 24_000


class Captured(NamedTuple):
    scene: GaussianCloud
    cameras: CameraSet
    views: list[View]


def _ring(radius, height, count=16):
    turns = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.column_stack([radius * np.sin(turns), np.full(count, height), radius * np.cos(turns)])


_TABLE = ((-0.6, 0, -0.4), (0.6, 1, 0.4))
_GRID = np.array([(x, y, -3) for x in (-0.6, -0.2, 0.2, 0.6) for y in (-0.4, 0, 0.4)])
_SIDES = np.array([(x, y, -2) for x in (-2.2, -1.8, 1.8, 2.2) for y in (-0.4, 0.4)])
# The boxes that are seen, the cameras' places, and the points that they look at. y is down.
LAYOUTS = {
    "garden": ([((-30, -30, -30), (30, 1, 30)), _TABLE], _ring(3, -0.6), np.array([0, 0.3, 0])),
    "room": ([((-3, -1.6, -2.5), (3, 1, 2.5)), _TABLE], _ring(1.6, -0.5), -_ring(1.6, -0.1)),
    "forward": ([((-40, -40, -40), (40, 1, 5)), _TABLE], _GRID, _GRID * 0.7 + (0, 0.3, 3)),
    "two sides": ([((-40, -40, -40), (40, 40, 0))], _SIDES, np.zeros(3)),
}


@cache
def captured(layout):
    boxes, eyes, targets = LAYOUTS[layout]
    views = [
        View.looking_at(eye, target, up=UP, size=SIZE, fov=FOV)
        for eye, target in zip(eyes, np.broadcast_to(targets, eyes.shape), strict=True)
    ]
    rng = np.random.default_rng(0)
    parts = [_seen_by(view, boxes, SPLATS // len(views), rng) for view in views]
    return Captured(joined(*parts, _haze(views, rng)), cameras_of(views), views)


def psnr(a, b, views):
    a, b = CPU.load(a), CPU.load(b)
    return decibels(np.mean([squared_error(a.draw(v).over(), b.draw(v).over()) for v in views]))


def cameras_of(views):
    first = views[0]
    images = Images.from_centers(
        axes=[each.rotation.T for each in views],
        centers=[each.eye for each in views],
        names=[f"{index:02}.png" for index in range(len(views))],
        camera_ids=np.ones(len(views)),
    )
    camera = Camera("PINHOLE", *first.size, (*first.focal, *first.principal))
    return CameraSet(cameras={1: camera}, images=images)


def _seen_by(view, boxes, count, rng):
    slopes = (rng.random((count, 2)) * view.size - view.principal) / view.focal
    rays = np.column_stack([slopes, np.ones(count)]) @ view.rotation
    depths, faces = np.full(count, np.inf), np.zeros(count, int)
    for low, high in boxes:
        ends = np.sort([(np.array(each) - view.eye) / rays for each in (low, high)], 0)
        enter, leave = ends[0].max(1), ends[1].min(1)
        depth = np.where(enter > leave, np.inf, np.where(enter > 0, enter, leave))
        nearer = (depth > 0) & (depth < depths)
        depths[nearer] = depth[nearer]
        faces[nearer] = np.where(enter > 0, ends[0].argmax(1), ends[1].argmin(1))[nearer]
    positions = view.eye + rays * depths[:, None]
    widths = depths / view.focal[0] * rng.lognormal(0.3, 0.5, count)
    scales = widths[:, None] * np.where(np.arange(3) == faces[:, None], 0.2, 1)
    colors = 0.5 + 0.2 * np.sin(2 * positions) + rng.normal(0, 0.1, (count, 3))
    looks = harmonics.basis(rays / np.linalg.norm(rays, axis=1, keepdims=True), 2)
    rest = rng.normal(0, 0.05, (count, 3, 1)) * looks[:, None] + rng.normal(0, 0.01, (count, 3, 8))
    return dots(positions, scales, color=colors).replace(sh_rest=rest)


def _haze(views, rng, count=150):
    """Wide splats behind the cameras, where no photo would have had training remove them."""
    eyes = np.array([each.eye for each in views])
    places = eyes[rng.integers(len(eyes), size=20 * count)] + on_sphere(20 * count, 4)
    for view in views:
        local = (places - view.eye) @ view.rotation.T
        slopes = np.divide(view.principal, view.focal)
        places = places[(np.abs(local[:, :2]) - 2.2 > slopes * local[:, 2:]).any(1)]
    return dots(places[:count], 0.6, alpha=0.5, color=0.9)
