"""How the pipeline handles a capture."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit.maths import Similarity, bounds
from convertkit.maths.warps import median_of
from convertkit.model.behaviour import Behaviour, CloudChange, Matcher
from convertkit.model.cameras.data import CameraSet
from convertkit.model.cameras.deviations import camera_errors
from convertkit.model.cameras.differences import camera_differences
from convertkit.model.cameras.parts import report_dropped, without
from convertkit.model.cameras.transform import transform_cameras
from convertkit.model.cloud import FAR_FROM_ORIGIN, GaussianCloud
from convertkit.model.overflow import check_box
from convertkit.model.space_fit import fit_space
from convertkit.model.tally import Tallies
from convertkit.model.terms import CameraCapabilities, Holdings
from convertkit.report import Report

_PARTS = ("images", "points", "tracks", "rigs", "masks", "photos")


class CameraBehaviour(Behaviour[CameraSet]):
    noun = "cameras"
    has_splats = False

    def splat_count(self, model: CameraSet) -> int:
        return 0

    def stand_in(self, model: CameraSet) -> GaussianCloud:
        """Splats of no size at the points, or else at the cameras, about an origin among them."""
        points = model.points.positions if len(model.points) else model.images.centers
        origin, nothing = median_of(points), np.zeros((len(points), 3))
        return GaussianCloud.from_physical(
            positions=points - origin,
            scales=nothing,
            rotations=np.ones((len(points), 4)),
            alphas=np.ones(len(points)),
            colors=nothing,
            space=model.space.replace(origin=tuple(origin)),
        )

    def map_clouds(self, model: CameraSet, change: CloudChange, report: Report) -> CameraSet:
        return model

    def transform(self, model: CameraSet, similarity: Similarity, report: Report) -> CameraSet:
        points: NDArray[Any] = np.concatenate([model.points.positions, model.images.centers])
        check_box(bounds(points), (0, 0, 0), similarity)
        if similarity.mirrors and len(model.images):
            message = (
                "mirrored cameras match the photos only once those are flipped left to right, "
                "as they are by --photos copy"
            )
            report.add("warning", "images", message)
        return transform_cameras(model, similarity)

    def fit(self, model: CameraSet, name: str, holds: Holdings, report: Report) -> CameraSet:
        if not isinstance(holds, CameraCapabilities):
            return model  # The format does not say what it holds, so its writer reports losses.
        model = model.replace(space=fit_space(model.space, name, holds, report))
        lacking = [part for part in _PARTS if not getattr(holds, part)]
        if holds.photos and model.images.shots:
            lacking = [part for part in lacking if part != "masks"]
        report_dropped(model, lacking, name, report)
        for part in lacking:
            model = without(model, part)
        if len(model.images) and np.abs(model.images.centers).max(1).min() > FAR_FROM_ORIGIN:
            message = (
                "the cameras are so far from the origin that a trainer's float32 is too coarse"
            )
            report.add("warning", "positions", f"{message}; add --recenter")
        return model

    def tally_errors(self, written: CameraSet, found: CameraSet, match: Matcher) -> Tallies:
        return camera_errors(written, found)

    def differences(self, a: CameraSet, b: CameraSet) -> tuple[Tallies, int]:
        return camera_differences(a, b)

    def statistics(self, model: CameraSet) -> dict[str, Any]:
        facts = {}
        for name, places in (("camera", model.images.centers), ("point", model.points.positions)):
            if len(finite := places[np.isfinite(places).all(1)]):
                facts[f"{name}_min"] = finite.min(0).tolist()
                facts[f"{name}_max"] = finite.max(0).tolist()
        return facts
