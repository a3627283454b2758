"""Makes a capture fit for a trainer, and reports whatever that trainer would ignore."""

import posixpath
from dataclasses import replace

import numpy as np

from convertkit import CameraSet, Report
from convertkit.maths import Similarity
from convertkit.model import cameras as captures
from convertkit.model import change_coordinates
from convertkit.model.cameras import Shot
from convertkit.model.cloud import FAR_FROM_ORIGIN
from convertkit.photos import NO_PHOTOS, undistorted, with_photos
from convertkit.plugin import Context
from convertkit_plugins.trainers.catalogue import Trainer
from convertkit_plugins.trainers.lenses import LensRules

_DEPTH_POINTS = 200_000
SEEDING = "--seed-points FILE or --random-points 100000"


def prepare(trainer: Trainer, cameras: CameraSet, context: Context) -> CameraSet:
    if not len(cameras.images):
        return cameras  # The writer says what is wrong with that.
    report, rules = context.report, LensRules.of(trainer, cameras)
    cameras = _near_the_origin(_with_photos(trainer, cameras, context), report)
    if cameras.images.shots:
        if trainer.without_points and not len(cameras.points):
            points = captures.depth_points(cameras, _DEPTH_POINTS)
            report.add("info", "points", "seed points from the depth maps", len(points))
            cameras = cameras.replace(points=points, tracks=None) if len(points) else cameras
        cameras = _with_usable_pictures(trainer, cameras, report)
        cameras = undistorted(cameras, report, rules.keeps, "changed")
    elif not trainer.masks:
        captures.report_dropped(cameras, ("masks",), trainer.title, report)
        cameras = captures.without(cameras, "masks")
    if "model" not in trainer.options:  # With that option, the writer fits the lenses itself.
        cameras = _with_usable_lenses(rules, cameras, report)
    if offsets := rules.ignored_offsets(cameras):
        message = (
            f"the cameras' principal point, which {trainer.title} ignores; pixels move by up to "
            f"{max(offsets):.3g} px, unless the photos are recentred by --photos copy"
        )
        report.add("dropped", "principal_point", message, len(offsets))
    if trainer.without_points is None:
        captures.report_dropped(cameras, ("points", "tracks"), trainer.title, report)
        cameras = captures.without(cameras, "points")
    elif not len(cameras.points):
        message = f"there are no sparse points, so {trainer.title} {trainer.without_points}"
        report.add("warning", "points", f"{message}; add {SEEDING}")
    report.add("info", "trainer", f"to train on the output folder: {trainer.command}")
    return cameras


def _near_the_origin(cameras: CameraSet, report: Report) -> CameraSet:
    """Trainers work in float32, whose steps are half a metre at the Earth's radius."""
    centers = cameras.images.centers
    if np.abs(centers).max(1).min() <= FAR_FROM_ORIGIN:
        return cameras
    middle = np.rint(centers.mean(0))
    if np.abs(centers - middle).max() > np.abs(centers).max() / 2:
        return cameras  # The capture is large, and lies round the origin already.
    back = ",".join(f"{value + 0:.0f}" for value in middle)
    message = "the capture, moved to the origin for a trainer's float32"
    report.add("changed", "positions", f"{message}; --translate={back} moves its splats back")
    return change_coordinates(cameras, Similarity(translation=-middle), report)


def _with_photos(trainer: Trainer, cameras: CameraSet, context: Context) -> CameraSet:
    choice = context.options["photos"]
    if choice == "none" or not (trainer.takes_photos or choice or context.options["downscale"] > 1):
        return cameras
    if (attached := with_photos(cameras, context.report)) or choice:
        return attached or cameras  # Photos that were asked for by name must be found later.
    context.report.add("warning", "photos", NO_PHOTOS)
    return cameras.replace(folder=None)


def _with_usable_pictures(trainer: Trainer, cameras: CameraSet, report: Report) -> CameraSet:
    shots = cameras.images.shots or ()
    for what, kept, count in (
        ("masks", trainer.masks, sum(bool(shot.mask) for shot in shots)),
        ("depth maps", trainer.depths, sum(bool(shot.depth) for shot in shots)),
    ):
        report.add("dropped", "masks", f"{what}, which {trainer.title} ignores", count * (not kept))
    unusual = sum(not shot.photo.is_ordinary for shot in shots)
    report.add("changed", "photos", "photos turned into 8-bit colour PNG or JPEG files", unusual)

    def usable(shot: Shot) -> Shot:
        return replace(
            shot,
            photo=shot.photo if shot.photo.is_ordinary else shot.photo.changed(lambda same: same),
            mask=shot.mask if trainer.masks else None,
            depth=shot.depth if trainer.depths else None,
        )

    cameras = captures.map_shots(cameras, usable)
    if not (trainer.flat_names or (trainer.finds_by_ends and _ends_repeat(cameras.images.names))):
        return cameras
    names = tuple(name.replace("/", "_") for name in cameras.images.names)
    return cameras.replace(images=replace(cameras.images, names=names))


def _ends_repeat(names: tuple[str, ...]) -> bool:
    """Whether one name is the end of another, as a.jpg is of left/a.png; masks ignore suffixes."""
    stems = {posixpath.splitext(name)[0].lower() for name in names}
    return any(end in stems for stem in stems for end in ends_of(stem)[1:])


def ends_of(path: str) -> list[str]:
    """a/b/c, b/c and c, for a/b/c."""
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _with_usable_lenses(rules: LensRules, cameras: CameraSet, report: Report) -> CameraSet:
    """Without photos to resample, the nearest lens that the trainer takes has to do."""
    others = {
        key: lens
        for key, lens in cameras.lenses_in_use().items()
        if lens.model not in rules.trainer.models or not rules.keeps_shape(lens)
    }
    fitted = captures.fit_lenses(others, rules.nearest, rules.trainer.title, report)
    return cameras.replace(cameras={**cameras.cameras, **fitted})
