"""The rules of docs/rendering.md in float64, with every splat sampled at every pixel.

It is far too slow for use, and shares no code with the renderers that it checks.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from convertkit.maths import harmonics, quaternions
from convertkit.model import GaussianCloud
from convertkit.rendering import FIELDS, Loss, Picture, View

Reals: TypeAlias = NDArray[np.float64]


class Layers(NamedTuple):
    """The splats that are drawn, nearest first. A wrapped splat is here twice."""

    splats: NDArray[np.intp]
    alphas: Reals
    """(layers, height, width)."""
    squared_radii: Reals
    colors: Reals
    depths: Reals

    @property
    def weights(self) -> Reals:
        clear = np.cumprod(1 - self.alphas, 0)
        return np.asarray(self.alphas * clear / (1 - self.alphas))

    def picture(self) -> Picture:
        weights = self.weights
        coverage, depth = weights.sum(0), np.tensordot(self.depths, weights, 1)
        color: Any = np.einsum("nhw,nc->hwc", weights, self.colors)
        return Picture(color, coverage, depth / np.maximum(coverage, 1e-30))

    def without(self, layer: int) -> "Layers":
        return Layers(*(np.delete(each, layer, 0) for each in self))  # type: ignore[arg-type]


def _through_lens(view: View, points: Reals) -> Reals:
    x, y, z = points.T
    if view.lens == "fisheye":
        place = points[:, :2] * (np.arctan2(np.hypot(x, y), z) / np.hypot(x, y))[:, None]
    elif view.lens == "equirect":
        place = np.column_stack([np.arctan2(x, z), np.arctan2(y, np.hypot(x, z))])
    else:
        place = points[:, :2] / (z[:, None] if view.lens == "pinhole" else 1)
    return np.asarray(place * view.focal + view.principal)


def _jacobians(view: View, points: Reals, held: bool) -> Reals:
    if view.lens == "pinhole" and held:
        size = np.array(view.size)
        places = _through_lens(view, points).clip(-0.15 * size, 1.15 * size)
        slopes = (places - view.principal) / view.focal
        points = np.column_stack([slopes, np.ones(len(points))]) * points[:, 2:]
    ahead, behind = (
        [_through_lens(view, points + by * e) for e in np.eye(3)] for by in (1e-4, -1e-4)
    )
    return np.asarray((np.stack(ahead, 2) - np.stack(behind, 2)) / 2e-4)


def layers_of(
    cloud: GaussianCloud, view: View, nudges: Mapping[str, Reals] | None = None
) -> Layers:
    """`nudges` are added in float64, to what `Gradients.of` names. The splats must be valid."""
    nudges = nudges or {}
    fields = {name: getattr(cloud, name).astype(float) + nudges.get(name, 0) for name in FIELDS}
    offsets = fields["positions"] + cloud.origin - view.eye
    points, distances = offsets @ view.rotation.T, np.linalg.norm(offsets, axis=1)
    depths = points[:, 2] if view.lens in ("pinhole", "ortho") else distances
    drawn = depths > view.near
    if view.lens == "fisheye":
        drawn &= np.arccos(points[:, 2] / distances) <= view.widest_angle

    sights = offsets / distances[:, None]
    if view.lens == "ortho":
        sights = np.broadcast_to(view.rotation[2], offsets.shape)
    sheen = np.einsum("nck,nk->nc", fields["sh_rest"], harmonics.basis(sights, cloud.sh_degree))
    colors = np.maximum(0.5 + harmonics.C0 * fields["sh_dc"] + sheen, 0)
    opacities = np.where(
        cloud.alphas > 1, cloud.alphas, 1 / (1 + np.exp(-fields["opacity_logits"]))
    )
    opacities = opacities * np.exp(nudges.get("log_alphas", 0))
    if view.fade:
        opacities = opacities * np.minimum(1, (depths - view.near) / view.fade)

    splats, centers = np.flatnonzero(drawn), _through_lens(view, points[drawn])
    if view.lens == "equirect":
        turn = np.where(centers[:, 0] > view.principal[0], -math.tau, math.tau) * view.focal[0]
        splats, centers = np.tile(splats, 2), np.vstack([centers, centers + np.outer(turn, [1, 0])])
    order = np.lexsort([splats, depths[splats]])
    splats, centers = splats[order], centers[order]
    pixels: Any = np.stack(np.meshgrid(*map(np.arange, view.size)), 2) + 0.5
    gaps = pixels - centers[:, None, None]

    discs = cloud.render_mode == "2dgs"
    jacobians = _jacobians(view, points[splats], held=not discs) @ view.rotation
    axes = quaternions.to_matrices(fields["rotations"]) * np.exp(fields["log_scales"])[:, None]
    axes, opacities = axes[splats], opacities[splats]
    if discs:
        squares = _on_discs(view, axes[..., :2], jacobians, offsets[splats], pixels, gaps)
        squares = np.minimum(squares, 2 * (gaps**2).sum(3))
    else:
        covariances = axes @ axes.transpose(0, 2, 1)
        if "covariances" in nudges:
            covariances += nudges["covariances"][splats][:, [[0, 1, 2], [1, 3, 4], [2, 4, 5]]]
        bare = jacobians @ covariances @ jacobians.transpose(0, 2, 1)
        blurred = bare + view.blur * np.eye(2)
        if cloud.render_mode == "antialiased":
            share = np.linalg.det(bare) / np.linalg.det(blurred)
            opacities = opacities * np.sqrt(np.maximum(share, 0.000025))
        squares = ((gaps @ np.linalg.inv(blurred)[:, None]) * gaps).sum(3)
    alphas = np.minimum(opacities[:, None, None] * np.exp(-squares / 2), 0.99)
    return Layers(splats, alphas * (alphas >= 1 / 255), squares, colors[splats], depths[splats])


def _on_discs(
    view: View, axes: Reals, jacobians: Reals, offsets: Reals, pixels: Reals, gaps: Reals
) -> Reals:
    """u² + v² where each pixel's ray meets each disc."""
    if view.lens != "pinhole":
        places = np.einsum("nij,nhwj->nhwi", np.linalg.inv(jacobians @ axes), gaps)
        return np.asarray((places**2).sum(3))
    rays = np.dstack([(pixels - view.principal) / view.focal, np.ones(pixels.shape[:2])])
    planes = np.linalg.inv(np.dstack([axes, offsets]))
    u, v, w = np.einsum("nij,hwj->inhw", planes, rays @ view.rotation)
    return np.where(w > 0, (u * u + v * v) / (w * w), np.inf)


def loss_between(picture: Picture, target: Picture, loss: Loss) -> float:
    gap = target.coverage - picture.coverage
    error = picture.color - target.color + loss.backdrop * gap[..., None]
    of_coverage = np.where(gap > 0, loss.holes, loss.spills) * gap**2
    return float((loss.l1 * np.abs(error) + loss.l2 * error**2).sum() + of_coverage.sum())
