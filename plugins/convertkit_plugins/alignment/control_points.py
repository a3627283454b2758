"""`--align-points`: fits a scene to surveyed points."""

import numpy as np

from convertkit import InputError
from convertkit.maths import Similarity, earth
from convertkit.model import Model, Place, Space, in_space, stand_in, up_axis
from convertkit.plugin import Context
from convertkit_plugins.alignment.fitting import Floats, best_similarity
from convertkit_plugins.alignment.moving import as_flags, moved_into
from convertkit_plugins.alignment.survey import Survey, read_survey

_THINNEST = 0.01
"""Points whose width is less than this share of their length leave the turn about it open."""
_WORST_FIT = 0.05
"""Of the points' spread. A larger residual is a mistake in the table, not an error of measuring."""
_LISTED = 100
_SAMPLE = 10_000


def align_points(model: Model, location: str, context: Context) -> Model:
    source = context.open(location)
    survey = read_survey(source, context)
    try:
        if len(survey.names) < 3:
            raise ValueError(f"needs at least 3 control points, and has {len(survey.names)}")
        space, targets = _destination(survey, model, context)
        similarity = _fitted(survey, targets)
        _check_in_scene(survey.points, model)
    except ValueError as error:
        raise InputError(str(error), source.name) from error
    residuals = _residuals(similarity, survey.points, targets)
    unit = " m" if space.meters_per_unit == 1 else ""
    message = (
        f"fitted to {len(targets)} control points, as by {as_flags(similarity, model)}; "
        f"the RMS residual is {_rms(residuals):.3g}{unit}"
    )
    context.report.add("info", "align-points", message)
    for row in np.sort(np.argsort(-residuals, kind="stable")[:_LISTED]):
        message = f"control point {survey.names[row]!r:.60} is off by {residuals[row]:.3g}{unit}"
        context.report.add("info", "control-point", message)
    each = [
        {"name": n, "residual": r} for n, r in zip(survey.names, residuals.tolist(), strict=True)
    ]
    found = {"matrix": similarity.matrix.tolist(), "residual": _rms(residuals), "points": each}
    context.report.details.setdefault("alignments", []).append(found)
    moved, own = moved_into(space, model, similarity, context.report), model.space
    if survey.system == "globe" and own.place and own.place.crs:
        return in_space(moved, own, context.report)
    return moved


def _destination(survey: Survey, model: Model, context: Context) -> tuple[Space, Floats]:
    """What is known of the space that the targets are in, and their coordinates there."""
    own, targets = model.space, survey.targets
    if survey.system == "globe":
        on_earth = np.array([earth.east_north_up(*each)[:3, 3] for each in targets])
        place = Place.at(*targets[0], up=up_axis(model))
        return Space(place=place, meters_per_unit=1.0), place.to_earth.inverse().apply(on_earth)
    if own.place and own.place.crs:
        return own, own.place.to_frame.inverse().apply(targets)
    up = context.options["up"] if context.options.given("up") else None
    if survey.system == "map":
        return Space(up=(up := up or "z")), earth.to_z_up(up).inverse().apply(targets)
    return Space(up=up), targets


def _fitted(survey: Survey, targets: Floats) -> Similarity:
    points = survey.points
    _check_spread(points)
    similarity = best_similarity(points, targets)
    residuals = _residuals(similarity, points, targets)
    spread = _rms(np.linalg.norm(targets - targets.mean(0), axis=1))
    mirrored = _rms(_residuals(best_similarity(-points, targets), -points, targets))
    if _rms(residuals) > max(10 * mirrored, _WORST_FIT * spread / 10):
        raise ValueError(
            "its points fit only as a mirror image; two columns, such as the easting and the "
            "northing, may be exchanged"
        )
    if _rms(residuals) > _WORST_FIT * spread:
        raise ValueError(
            f"no turn, shift and scale fits its points: {survey.names[residuals.argmax()]!r:.60} "
            f"is off by {residuals.max():.3g}; check the rows, and that all axes have one unit"
        )
    # This comes last because one mistyped target also makes the rest look like a line.
    _check_spread(targets)
    return similarity


def _check_spread(points: Floats) -> None:
    length, width, _ = np.linalg.svd(points - points.mean(0), compute_uv=False)
    if width <= _THINNEST * length:
        raise ValueError("its points lie on one line; add one that is well off that line")


def _check_in_scene(points: Floats, model: Model) -> None:
    """Points in other coordinates would fit one another well, and still put the scene astray."""
    cloud = stand_in(model)
    sample = cloud.positions[:: len(cloud) // _SAMPLE + 1] + np.array(cloud.origin)
    if len(sample := sample[np.isfinite(sample).all(1)]):
        middle = np.median(sample, axis=0)
        reach = np.linalg.norm(sample - middle, axis=1).max()
        if np.linalg.norm(points - middle, axis=1).min() > 3 * reach > 0:
            raise ValueError(
                "its x, y and z are far from the scene, which at this edit lies around "
                "{:.7g}, {:.7g}, {:.7g}".format(*middle)
            )


def _residuals(similarity: Similarity, points: Floats, targets: Floats) -> Floats:
    return np.asarray(np.linalg.norm(similarity.apply(points) - targets, axis=1))


def _rms(values: Floats) -> float:
    return float(np.sqrt(np.mean(values**2)))
