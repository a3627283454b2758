"""How the pipeline handles a surface."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit.errors import PluginError, UnsupportedError
from convertkit.maths import Similarity, bounds
from convertkit.model.behaviour import Behaviour, CloudChange, Matcher
from convertkit.model.cloud import GaussianCloud
from convertkit.model.overflow import check_box
from convertkit.model.space import FAR_FROM_ORIGIN
from convertkit.model.space_fit import fit_space
from convertkit.model.surface.data import Floats, Paint, Surface
from convertkit.model.tally import Tallies, Tally
from convertkit.model.terms import Holdings
from convertkit.report import Report


class SurfaceBehaviour(Behaviour[Surface]):
    noun = "a surface"
    has_splats = False

    def splat_count(self, model: Surface) -> int:
        return 0

    def stand_in(self, model: Surface) -> GaussianCloud:
        """Splats of no size at the vertices."""
        count = len(model.vertices)
        return GaussianCloud.from_physical(
            positions=model.vertices,
            scales=np.zeros((count, 3)),
            rotations=np.ones((count, 4)),
            alphas=np.ones(count),
            colors=model.colors / 255,
            space=model.space,
        )

    def map_clouds(self, model: Surface, change: CloudChange, report: Report) -> Surface:
        return model

    def transform(self, model: Surface, similarity: Similarity, report: Report) -> Surface:
        check_box(bounds(model.vertices), model.space.origin, similarity)
        shift, origin = similarity.apply(model.space.origin), np.zeros(3)
        if np.abs(shift).max() > FAR_FROM_ORIGIN:
            shift, origin = origin, shift
        local = Similarity(similarity.orthogonal, similarity.scale, shift)
        return model.replace(
            vertices=local.apply(model.vertices),
            triangles=model.triangles[:, ::-1] if similarity.mirrors else model.triangles,
            paint=model.paint and _MovedPaint(model.paint, local.inverse()),
            grain=model.grain and model.grain * similarity.scale,
            space=model.space.seen_after(similarity).replace(origin=tuple(origin)),
        )

    def fit(self, model: Surface, name: str, holds: Holdings, report: Report) -> Surface:
        if not len(model):
            raise UnsupportedError("the surface has no triangles")
        return model.replace(space=fit_space(model.space, name, holds, report))

    def tally_errors(self, written: Surface, found: Surface, match: Matcher) -> Tallies:
        """Corner by corner, since a format may share vertices between triangles differently."""
        if len(found) != len(written):
            raise PluginError(f"{len(written):,} triangles read back as {len(found):,}")
        a, b = (each.vertices[each.triangles] + each.space.origin for each in (written, found))
        was, now = (each.colors[each.triangles] / 255 for each in (written, found))
        return [{"position": Tally.of(b - a, "scene units"), "color": Tally.of(now - was, "of 1")}]

    def statistics(self, model: Surface) -> dict[str, Any]:
        low, high = np.add(bounds(model.vertices), model.space.origin).tolist()
        area = float(np.linalg.norm(model.area_vectors(), axis=1).sum())
        return {"vertex_min": low, "vertex_max": high, "area": area}


@dataclass(frozen=True)
class _MovedPaint:
    paint: Paint
    back: Similarity

    def __call__(self, points: Floats, normals: Floats) -> NDArray[np.uint8]:
        turned = normals @ self.back.orthogonal.T
        return self.paint(self.back.apply(points).astype(np.float32), turned.astype(np.float32))
