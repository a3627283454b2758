"""Between sparse points and splats."""

import numpy as np
from numpy.typing import NDArray

from convertkit.errors import UnsupportedError
from convertkit.maths import harmonics
from convertkit.maths.activation import alpha_to_logit
from convertkit.maths.order import morton_order
from convertkit.model import CameraSet, GaussianCloud
from convertkit.model.cameras.data import Points
from convertkit.model.cameras.parts import report_dropped
from convertkit.model.cloud.transform import FAR_FROM_ORIGIN
from convertkit.model.cloud.validity import INVALID, refuse_if_none_valid
from convertkit.plugin import Context
from convertkit.runtime import allocate, map_blocks, packed, take_rows

_ALPHA = 0.9
_NEIGHBOURS = 3
_REACH = 8  # how far along the Morton order neighbours are looked for
_LONE_SPACING = 0.02
_SAMPLE = 100_000


def splats_from_points(cameras: CameraSet, context: Context) -> GaussianCloud:
    """A small round splat for each sparse point, sized by the distance to its neighbours."""
    points, count = cameras.points, len(cameras.points)
    if not count:
        raise UnsupportedError("the input holds cameras but no sparse points to make splats of")
    report_dropped(cameras, ("images", "tracks"), "a scene of splats", context.report)
    context.report.add("info", "points", "each sparse point became a small round splat")
    origin = _origin(points.positions)
    positions, sh_dc = allocate((count, 3)), allocate((count, 3))

    def convert(rows: slice) -> None:
        positions[rows] = points.positions[rows] - origin
        sh_dc[rows] = (points.colors[rows] / 255 - 0.5) / harmonics.C0

    map_blocks(convert, count)
    return GaussianCloud(
        positions=positions,
        log_scales=np.broadcast_to(np.log(_spacings(positions) / 2)[:, None], (count, 3)),
        rotations=np.broadcast_to(np.array([1, 0, 0, 0], np.float32), (count, 4)),
        opacity_logits=np.broadcast_to(alpha_to_logit(_ALPHA), count),
        sh_dc=sh_dc,
        space=cameras.space.replace(
            origin=tuple(origin), up=cameras.space.up or cameras.apparent_up()
        ),
    )


def _origin(positions: NDArray[np.float64]) -> NDArray[np.float64]:
    """Whole numbers near the points' middle if that is far from 0, as on a map; else 0."""
    sample = positions[:: len(positions) // _SAMPLE + 1]
    sample = sample[np.isfinite(sample).all(1)]
    middle = np.round(np.median(sample, 0)) if len(sample) else np.zeros(3)
    return middle if FAR_FROM_ORIGIN < np.abs(middle).max() < np.inf else np.zeros(3)


def _spacings(positions: NDArray[np.float32]) -> NDArray[np.float32]:
    """(N,): the mean distance to the nearest few points among those near in Morton order."""
    count, order = len(positions), morton_order(positions)
    ordered, spacings = take_rows(positions, order), allocate(count)
    offsets = np.array([offset for offset in range(-_REACH, _REACH + 1) if offset])

    def measure(rows: slice) -> None:
        others = np.arange(rows.start, rows.stop)[:, None] + offsets
        between = ordered.take(others, 0, mode="clip") - ordered[rows, None]
        distances = np.sqrt(np.einsum("nki,nki->nk", between, between))
        distances[(others < 0) | (others >= count) | (distances == 0)] = np.inf
        nearest = np.sort(distances, 1)[:, :_NEIGHBOURS]
        known = np.isfinite(nearest)
        spacings[order[rows]] = nearest.sum(1, where=known) / np.maximum(known.sum(1), 1)

    map_blocks(measure, count)
    sample = spacings[:: count // _SAMPLE + 1]
    typical = np.median(sample[sample > 0]) if sample.any() else _LONE_SPACING
    spacings[spacings == 0] = typical
    # A stray point would otherwise become a ball that hides the scene.
    return np.asarray(np.minimum(spacings, 3 * typical, out=spacings))


def points_from_splats(cloud: GaussianCloud, context: Context) -> CameraSet:
    """The centres and base colours, with no images."""
    valid = cloud.valid()
    refuse_if_none_valid(valid)
    kept = np.flatnonzero(valid)
    context.report.add("dropped", "invalid_splats", INVALID, len(cloud) - len(kept))
    message = "all of each splat but its centre and base colour, as it became a point"
    context.report.add("dropped", "splats", message, len(kept))
    positions, colors = allocate((len(kept), 3), np.float64), allocate((len(kept), 3), np.uint8)

    def convert(rows: slice) -> None:
        span = slice(kept[rows.start], kept[rows.stop - 1] + 1)
        positions[rows] = packed(cloud.positions[span])[valid[span]] + np.array(cloud.origin)
        colors[rows] = np.rint(255 * np.clip(cloud[span].colors[valid[span]], 0, 1))

    map_blocks(convert, len(kept))
    return CameraSet(
        points=Points(positions=positions, colors=colors),
        space=cloud.space.replace(origin=(0, 0, 0)),
    )
