"""Reads a splat PLY. An ordinary binary file is memory-mapped, not copied."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit import GaussianCloud, Report
from convertkit.codecs.activated import NOT_ACTIVATED, in_trained_terms
from convertkit.codecs.ply import Header, read_header, read_rows, trailing_bytes
from convertkit.codecs.ply_comments import parse_comments
from convertkit.maths import alpha_to_logit
from convertkit.maths.harmonics import C0
from convertkit.model import temporal
from convertkit.model.cloud import FAR_FROM_ORIGIN, checked_during
from convertkit.plugin import Capabilities, Context, Source
from convertkit.runtime import map_blocks, packed
from convertkit_plugins.ply import trainers
from convertkit_plugins.ply.columns import NORMAL, Columns, find_columns
from convertkit_plugins.ply.table import floats

_SAMPLE = 4096


def inspect(source: Source, context: Context) -> dict[str, Any]:
    header = read_header(source, context.limits)
    columns = find_columns(header)
    comments = parse_comments(header.comments)
    extras = trainers.usual_spellings(columns.extras).values()
    layout = trainers.layout_name(extras)
    return {
        "count": header.elements["vertex"].count,
        "sh_degree": 3 if "f_rest_0" in extras else columns.sh_degree,
        "render_mode": "2dgs" if len(columns.scale) == 2 else comments.render_mode,
        "encoding": header.encoding,
        "extra_columns": list(extras),
        **({"layout": layout, "holds_motion": trainers.holds_motion(extras)} if layout else {}),
        **comments.space.describe(),
        "comments": list(comments.others),
    }


def read(source: Source, context: Context) -> "GaussianCloud | temporal.TemporalCloud":
    """A file with motion is a still scene too, for an output that keeps its columns as they are."""
    cloud = read_still(source, context)
    if not temporal.motion_layout(cloud.extras):
        return cloud
    if span := context.options["time-range"]:
        cloud = cloud.replace(comments=(*cloud.comments, "time_range {!r}:{!r}".format(*span)))
    if context.options["motion"] or _must_sample(context):
        return temporal.from_motion_columns(cloud, context.report)
    return cloud


def _must_sample(context: Context) -> bool:
    """Whether the motion is to be played, or stopped at an instant, and not carried in columns."""
    if not {"sequence", "temporal"}.isdisjoint(context.wanted):
        return True
    return temporal.drops_columns(context.output_holds)


def read_still(source: Source, context: Context) -> GaussianCloud:
    cloud = as_stored(source, context)
    said = context.options["ply-activated"]
    if NOT_ACTIVATED in cloud.comments:
        cloud = cloud.replace(comments=[each for each in cloud.comments if each != NOT_ACTIVATED])
        said = bool(said)
    _warn_of_other_renderers(source, cloud, context.report)
    return trainers.as_drawn(in_trained_terms(cloud, said, context.report))


def as_stored(source: Source, context: Context) -> GaussianCloud:
    """The columns taken at their names' word."""
    header = read_header(source, context.limits)
    columns = find_columns(header)
    context.limits.check("splats", header.elements["vertex"].count)
    rows = read_rows(source, header, "vertex")
    _report_unread(source, header, columns, context.report)
    _report_overflow(rows, columns, context.report)
    comments = parse_comments(header.comments)
    shift = _far_centre(rows, columns.position)
    cloud = GaussianCloud(
        positions=floats(rows, columns.position, (lambda p: p - shift) if shift.any() else None),
        log_scales=_log_scales(rows, columns.scale),
        rotations=floats(rows, columns.rotation),
        opacity_logits=_logits(rows, columns),
        sh_dc=_dc(rows, columns),
        sh_rest=floats(rows, columns.rest).reshape(len(rows), 3, len(columns.rest) // 3),
        render_mode="2dgs" if len(columns.scale) == 2 else comments.render_mode,
        space=comments.space.replace(origin=tuple(shift + comments.space.origin)),
        comments=comments.others,
    )
    cloud = _with_extras(cloud, rows, columns, context)
    if columns.opacity_is_linear:
        return cloud.replace(linear_alphas=floats(rows, [columns.opacity])[:, 0])
    return cloud


def _warn_of_other_renderers(source: Source, cloud: GaussianCloud, report: Report) -> None:
    if "beta" in cloud.extras and "sb_params_0" in cloud.extras:
        message = "Beta Splatting's kernels and colour lobes are drawn as plain Gaussians elsewhere"
        report.add("warning", "layout", message)
    # Asking a server about a file that is hardly ever there would cost every download a request.
    is_local = source.basename == "point_cloud.ply" and "://" not in source.name
    if is_local and source.sibling("deformation.pth").exists():
        report.add(
            "warning",
            "motion",
            "these splats are at rest: their motion is the neural network in deformation.pth, "
            "which is not run here; export one PLY a frame with the trainer, and convert those",
        )


def _sample(rows: NDArray[Any]) -> NDArray[Any]:
    return rows[:: len(rows) // _SAMPLE + 1]


def _far_centre(rows: NDArray[Any], names: list[str]) -> NDArray[np.float64]:
    """The offset that lets float32 hold double coordinates far from the origin; else zeros."""
    if all(rows.dtype[name].itemsize < 8 for name in names):
        return np.zeros(3)
    points = np.stack([_sample(rows)[name] for name in names], 1)
    points = points[np.isfinite(points).all(1)]
    centre = np.round(np.median(points, 0)) if len(points) else np.zeros(3)
    return centre if FAR_FROM_ORIGIN < np.abs(centre).max() < 1e30 else np.zeros(3)


def _log_scales(rows: NDArray[Any], names: list[str]) -> NDArray[np.float32]:
    if len(names) == 3:
        return floats(rows, names)
    return floats(rows, names, lambda two: np.pad(two, [(0, 0), (0, 1)], constant_values=-np.inf))


def _logits(rows: NDArray[Any], columns: Columns) -> NDArray[np.float32]:
    names = [columns.opacity]
    if columns.opacity_is_linear:
        return floats(rows, names, alpha_to_logit)[:, 0]
    if rows.dtype[columns.opacity] == np.uint8:  # A byte cannot be negative, as half of logits are.
        return floats(rows, names, lambda levels: alpha_to_logit(levels / 255))[:, 0]
    return floats(rows, names)[:, 0]


def _dc(rows: NDArray[Any], columns: Columns) -> NDArray[np.float32]:
    if not columns.color_is_rgb:
        return floats(rows, columns.color)
    dtype = rows.dtype[columns.color[0]]
    full_scale = 1 if dtype.kind == "f" else 65535 if dtype.itemsize == 2 else 255
    return floats(rows, columns.color, lambda rgb: (rgb / full_scale - 0.5) / C0)


def _with_extras(
    cloud: GaussianCloud, rows: NDArray[Any], columns: Columns, context: Context
) -> GaussianCloud:
    names = {usual: own for own, usual in trainers.usual_spellings(columns.extras).items()}
    if columns.normal:
        normals = floats(rows, columns.normal)

        def has_normals(block: slice) -> bool:
            return bool(np.count_nonzero(packed(normals[block]).view("u4")))

        outputs = [each for each in context.output_holds if isinstance(each, Capabilities)]
        if all(each.invalid_splats for each in outputs):
            found = map_blocks(has_normals, len(rows))
        else:
            cloud, found = checked_during(has_normals, cloud)
        # Trainers write normals that are all zero. Any other value is real data, and is kept.
        if any(found):
            names = dict(zip(NORMAL, columns.normal, strict=True)) | names
    extras = {
        name: rows[own].astype(rows.dtype[own].newbyteorder("="), copy=False)
        for name, own in names.items()
    }
    return cloud.replace(extras=extras)


def _report_unread(source: Source, header: Header, columns: Columns, report: Report) -> None:
    others = [name for name, each in header.elements.items() if name != "vertex" and each.count]
    if others:
        report.add("dropped", "elements", f"the PLY elements {', '.join(others)}")
    if lists := header.elements["vertex"].lists:
        report.add("dropped", "extras", f"the list columns {', '.join(lists)}")
    trailing = trailing_bytes(header, source)
    report.add("dropped", "trailing_bytes", "bytes after the last PLY element", trailing)
    if doubles := [
        name
        for name, code in header.elements["vertex"].columns.items()
        if code == "f8" and name not in columns.extras
    ]:
        report.add("info", "precision", "double columns rounded to float", len(doubles))


def _report_overflow(rows: NDArray[Any], columns: Columns, report: Report) -> None:
    names = [name for name in rows.dtype.names or () if rows.dtype[name].itemsize == 8]
    if not (doubles := set(names) - set(columns.extras)):
        return

    @np.errstate(over="ignore")
    def count(block: slice) -> int:
        values = np.stack([rows[name][block] for name in doubles])
        return int(np.count_nonzero(np.isinf(values.astype(np.float32)) != np.isinf(values)))

    message = "numbers too large for a float became infinite"
    report.add("changed", "overflow", message, sum(map_blocks(count, len(rows))))
